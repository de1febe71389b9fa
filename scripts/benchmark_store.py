"""Times the store's life at scale, with GENERATED vectors of the real encoders' sizes, four photos a listing.

    python scripts/benchmark_store.py PHOTOS...

The files are stand-ins whose vectors already wait in parts, as after a killed run; only the ten new photos are real.
A million photos need about 25 GB of disk.
"""

import hashlib
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from extract.encoders.choice import DEFAULTS, Choice
from extract.process.streams import in_batches
from extract.writing.parts import Parts, part_key
from scripts.measure import measure
from scripts.town import draw_house, town_listings
from shared.cli.output import aligned
from shared.store.prompts import PROMPTS
from shared.store.texts import text_digest

PHOTO_DIMS = {"resnet50": 2048, "convnext": 768, "clip": 512}
_READ = "from shared.store.reader import read_vectors; read_vectors('embeddings.h5', 'clip')"
_JOIN = """
from pathlib import Path
from shared.store.reader import open_store
from train.config.layers import ConfigLayers
from train.cleaning.dataset import prepare
from train.data.sales import read_sales
from train.features.photo_pooling import PhotoPooling
with open_store(Path("embeddings.h5")) as store:
    homes = prepare(read_sales([], None, store), ConfigLayers.read(None, {}).for_rows(0), print).subjects.homes
    pooling = PhotoPooling([])
    pooling.fit(homes)
    pooling.transform(homes)
"""


def _generate(folder: Path, photos: int) -> None:
    town_listings(photos // 4)[0].drop(columns="title").to_csv(folder / "listings.csv", index=False)
    (folder / "images").mkdir()
    checkpoints = {name: Choice(name, DEFAULTS[name][0], True).fetch() for name in PHOTO_DIMS}
    vectors = np.random.default_rng(0).normal(size=(4_096, 2048)).astype(np.float16)
    with Parts(folder / "embeddings.h5") as parts:
        parts.add(
            part_key("prompts", checkpoints["clip"].fingerprint("prompts")),
            list(map(text_digest, PROMPTS)),
            vectors[: len(PROMPTS), :512],
        )
        for names in in_batches(sorted(f"{1 + at // 4}_{at % 4}.jpg" for at in range(photos)), len(vectors)):
            for name in names:
                (folder / "images" / name).write_text(name)
            digests = [hashlib.sha256(name.encode()).hexdigest() for name in names]
            for name, dim in PHOTO_DIMS.items():
                parts.add(
                    part_key("photos", checkpoints[name].fingerprint("photos")), digests, vectors[: len(names), :dim]
                )


def benchmark(photos: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's
            pool.submit(_generate, folder, photos).result()
        costs = {"find, hash and publish": measure("-m", "extract", "images", folder=folder)}
        costs["nothing to do"] = measure("-m", "extract", "images", folder=folder)
        for at in range(10):
            draw_house(at / 10, at, (770, 575)).save(folder / "images" / f"{at + 1}_new.jpg")
        costs["ten new photos"] = measure("-m", "extract", "images", folder=folder)
        costs["read one encoder"] = measure("-c", _READ, folder=folder)
        costs["join and pool for training"] = measure("-c", _JOIN, folder=folder)
    rows = [[name, f"{cost.seconds:.1f}", f"{cost.gigabytes:.2f}"] for name, cost in costs.items()]
    print(aligned([[f"{photos:,} photos", "seconds", "peak GB"], *rows]), flush=True)


if __name__ == "__main__":
    for size in sys.argv[1:] or sys.exit(__doc__):
        benchmark(int(size))
