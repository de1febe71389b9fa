"""Reading the store: one HDF5 file of vectors, which is only ever replaced whole. See docs/store.md."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

import h5py
import numpy as np
import pandas as pd

from shared.errors import InputError, Option, first_line, some
from shared.tables.roles import Column

FORMAT_VERSION = 2
DEFAULT_STORE = Path("embeddings.h5")
Kind = Literal["photos", "texts", "prompts"]
KINDS: tuple[Kind, ...] = ("photos", "texts", "prompts")
FIELDS = {
    "photos": ["listing_id", "path", "digest", "size", "mtime_ns"],
    "texts": ["listing_id", "column", "digest"],
    "prompts": ["text", "digest"],
    "skipped": ["path", "reason", "size", "mtime_ns"],
    "listings": ["id"],
    "uploads": ["listing_id", "column", "digest", "in_table"],
}
INTEGER_FIELDS = {"size", "mtime_ns", "in_table"}
UPLOADED = "upload:"
"""What the path of a photo that came through the service starts with."""
CHUNK_ROWS = 4_096
_LONGEST_GAP = 32  # rows that are read and thrown away, rather than starting another read
_OVER_WINDOWS = ", over windows"
Cells = dict[str, list[str]]
"""A table's cells, by column."""


@dataclass(frozen=True)
class Fingerprint:
    """All that decides an encoder's vectors. Device, precision and library version do not."""

    weights: str
    preprocessing: str
    pooling: str

    @property
    def reads_windows(self) -> bool:
        """Whether a long text's vector is the mean of its windows'. In format 1 it is that of the text's start."""
        return self.pooling.endswith(_OVER_WINDOWS)

    def over_windows(self) -> "Fingerprint":
        return replace(self, pooling=self.pooling + _OVER_WINDOWS)

    def serves(self, learned: "Fingerprint") -> bool:
        """Whether a model may value these vectors. One that learned from texts' starts can take whole texts."""
        return self in (learned, learned.over_windows())


@dataclass(frozen=True)
class Block:
    """One encoder's vectors for photos or for texts."""

    fingerprint: Fingerprint
    source: str
    dim: int


@dataclass
class Sources:
    """Where the store's content came from. Paths are relative to the store."""

    tables: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    to_value: list[str] = field(default_factory=list)
    """Those of `tables` that were only brought in to be valued, and are never learned from. The others are sales."""
    samples: list[Cells] = field(default_factory=list)
    """From each table, some homes that have photos, by which to notice that their ids have passed to other homes."""
    encoders: dict[str, list[Kind]] = field(default_factory=dict)
    """What a run that names none goes on with, beside those that have vectors. If empty, the defaults of format 1."""


def frame(group: str, rows: object = None) -> pd.DataFrame:
    """Rows of one of the store's groups, in its column types."""
    types = {name: "int64" if name in INTEGER_FIELDS else "str" for name in FIELDS[group]}
    return pd.DataFrame(rows, columns=FIELDS[group]).astype(types)


def stray_uploads(photos: pd.DataFrame, ids: pd.Series) -> list[str]:
    """The ids under which photos were uploaded, and which are not among these."""
    uploaded = photos.listing_id[photos.path.str.startswith(UPLOADED)].drop_duplicates()
    return uploaded[~among(uploaded, ids)].tolist()


def among(texts: pd.Series, others: pd.Series) -> np.ndarray:
    """`isin`, which for text goes through `others` one Python object at a time and takes 50 times as long."""
    return np.asarray(pd.Index(others.unique()).get_indexer(texts) >= 0)


def relative_to_store(path: Path, store: Path) -> str:
    return Path(os.path.relpath(path.parent.resolve() / path.name, store.resolve().parent)).as_posix()


def beside_store(relative: str, store: Path) -> Path:
    """A remembered path, as seen from the working folder."""
    return Path(os.path.relpath(store.resolve().parent / relative))


def folder_prefix(relative: str) -> str:
    """What the stored paths of a remembered folder's photos start with."""
    return "" if relative == "." else f"{relative}/"


def text_key(digest: str) -> str:
    """What stands in /skipped/path for a text."""
    return f"text:{digest}"


class Store:
    """The store as it was when opened: a run that publishes meanwhile does not disturb it."""

    def __init__(self, path: Path, file: h5py.File | None) -> None:
        self.path = path
        self._file = file
        self._status = os.fstat(file.id.get_vfd_handle()) if file and os.name != "nt" else None
        self.rows = {group: self._read_rows(group) for group in FIELDS}
        self.blocks = {kind: _read_blocks(file, kind) for kind in KINDS}
        saved = json.loads(file.attrs.get("sources", "{}")) if file else {}
        saved["columns"] = {name: Column(**column) for name, column in saved.get("columns", {}).items()}
        self.sources = Sources(**saved)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def is_current(self) -> bool:
        """Whether it is certain that nothing has been published since. An open file's number is never reused."""
        if not self._file or not self._status or not self.path.exists():
            return False
        return os.path.samestat(self._status, self.path.stat())

    def _read_rows(self, group: str) -> pd.DataFrame:
        if not self._file or group not in self._file:
            return frame(group)
        saved = self._file[group]
        columns = {name: saved[name].asstr()[:] for name in FIELDS[group] if name not in INTEGER_FIELDS}
        numbers = {name: saved[name][:] if name in saved else -1 for name in FIELDS[group] if name in INTEGER_FIELDS}
        return frame(group, columns | numbers)

    def vectors(self, kind: Kind, encoder: str, rows: np.ndarray) -> np.ndarray:
        """These rows' float16 vectors, of shape (rows, dim) and in the order asked, read a bounded slice at a time."""
        assert self._file
        data = self._file[kind][encoder]
        if len(rows) and (np.diff(rows) == 1).all():
            with _damage_named(self.path):
                return data[rows[0] : rows[-1] + 1]
        vectors = np.empty((len(rows), data.shape[1]), dtype=np.float16)
        if not len(rows):
            return vectors
        order = np.argsort(rows, kind="stable")
        ascending = rows[order]
        new_chunk = np.diff(ascending // CHUNK_ROWS) > 0
        long_gap = np.diff(ascending) > _LONGEST_GAP
        with _damage_named(self.path):
            for near in np.split(order, np.flatnonzero(new_chunk | long_gap) + 1):  # positions in `rows`
                start = rows[near[0]]
                stop = rows[near[-1]] + 1
                vectors[near] = data[start:stop][rows[near] - start]
        return vectors

    def embedded(self, kind: Kind, encoder: str) -> np.ndarray:
        """Which rows this encoder has seen, as a mask of shape (rows,)."""
        size = len(self.rows[kind])
        if not self._file or encoder not in self.blocks[kind]:
            return np.zeros(size, dtype=bool)
        data = self._file[kind][encoder]
        if data.attrs.get("unseen_rows") == 0:
            return np.ones(size, dtype=bool)
        with _damage_named(self.path):
            return ~np.isnan(data[:, 0])


def _read_blocks(file: h5py.File | None, kind: Kind) -> dict[str, Block]:
    blocks = {}
    group = file.get(kind, {}) if file else {}
    for name, data in group.items():
        if name not in FIELDS[kind]:
            if len(data) != len(group["digest"]):
                raise ValueError(f"/{kind}/{name} has {len(data)} rows, not {len(group['digest'])}")
            parts = (str(data.attrs.get(part, "")) for part in ("weights", "preprocessing", "pooling"))
            blocks[name] = Block(Fingerprint(*parts), str(data.attrs.get("source", name)), data.shape[1])
    return blocks


def sources_json(sources: Sources) -> str:
    return json.dumps(asdict(sources), ensure_ascii=False)


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{path} is damaged or is not a Homeworth store ({first_line(error)}).",
            "Restore it from a copy, or move it aside and run extract again.",
        ) from error


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File | None]:
    """None if there is no such file yet."""
    if not path.exists():
        yield None
        return
    with _damage_named(path):
        file = h5py.File(path, "r", locking=False)  # nothing writes in place, and some network drives cannot lock
    with file:
        with _damage_named(path):
            version = int(file.attrs["format_version"])
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has store format {version}; this Homeworth reads up to {FORMAT_VERSION}.", "Upgrade it."
            )
        yield file


@contextmanager
def open_store(path: Path, *, may_be_new: bool = False) -> Iterator[Store]:
    with _opened(path) as file:
        if not file and not may_be_new:
            raise InputError(
                f"{path} does not exist.",
                "Make it with `python -m extract`, or name another with ",
                Option("store"),
                ".",
            )
        with _damage_named(path):
            store = Store(path, file)
        yield store


def stored_blocks(path: Path) -> dict[Kind, dict[str, Block]]:
    """`Store.blocks`, without the time that it takes to read the rows."""
    with _opened(path) as file, _damage_named(path):
        return {kind: _read_blocks(file, kind) for kind in KINDS}


def has_listing(path: Path, listing: str) -> bool:
    with _opened(path) as file, _damage_named(path):
        return file is not None and any(
            name in file and listing.encode() in file[name][:] for name in ("listings/id", "photos/listing_id")
        )


def read_vectors(path: Path | str, encoder: str, kind: Kind = "photos") -> pd.DataFrame:
    """One encoder's vectors, indexed by listing id and by path or text column. `.to_numpy()` gives the array."""
    with open_store(Path(path)) as store:
        if encoder not in (present := store.blocks.get(kind, {})):
            raise InputError(f'{path} has no {kind} from "{encoder}".', f"It has: {some(present, 20) or 'none'}.")
        rows = store.rows[kind]
        index = pd.MultiIndex.from_frame(rows[FIELDS[kind][:2]])
        return pd.DataFrame(store.vectors(kind, encoder, np.arange(len(rows))), index=index, copy=False)
