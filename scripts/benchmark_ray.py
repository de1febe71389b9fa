"""Times `--ray` on a two-node cluster on this machine beside one process, and finds how fast one driver can feed.

    python scripts/benchmark_ray.py PHOTO_FOLDER [--table LISTINGS_TO_TRAIN_ON]

For the feeding rate, the workers run NO MODEL: they answer each batch at once with zeros of the real vectors' sizes.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from extract.backfill import Backfill
from extract.cluster.worker import Assignment, Reply
from extract.inference.batch import EncodedBatch
from extract.job import extract
from extract.runtimes.runner import cosines
from scripts.benchmark_store import PHOTO_DIMS
from scripts.compare import distinct_photos, real_checkpoint, run_extract
from scripts.local_ray import two_nodes
from scripts.measure import measure
from shared.cli.output import aligned
from shared.machine.threads import thread_budget

_FED_PHOTOS = 20_000
_GPU_BATCH = 128


class _Idle:
    def load(self, assignment: Assignment) -> None:
        """It has nothing to load."""

    def encode(self, assignment: Assignment, items: Sequence[Any]) -> Reply:
        digests = [item[0] for item in items]
        vectors = {
            name: (digests, np.zeros((len(items), PHOTO_DIMS[name]), np.float16)) for name in assignment.encoders
        }
        return Reply([EncodedBatch(len(items), vectors)], "no model", {}, {})


def _feeding(files: list[Path], folder: Path, address: str) -> str:
    folder.mkdir(parents=True)
    for at in range(_FED_PHOTOS):
        (folder / f"{at}.jpg").write_bytes(files[at % len(files)].read_bytes() + str(at).encode())
    embed = Backfill.embed_photos
    used = []

    def timed_photos(*arguments: Any) -> None:
        start = time.process_time()
        embed(*arguments)
        used.append(time.process_time() - start)

    with (
        patch("extract.cluster.engine.Worker", _Idle),
        patch("extract.runtimes.device.Device.most_photos", _GPU_BATCH),
        patch("extract.backfill.Backfill.embed_photos", timed_photos),
        patch("extract.backfill.Backfill.embed_texts"),
    ):
        tally = extract(folder, store=folder.with_name("fed.h5"), encoders=list(PHOTO_DIMS), ray=address).photos
    assert tally
    size = np.mean([file.stat().st_size for file in files]) / 1e3
    return (
        f"With NO MODEL, in batches of {_GPU_BATCH}: {tally.done / tally.seconds:,.0f} photos of {size:.0f} kB "
        f"a second; {1e3 * used[0] / tally.done:.2f} ms of the driver's processor time each."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--table", type=Path)
    options = parser.parse_args()
    checkpoints = {name: real_checkpoint(name) for name in PHOTO_DIMS}
    with tempfile.TemporaryDirectory() as scratch:
        files = distinct_photos(options.photos, Path(scratch, "real", "images"))

        def both(*more: object) -> tuple[Any, str]:
            training = ["-m", "train", "--listings", options.table, "--out", Path(scratch, "model"), *more]
            trained = f"{measure(*training).seconds:.1f}" if options.table else ""
            return run_extract("photos", checkpoints, files[0].parent, *more), trained

        runs = {"one process": both(), "--ray": both("--ray")}
        with two_nodes(max(1, thread_budget() // 2)) as cluster:
            runs["--ray, two nodes"] = both("--ray", cluster.address)
            feeding = _feeding(files, Path(scratch, "fed", "images"), cluster.address)
    rows = [[f"{len(files)} photos", "a second", "whole command, s", "least cosine to one process", "train, s"]]
    for label, (run, trained) in runs.items():
        least = min(cosines(run.vectors[name], runs["one process"][0].vectors[name]).min() for name in PHOTO_DIMS)
        rows.append([label, f"{run.rate:.2f}", f"{run.seconds:.1f}", f"{least:.6f}", trained])
    print(aligned(rows), feeding, sep="\n")


if __name__ == "__main__":
    main()
