"""Times the real `python -m extract.serve` beside the batch command, and loads it, all on loopback.

    python scripts/benchmark_service.py PHOTO_FOLDER TABLE_WITH_TITLES [--only throughput,latency,soak,schemathesis]
                                        [--store A_STORE_TO_COPY]

The clients run on the same machine, and take their share of its cores.
"""

import argparse
import http.client
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from extract.encoders.choice import DEFAULTS, Choice
from extract.inference.engine import Engine, Hardware
from extract.process.stopwatch import take_times
from extract.process.streams import in_batches, in_threads
from scripts.compare import (
    PHOTO_ENCODERS,
    distinct_photos,
    distinct_titles,
    real_checkpoint,
    real_photo_checkpoints,
    run_extract,
    titles_table,
)
from scripts.local_service import Service, data_uri, running_service
from scripts.measure import ROUNDS, seconds
from shared.cli.output import aligned, silent
from shared.store.upload_queue import UploadQueue

Call = tuple[str, str, bytes]
"""A method, a path and a body."""
_CLIENTS = 16


def _embed(model: str, inputs: object) -> Call:
    return "POST", "/v1/embeddings", json.dumps({"model": model, "input": inputs, "encoding_format": "base64"}).encode()


def _put(listing: object, **content: object) -> Call:
    return "PUT", f"/listings/{listing}", json.dumps(content).encode()


class Clients:
    def __init__(self, service: Service) -> None:
        self._address = service.url.removeprefix("http://")
        self._own = threading.local()

    def send(self, call: Call) -> tuple[int, bytes]:
        if not hasattr(self._own, "connection"):
            self._own.connection = http.client.HTTPConnection(self._address)
        self._own.connection.request(*call, {"Content-Type": "application/json"})
        answer = self._own.connection.getresponse()
        return answer.status, answer.read()

    def statuses(self, calls: Iterable[Call]) -> Counter[int]:
        return Counter(in_threads(lambda call: self.send(call)[0], calls, _CLIENTS, ahead=100 * _CLIENTS))

    def all_succeed(self, calls: Iterable[Call]) -> None:
        if (statuses := self.statuses(calls)).keys() != {200}:
            raise SystemExit(f"The service answered {statuses}.")

    def metric(self, name: str) -> float:
        return float(re.findall(rf"(?m)^{name} (\S+)", self.send(("GET", "/metrics", b""))[1].decode())[0])


def _wait_for_publishing(store: Path) -> None:
    while len(UploadQueue(store)):
        time.sleep(0.1)


def throughput(clients: Clients, files: list[Path], titles: list[str], store: Path) -> None:
    uris = [data_uri(file.read_bytes()) for file in files]
    titles = titles[:16_000]
    three = real_photo_checkpoints()
    table = store.with_name("titles.csv")
    all_three = partial(run_extract, "photos", three, files[0].parent)
    clip = partial(run_extract, "photos", {"clip": three["clip"]}, files[0].parent)
    minilm = partial(
        run_extract, "texts", {"minilm": real_checkpoint("minilm")}, "--listings", titles_table(titles, table)
    )
    cases = {
        "PUT, 4 photos each": (
            all_three,
            len(uris),
            [_put(at, photos=four) for at, four in enumerate(in_batches(uris, 4))],
        ),
        "CLIP, 1 photo each": (clip, len(uris), [_embed("clip", uri) for uri in uris]),
        "MiniLM, 64 titles each": (minilm, len(titles), [_embed("minilm", some) for some in in_batches(titles, 64)]),
        "MiniLM, 1 title each": (minilm, len(titles[:4_000]), [_embed("minilm", title) for title in titles[:4_000]]),
    }
    rows = [[f"a second, {_CLIENTS} clients", "service", "batch", "share"]]
    longest_wait = 0.0
    for label, (batch, items, calls) in cases.items():
        rounds = []
        for _ in range(ROUNDS):
            rate = items / seconds(partial(clients.all_succeed, calls))
            longest_wait = max(longest_wait, seconds(partial(_wait_for_publishing, store)))
            rounds.append((rate, batch().rate))
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        rows.append([label, f"{ours:,.2f}", f"{theirs:,.2f}", f"{ours / theirs:.0%}"])
    print(aligned(rows))
    print(f"The last upload was in the store at most {longest_wait:.1f} s after its answer.", flush=True)


def latency(clients: Clients, service: Service, titles: list[str]) -> None:
    import openai

    def median(work: Callable[[Any], object], inputs: Iterable[Any]) -> str:
        return f"{1_000 * statistics.median(seconds(partial(work, each)) for each in inputs):.1f}"

    def row(name: str) -> list[str]:
        engine = Engine([Choice(name, DEFAULTS[name][0], True)], Hardware(), silent)
        alone = []
        pipeline = engine.text_pipeline(name)
        assert pipeline
        for title in titles[:300]:
            pipeline.run_in_lane([("", title)])
            alone.append(take_times()[f"run {name} on texts"])
        return [
            name,
            f"{1_000 * statistics.median(alone):.1f}",
            median(clients.send, (_embed(name, title) for title in titles[:300])),
            median(lambda title: client.embeddings.create(model=name, input=title), titles[:300]),
        ]

    client = openai.OpenAI(base_url=f"{service.url}/v1", api_key="none")
    header = ["one title, median ms", "the model alone", "over HTTP", "through openai"]
    print(aligned([header, row("minilm"), row("clip")]), flush=True)


def _mixed(files: list[Path], titles: list[str], draw: random.Random) -> Iterator[Call]:
    def text() -> str:
        return " ".join([*draw.choices(titles, k=draw.choice([1, 1, 1, 2, 12])), draw.randbytes(4).hex()])

    def photo(cut: int | None = None) -> str:
        return data_uri((draw.choice(files).read_bytes() + draw.randbytes(8))[:cut])

    kinds: list[tuple[int, Callable[[], Call]]] = [
        (50, lambda: _embed("minilm", [text() for _ in range(draw.choice([1, 1, 4]))])),
        (8, lambda: _embed("clip", text())),
        (3, lambda: _embed(draw.choice(PHOTO_ENCODERS), photo())),
        (2, lambda: _put(draw.randrange(200), photos=[photo()], texts={"title": text()})),
        (4, lambda: _put(draw.randrange(200), texts={"title": text()})),
        (3, lambda: ("DELETE", f"/listings/{draw.randrange(200)}", b"")),
        (10, lambda: ("GET", draw.choice(["/health", "/info", "/metrics", f"/{draw.random()}"]), b"")),
        (6, lambda: _embed("clip", photo(draw.randrange(5_000)))),
        (3, lambda: _put(draw.randrange(200), photos=[photo(3_000)])),
        (4, lambda: ("POST", "/v1/embeddings", draw.randbytes(200))),
        (6, lambda: _embed(draw.choice(["resnet50", "nothing"]), draw.choice([text(), "", 7]))),
        (1, lambda: ("PUT", "/listings/large", bytes(9 << 20))),
    ]
    while True:
        yield draw.choices([make for _, make in kinds], [weight for weight, _ in kinds])[0]()


def soak(clients: Clients, files: list[Path], titles: list[str], requests: int) -> None:
    calls = _mixed(files, titles, random.Random(0))
    statuses = Counter[int]()
    memory = []
    for _ in range(10):
        statuses += clients.statuses(next(calls) for _ in range(requests // 10))
        memory.append(f"{clients.metric('process_resident_memory_bytes') / 1e6:,.0f}")
    print(f"Statuses of {requests:,} mixed requests: {dict(sorted(statuses.items()))}")
    print(f"Resident MB after each tenth: {'; '.join(memory)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("titles", type=Path)
    parser.add_argument("--only", default="throughput,latency,soak,schemathesis")
    parser.add_argument("--store", type=Path)
    parser.add_argument("--requests", type=int, default=10_000, help="in the soak")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "embeddings.h5")
        titles = distinct_titles(options.titles)
        files = distinct_photos(options.photos, Path(scratch, "photos", "images"))
        if options.store:
            shutil.copy(options.store, store)
        with running_service(store, "--max-body-mib", 8) as service:
            clients = Clients(service)
            fuzz = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
            fuzz[3:3] = ["--config-file", str(Path(__file__).resolve().parents[1] / "schemathesis.toml")]
            parts: dict[str, Callable[[], object]] = {
                "throughput": lambda: throughput(clients, files, titles, store),
                "latency": lambda: latency(Clients(service), service, titles),
                "soak": lambda: soak(Clients(service), files, titles, options.requests),
                "schemathesis": lambda: subprocess.run(fuzz, cwd=scratch),
            }
            for part in options.only.split(","):
                parts[part]()
            service.process.terminate()  # a publish would outlive a kill, and write into the scratch folder
            service.process.wait()


if __name__ == "__main__":
    main()
