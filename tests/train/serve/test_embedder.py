"""A stand-in for the extractor answers from the store of a format-1 model, which also needs its prompts."""

import asyncio
import base64
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from shared.store.reader import open_store
from shared.store.texts import prepared_text, text_digest
from tests.train.serve.conftest import client_of
from train.serve import embedder, extractors
from train.serve.extractors import given_extractor
from train.valuation import predict

SAMPLE = Path(__file__).parents[1] / "model" / "formats" / "1-prompted-triad"
GIVEN = given_extractor("http://127.0.0.1:1", "")


class StandIn:
    def __init__(self, store):
        self.asked = []
        self.up = True
        self.fingerprints = {
            kind: asdict(blocks["clip"].fingerprint) for kind, blocks in store.blocks.items() if blocks
        }
        self.vectors = {}
        for kind in self.fingerprints:
            rows = store.rows[kind]
            self.vectors |= zip(rows.digest, store.vectors(kind, "clip", np.arange(len(rows))), strict=True)

    def exchange(self, address, body):
        if not self.up:
            raise ConnectionRefusedError
        request = json.loads(body)
        self.asked += request["inputs"]
        photos = request["kind"] == "photos"
        keys = [each.partition(",")[2] if photos else text_digest(prepared_text(each)) for each in request["inputs"]]
        other = next(iter(self.vectors.values()))
        packed = [base64.b64encode(self.vectors.get(key, other).tobytes()).decode() for key in keys]
        found = {"fingerprint": self.fingerprints.get(request["kind"], {}), "vectors": packed}
        problems = ["not a photo" if key == "broken" else "" for key in keys]
        return 200, json.dumps({"encoders": {"clip": found}, "problems": problems})


@pytest.fixture
def stand_in(monkeypatch):
    with open_store(SAMPLE / "embeddings.h5") as store:
        made = StandIn(store)
        photos = store.rows["photos"]
    made.homes = [
        {
            "columns": row,
            "photos": [f"data:image/jpeg;base64,{key}" for key in photos.digest[photos.listing_id == row["id"]]],
        }
        for row in pd.read_csv(SAMPLE / "new.csv", dtype=str, keep_default_na=False).to_dict("records")
    ]
    monkeypatch.setattr(embedder, "_exchange", made.exchange)
    return made


def test_it_gets_the_values_of_the_store_and_asks_for_each_photo_once(stand_in):
    expected = predict(SAMPLE / "model", SAMPLE / "new.csv", store=SAMPLE / "embeddings.h5").appraisal
    client = client_of(SAMPLE / "model", extractor=GIVEN)
    stand_in.homes[0]["photos"] *= 2
    for _ in range(2):
        found = client.post("/v1/valuations", json={"homes": stand_in.homes}).json()["valuations"]
        assert [each["value"] for each in found] == pytest.approx(expected.value, rel=1e-6)
        assert [each["photos_used"] for each in found] == expected.photos_used.tolist()
    assert expected.photos_used.any()
    assert len(stand_in.asked) == len(set(stand_in.asked))


def test_a_broken_photo_a_dead_extractor_and_other_weights_are_each_refused(stand_in):
    client = client_of(SAMPLE / "model", extractor=GIVEN)

    def refusal(photo):
        home = stand_in.homes[0] | {"photos": [f"data:image/jpeg;base64,{photo}"]}
        answer = client.post("/v1/valuations", json={"homes": [stand_in.homes[1], home]})
        return answer.status_code, answer.json()["error"]["message"]

    assert refusal("broken") == (400, "homes.1.photos.0: not a photo.")
    stand_in.fingerprints["photos"]["weights"] = "other"
    status, message = refusal("new")
    assert (status, "another fingerprint" in message) == (503, True)
    with pytest.raises(InputError, match="another fingerprint"):
        client_of(SAMPLE / "model", extractor=GIVEN)
    stand_in.up = False
    status, message = refusal("new")
    assert (status, "does not answer" in message) == (503, True)


def test_its_own_extractor_is_started_again_and_stopped_at_the_end(stand_in, monkeypatch):
    started = []

    def start(module, arguments, variables, **options):
        script = "print('Serving clip at http://127.0.0.1:1', flush=True); input()"
        started.append(subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, **options))
        assert arguments[-1].startswith("--encoders=clip=clip")
        return started[-1]

    monkeypatch.setattr(extractors, "start_extract", start)
    client = client_of(SAMPLE / "model")
    started[0].kill()
    started[0].wait()
    assert client.get("/health").status_code == 503
    asyncio.run(client.watch.look())
    assert (client.get("/health").status_code, len(started)) == (200, 2)
    client.watch.current.extractor.close()
    assert started[1].poll() is not None
