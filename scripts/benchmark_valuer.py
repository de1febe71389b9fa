"""Times the real `python -m train.serve` on loopback, or loads it while its model is swapped.

    python scripts/benchmark_valuer.py MODEL LISTINGS [--photos FOLDER] [--swap-with MODEL]

With --photos, each home is sent with one of that folder's photos, and none is sent twice.
"""

import argparse
import base64
import json
import re
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import pandas as pd

from scripts.local_service import data_uri, running_valuer
from train.model.folder import replacing_folder
from train.valuation import predict

Body = dict[str, Any]
ROUNDS = 100
WARMING = 5
BATCH = 1_000
REQUESTS = 10_000
CLIENTS = 4
STAGES = 8  # the model is swapped after every second
MIX = {"one": 35, "detailed": 3, "twenty": 1, "history": 0.5, "sheet": 0.25, "table": 0.25, "get": 20, "bad": 40}
DETAILS = {"comps": 5, "explain": True}
JSON = {"Content-Type": "application/json"}


def _homes(table: pd.DataFrame) -> list[Body]:
    return [{"columns": row} for row in json.loads(table.to_json(orient="records", double_precision=15))]


def _timed(http: httpx2.Client, label: str, bodies: Iterable[Body], warming: int = WARMING) -> None:
    seconds = []
    for body in bodies:
        content = json.dumps(body)
        start = time.perf_counter()
        http.post("/v1/valuations", content=content, headers=JSON).raise_for_status()
        seconds.append(time.perf_counter() - start)
    median, slow = 1_000 * np.quantile(seconds[warming:], [0.5, 0.95])
    print(f"{label}: median {median:.1f} ms, 95% within {slow:.1f} ms, of {len(seconds) - warming}", flush=True)


def speed(model: Path, listings: Path, photos: Path | None) -> None:
    homes = _homes(pd.read_csv(listings))
    with running_valuer(model) as service, httpx2.Client(base_url=service.url, timeout=60, trust_env=False) as http:
        if photos:
            uris = [data_uri(path.read_bytes()) for path in sorted(photos.iterdir())[:ROUNDS]]
            pictured = [home | {"photos": [uri]} for home, uri in zip(homes, uris, strict=False)]
            _timed(http, "One home with a photo", ({"homes": [home]} for home in pictured[::2]))
            _timed(http, "With comparables and reasons", ({"homes": [home], **DETAILS} for home in pictured[1::2]))
            return
        some = homes[: WARMING + ROUNDS]
        _timed(http, "One home", ({"homes": [home]} for home in some))
        _timed(http, "With comparables and reasons", ({"homes": [home], **DETAILS} for home in some))
        _timed(http, f"{len(homes[:BATCH]):,} homes", [{"homes": homes[:BATCH]}] * 6, warming=1)


def _bad_request(home: Body, random: np.random.Generator) -> bytes:
    name = str(random.choice(list(home["columns"])))
    whole = json.dumps({"homes": [home]})
    odd_cells = ["<script>", "\ud800", "9" * 400, 1e308, -1e308, float("nan"), [1], {"a": 1}, "=1+1", "\0", "31/31/31"]
    bodies = [
        whole[: random.integers(len(whole))],
        json.dumps({"homes": [{"columns": home["columns"] | {name: odd_cells[random.integers(len(odd_cells))]}}]}),
        json.dumps({"homes": [{"columns": {f"{name} {random.integers(1 << 30)}": 1}}]}),
        json.dumps({"homes": [home], "as_of": f"{random.integers(1 << 30)} soon"}),
        json.dumps({"homes": [home], "comps": -1}),
        json.dumps({"homes": [home | {"photos": ["photo.jpg"]}]}),
        "[" * 5_000,
    ]
    return bodies[random.integers(len(bodies))].encode()


def soak(models: list[Path], listings: Path) -> None:
    table = pd.read_csv(listings)
    homes = _homes(table)
    expected = {each.model: each.value for each in (predict(model, listings).appraisal for model in models)}
    upload = {"name": "homes.csv", "content": base64.b64encode(table[:50].to_csv(index=False).encode()).decode()}
    shares = np.array(list(MIX.values())) / sum(MIX.values())
    gaps = [0.0]

    def ask(seed: int) -> int:
        random = np.random.default_rng(seed)
        kind = random.choice(list(MIX), p=shares)
        rows = random.integers(len(homes), size=20 if kind == "twenty" else 1)
        if kind == "bad":
            return http.post("/v1/valuations", content=_bad_request(homes[rows[0]], random), headers=JSON).status_code
        if kind == "get":
            return http.get(random.choice(["/health", "/v1/model", "/", f"/v1/sales?q={seed}", f"/{seed}"])).status_code
        if kind in ("history", "sheet", "table"):
            return http.post(f"/v1/{kind}", json=upload if kind == "table" else {"home": homes[rows[0]]}).status_code
        body = {"homes": [homes[row] for row in rows], **(DETAILS if kind == "detailed" else {})}
        answer = http.post("/v1/valuations", json=body).raise_for_status().json()
        found = np.array([each["value"] for each in answer["valuations"]], dtype=float)
        wanted = expected[answer["model"]][rows]
        gaps.append(np.where(np.isnan(found) & np.isnan(wanted), 0, np.abs(found / wanted - 1)).max())
        return 200

    statuses: Counter[int] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CLIENTS) as clients:
        folder = shutil.copytree(models[0], Path(scratch, "model"))
        with (
            running_valuer(folder) as service,
            httpx2.Client(base_url=service.url, timeout=60, trust_env=False) as http,
        ):
            for stage, seeds in enumerate(np.array_split(np.arange(REQUESTS), STAGES)):
                if stage and not stage % 2:
                    with replacing_folder(folder) as draft:
                        shutil.copytree(models[stage // 2 % 2], draft, dirs_exist_ok=True)
                statuses.update(clients.map(ask, seeds.tolist()))
                memory = float(re.findall(r"(?m)^process_resident_memory_bytes (.*)", http.get("/metrics").text)[0])
                serving = http.get("/health").json()["model"]
                print(f"{statuses.total():>6,} requests: {memory / 1e6:.0f} MB, serving {serving}", flush=True)
    print(f"Statuses: {dict(sorted(statuses.items()))}. Largest gap from train.predict: {np.max(gaps):.1e}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("listings", type=Path, help="a CSV file")
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--swap-with", type=Path, help="another model of the same columns")
    options = parser.parse_args()
    if options.swap_with:
        soak([options.model, options.swap_with], options.listings)
    else:
        speed(options.model, options.listings, options.photos)
