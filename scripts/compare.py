"""Runs the real `python -m extract` on distinct inputs, and compares its vectors with the libraries' own."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from extract.encoders.choice import DEFAULTS, Choice
from extract.runtimes.runner import cosines
from shared.store.reader import Kind, open_store
from shared.store.texts import prepared_text

PHOTO_ENCODERS = ("resnet50", "convnext", "clip")


@dataclass(frozen=True)
class Extraction:
    printed: str
    rate: float
    """Once the models are loaded."""
    seconds: float
    """Of the whole command."""
    keys: list[str]
    """Each row's file name or text digest."""
    vectors: dict[str, np.ndarray]


def real_checkpoint(name: str) -> Path:
    return Choice(name, DEFAULTS[name][0], True).fetch().folder


def real_photo_checkpoints() -> dict[str, Path]:
    return {name: real_checkpoint(name) for name in PHOTO_ENCODERS}


def distinct_photos(folder: Path, into: Path) -> list[Path]:
    into.mkdir(parents=True)
    by_content = {hashlib.sha256(path.read_bytes()).digest(): path for path in sorted(folder.iterdir())}
    return [Path(shutil.copy(path, into)) for path in by_content.values()]


def distinct_titles(table: Path) -> list[str]:
    return list(dict.fromkeys(filter(None, map(prepared_text, pd.read_csv(table, usecols=["title"]).title.dropna()))))


def titles_table(titles: list[str], path: Path) -> Path:
    pd.DataFrame({"id": range(len(titles)), "title": titles}).to_csv(path, index=False)
    return path


def run_extract(kind: Kind, checkpoints: dict[str, Path], *arguments: object) -> Extraction:
    encoders = ",".join(f"{name}={folder}" for name, folder in checkpoints.items())
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "embeddings.h5")
        start = time.perf_counter()
        command = [
            sys.executable,
            "-m",
            "extract",
            *map(str, arguments),
            "--store",
            str(path),
            "--encoders",
            encoders,
            "--profile",
        ]
        done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
        seconds = time.perf_counter() - start
        rate = re.search(rf"{kind} .* \(([\d.,]+) a second\)", done.stdout)
        if done.returncode or not rate:
            raise SystemExit(done.stdout + done.stderr[-3_000:])
        with open_store(path) as store:
            keys = [Path(key).name for key in store.rows[kind]["path" if kind == "photos" else "digest"]]
            vectors = {name: store.vectors(kind, name, np.arange(len(keys))) for name in checkpoints}
    return Extraction(done.stdout, float(rate[1].replace(",", "")), seconds, keys, vectors)


def agreement(ours: np.ndarray, exact: np.ndarray) -> tuple[float, bool]:
    """The least cosine, and whether all is well. Random weights make all vectors alike, so each must also lie
    much nearer to its own reference than the references lie to each other."""
    least = float(cosines(ours, exact).min())
    apart = np.linalg.norm(exact - np.roll(exact, 1, axis=0), axis=1).mean()
    return least, bool(least >= 0.995 and np.linalg.norm(ours - exact, axis=1).max() < apart / 2)
