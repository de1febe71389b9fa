"""Photos and texts that no store has seen get the values that they would from one, with a real extractor."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd

from extract.job import extract
from scripts import random_checkpoints as made
from scripts.local_service import data_uri, running_valuer
from scripts.town import write_town

ROOT = Path(__file__).parents[1]
CONFIG = {"seeds": 1, "learners": [{"name": "ridge", "type": "ridge"}], "features": {"embeddings": {"least_gain": -1}}}
TITLES = [
    "<b>Luxury</b> &amp; spa bath, asking $450,000, ideal for a Christian family",
    "data:image/jpeg;base64,AAAA",
    "A gutted project with damp walls. " * 300,
    "",
]


def start(*arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen([sys.executable, "-m", *arguments], env=environment, stdout=subprocess.DEVNULL)


def test_the_service_and_predict_with_images_agree_with_the_store():
    write_town(Path(), 60)
    new = write_town(Path(), 4, first_id=101, table="new.csv").drop(columns="price").assign(title=TITLES)
    new.to_csv("new.csv", index=False)
    Path("images/104_front.jpg").unlink()
    clip = made.clip_checkpoint(Path("clip"), small=True)
    extract("images", sales="listings.csv", listings="new.csv", encoders=[f"clip={clip}"], runtime="torch")
    Path("config.yaml").write_text(json.dumps(CONFIG))
    assert start("train", "--config", "config.yaml").wait() == 0
    assert set(json.loads(Path("model/manifest.json").read_text())["encoders"]) == {"photos/clip", "texts/clip"}
    stored = pd.read_csv("model/predictions.csv")
    before = Path("embeddings.h5").read_bytes()

    # Under other ids, so that nothing can come from the store.
    new.assign(id=new.id + 100).to_csv("renamed.csv", index=False)
    homes = []
    for row in new.to_dict("records"):
        paths = [path.rename(f"images/{row['id'] + 100}.jpg") for path in Path("images").glob(f"{row['id']}_*")]
        homes.append({"columns": row, "photos": [data_uri(path.read_bytes()) for path in paths]})
    predicting = start("train.predict", "model", "--listings", "renamed.csv", "--images", "images", "--sheet", "201")
    with running_valuer(Path("model")) as service, httpx2.Client(base_url=service.url, trust_env=False) as http:
        served = pd.DataFrame(http.post("/v1/valuations", json={"homes": homes}, timeout=60).json()["valuations"])
        service.process.terminate()
        assert service.process.wait() == 0
    assert predicting.wait() == 0
    fresh = pd.read_csv("predictions.csv")

    assert stored.photos_used.tolist() == served.photos_used.tolist() == fresh.photos_used.tolist()
    assert stored.photos_used[:3].any()  # random weights take some photos for maps or logos
    np.testing.assert_allclose(served.value, stored.price, rtol=0.005)
    np.testing.assert_allclose(fresh.price, stored.price, rtol=0.005)
    assert Path("predictions-201.html").read_text().count("data:image/jpeg") == 1 + 5
    assert Path("embeddings.h5").read_bytes() == before
