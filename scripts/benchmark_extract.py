"""Times the three photo encoders beside the stock loop, with the real weights, and compares every vector.

    python scripts/benchmark_extract.py PHOTO_FOLDER

Both times include decoding and leave out loading the models.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from extract.encoders.choice import DEFAULTS, Choice
from extract.job import extract
from extract.runner import cosines
from scripts import stock
from shared.console import aligned
from shared.store import beside_store, open_store


def compare_photos(
    checkpoints: dict[str, Path], photos: Path, device: str, workers: int, checked: int | None = None
) -> bool:
    """Print the comparison. True if each vector, or each of the first `checked`, agrees with the CPU's float32."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "embeddings.h5")
        encoders = [f"{name}={folder}" for name, folder in checkpoints.items()]
        summary = extract(photos, store=path, encoders=encoders, device=device, require_gpu=device == "cuda")
        with open_store(path) as store:
            files = [beside_store(relative, path) for relative in store.rows["photos"].path]
            ours = {name: store.vectors("photos", name, np.arange(len(files))) for name in checkpoints}
    assert summary.photos
    rows, stock_seconds, agree = [["", "precision", "least cosine", "under 0.995", "mixed up"]], 0.0, True
    for name, folder in checkpoints.items():
        exact, seconds = stock.photo_vectors(folder, files, device, workers)
        stock_seconds += seconds
        if device != "cpu":
            exact = stock.photo_vectors(folder, files[:checked])[0]
        row, sound = agreement(ours[name][: len(exact)], exact)
        rows.append([name, summary.precisions[name], *row])
        agree &= sound
    rate, stock_rate = summary.photos.done / summary.photos.seconds, len(files) / stock_seconds
    print(f"{len(files)} photos on {summary.device}\n{aligned(rows)}")
    print(
        f"photos a second: Homeworth {rate:.1f}, stock {stock_rate:.1f}, which is {rate / stock_rate:.2f} times",
        flush=True,
    )
    return agree


def agreement(ours: np.ndarray, exact: np.ndarray) -> tuple[list[str], bool]:
    """Random weights make all vectors alike, so each must also lie nearer to its own reference than most others do."""
    close = cosines(ours, exact)
    errors = np.linalg.norm(ours - exact, axis=1)
    mixed_up = int((errors > np.linalg.norm(exact - np.roll(exact, 1, axis=0), axis=1).mean() / 2).sum())
    far = int((~(close >= 0.995)).sum())
    return [f"{close.min():.4f}", str(far), str(mixed_up)], not far and not mixed_up


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    real = {
        name: Choice(name, source, True).fetch().folder
        for name, (source, kinds) in DEFAULTS.items()
        if "photos" in kinds
    }
    raise SystemExit(0 if compare_photos(real, Path(sys.argv[1]), "cpu", workers=2) else 1)
