"""The backtest's folder, which keeps each finished period under a digest of all that went into it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from shared.atomic import can_create, replacing
from shared.errors import InputError, Option
from shared.tables.dates import iso_date
from train.backtesting.replay import Replay
from train.backtesting.timeline import Trial
from train.model.folder import library_versions

_MARK = ".homeworth-backtest"
_PERIODS = "periods"
_SOURCE_SUFFIXES = {".py", ".toml", ".txt", ".yaml"}


def check_backtest_destination(folder: Path) -> None:
    ours = folder.is_dir() and (not any(folder.iterdir()) or (folder / _MARK).is_file())
    if folder.exists() and not ours:
        problem = f"{folder} exists and is not a backtest, so it is left alone."
    elif not can_create(folder / _MARK):
        problem = f"{folder} cannot be written."
    else:
        return
    raise InputError(problem, "Choose another folder with ", Option("out"), ".")


@dataclass(frozen=True)
class KeptPeriod:
    """Where one period's result is, or will be."""

    path: Path

    @classmethod
    def of(cls, folder: Path, trial: Trial) -> "KeptPeriod":
        period = trial.period
        dates = "_".join(map(iso_date, (period.cutoff, period.start, period.end)))
        return cls(folder / _PERIODS / f"{dates}.{_digest(trial)}.parquet")

    def read(self) -> Replay | None:
        """None if it is absent or damaged."""
        try:
            values = pd.read_parquet(self.path, page_checksum_verification=True)
            facts, values.attrs = values.attrs, {}
            return Replay(values, **facts)
        except (OSError, ValueError, TypeError):
            return None

    def write(self, replay: Replay) -> None:
        """It takes the place of any result for the same dates."""
        for stale in self.path.parent.glob(f"{self.path.name.partition('.')[0]}.*"):
            stale.unlink()
        values = replay.values.copy()
        values.attrs = {name: fact for name, fact in vars(replay).items() if name != "values"}
        with replacing(self.path) as draft:
            values.to_parquet(draft, write_page_checksum=True)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make the folder a backtest's, and keep other runs out of it."""
    check_backtest_destination(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    (folder / _PERIODS).mkdir(exist_ok=True)
    try:
        lock = FileLock(folder / _PERIODS / ".lock").acquire(timeout=0)
    except Timeout as error:
        problem = f"Another backtest is writing to {folder}."
        raise InputError(problem, "Wait for it, or choose another folder with ", Option("out"), ".") from error
    with lock:
        yield


def _digest(trial: Trial) -> str:
    """A store is only ever replaced whole, so its size and time tell it from any other."""
    sales = trial.sales
    listings = sales.listings
    status = sales.store.path.stat() if sales.store else None
    facts = [
        _code_digest(),
        trial.config.layers,
        sales.remembered,
        sales.use_vectors,
        (status.st_size, status.st_mtime_ns) if status else None,
        list(listings.cells),
        [(each.path.name, list(each.cells), list(each.typed), each.decimal_point) for each in listings.tables],
        [each.sheet_rows for each in listings.tables],
    ]
    digest = hashlib.sha256(repr(facts).encode())
    cells = pd.util.hash_pandas_object(listings.cells, index=False).to_numpy()
    for array in (cells, trial.rows, trial.days, listings.table_of_row, *(each.excess for each in listings.tables)):
        digest.update(array.tobytes())
    return digest.hexdigest()[:24]


@cache
def _code_digest() -> str:
    """Of the source itself, since it changes between one version number and the next."""
    root = Path(__file__).parents[2]
    digest = hashlib.sha256(repr(library_versions()).encode())
    for package in ("shared", "train"):
        for path in sorted((root / package).rglob("*")):
            if path.suffix in _SOURCE_SUFFIXES:
                digest.update(path.read_bytes())
    return digest.hexdigest()
