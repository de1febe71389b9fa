"""Writing the store: a whole new file, renamed over the old one under a lock."""

import errno
import glob
import shutil
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from filelock import FileLock

from extract.process.stopwatch import timed
from extract.process.streams import in_batches
from extract.writing.hdf5 import write_hdf5
from extract.writing.parts import Parts, part_key
from extract.writing.run_changes import Update
from extract.writing.upload_changes import UploadChanges
from shared.atomic import can_create, replacing
from shared.errors import InputError, Option
from shared.store.reader import (
    CHUNK_ROWS,
    FORMAT_VERSION,
    INTEGER_FIELDS,
    KINDS,
    UPLOADED,
    Block,
    Fingerprint,
    Kind,
    Sources,
    Store,
    among,
    open_store,
    sources_json,
)
from shared.store.upload_queue import UploadQueue


@dataclass(frozen=True)
class _Origins:
    """Where each row of one encoder's new dataset comes from."""

    kind: Kind
    name: str
    block: Block
    old_rows: np.ndarray
    """Of shape (rows,): its row in the old store, or -1 where that lacks it."""
    in_parts: np.ndarray
    """Of shape (rows,): whether it is read from the parts instead."""

    @property
    def unseen(self) -> np.ndarray:
        return (self.old_rows < 0) & ~self.in_parts


@dataclass(frozen=True)
class Published:
    rows: dict[str, pd.DataFrame]
    newly_to_value: list[str]
    """The tables that this run added only to be valued."""
    uploads_lacking: dict[str, list[str]]
    """By encoder, the listings whose uploaded photos it has not seen. Only uploading them again can mend that."""


def check_writable(path: Path) -> None:
    if path.is_dir() or not can_create(path):
        raise InputError(f"{path} is not a file that can be written.", "Name another with ", Option("store"), ".")


def check_fingerprint(store: Store, kind: Kind, name: str, fingerprint: Fingerprint, *, prune: bool) -> bool:
    """Whether the store's vectors under this name are this encoder's. Only `prune` may replace others."""
    block = store.blocks[kind].get(name)
    if block and block.fingerprint != fingerprint and not prune:
        raise InputError(
            f'{store.path} holds "{name}" vectors made with other weights or preprocessing, and the two cannot mix.',
            "Use a new ",
            Option("store"),
            ", or give the encoder another name with ",
            Option("encoders", "NAME=SOURCE"),
            ", or run extract with ",
            Option("prune"),
            " to replace the old vectors.",
        )
    return block is not None and block.fingerprint == fingerprint


@timed("publish")
def publish(opened: Store, update: Update, parts: Parts) -> Published:
    """Merge the service's waiting uploads, and then a run's work, into the store as it is now.

    `opened` is the store as the run found it. It is closed if it has to be replaced; an unchanged file is left alone.
    """
    parts.flush()
    path = opened.path
    real = opened.path.resolve()
    queue = UploadQueue(opened.path)
    with (
        FileLock(real.with_name(f"{real.name}.lock")),
        nullcontext(opened) if opened.is_current() else open_store(path, may_be_new=True) as store,
    ):
        for draft in real.parent.glob(f"{glob.escape(real.name)}.????????.tmp"):
            draft.unlink()
        uploads = UploadChanges.read(queue, vectors_to=parts)
        if store is not opened:
            _keep_reused_vectors(opened, store, update, parts)
        parts.flush()
        rows = update.merged_rows(uploads.applied_to(store.rows))
        sources = update.merged_sources(store)
        origins = []
        for kind in KINDS:
            blocks = _blocks(store, kind, uploads, update, parts)
            origins += _origins(store, kind, rows[kind].digest, blocks, parts)
        if _differs(store, rows, sources, origins):
            _check_space(real, rows, origins)
            with replacing(path) as draft:
                write_hdf5(draft, lambda file: _write(file, rows, sources, origins, store, parts))
                for each in (store, opened):  # Windows cannot replace an open file
                    each.close()
        if uploads.last:
            queue.forget(uploads.last)
    parts.discard(unused_too=update.prune)
    newly_to_value = [table for table in sources.to_value if table not in store.sources.to_value]
    return Published(rows, newly_to_value, _uploads_lacking(rows["photos"], origins))


def _differs(store: Store, rows: dict[str, pd.DataFrame], sources: Sources, origins: list[_Origins]) -> bool:
    if not store.path.exists() or sources != store.sources:
        return True
    if not all(rows[group].equals(store.rows[group]) for group in rows):
        return True
    return any(
        origin.in_parts.any() or origin.block != store.blocks[origin.kind].get(origin.name) for origin in origins
    )


def _uploads_lacking(photos: pd.DataFrame, origins: list[_Origins]) -> dict[str, list[str]]:
    uploaded = photos.path.str.startswith(UPLOADED).to_numpy()
    lacking = {}
    for origin in origins:
        if origin.kind == "photos" and (unseen := uploaded & origin.unseen).any():
            lacking[origin.name] = photos.listing_id[unseen].unique().tolist()
    return lacking


def _keep_reused_vectors(opened: Store, store: Store, update: Update, parts: Parts) -> None:
    """The run did not embed what the store had when it began. Another writer may have removed some of that since."""
    for (kind, name), (fingerprint, _) in update.encoders.items():
        if name in opened.blocks[kind] and opened.blocks[kind][name].fingerprint == fingerprint:
            digests = opened.rows[kind].digest
            lost = among(digests, update.rows[kind].digest) & ~among(digests, store.rows[kind].digest)
            for rows in in_batches(np.flatnonzero(lost & opened.embedded(kind, name)), CHUNK_ROWS):
                vectors = opened.vectors(kind, name, np.array(rows))
                parts.add(part_key(kind, fingerprint), digests[rows].tolist(), vectors)


def _blocks(store: Store, kind: Kind, uploads: UploadChanges, update: Update, parts: Parts) -> dict[str, Block]:
    """The new store's encoders. An upload may add one, and never replaces one."""
    blocks = {name: block for (its_kind, name), block in uploads.blocks.items() if its_kind == kind}
    blocks |= store.blocks[kind]
    for (its_kind, name), (fingerprint, source) in update.encoders.items():
        if its_kind == kind:
            same = check_fingerprint(store, kind, name, fingerprint, prune=update.prune)
            dim = blocks[name].dim if same else parts.dims.get(part_key(kind, fingerprint))
            if dim:
                blocks[name] = Block(fingerprint, source, dim)
    return blocks


def _origins(store: Store, kind: Kind, digests: pd.Series, blocks: dict[str, Block], parts: Parts) -> list[_Origins]:
    codes, distinct = pd.factorize(pd.concat([store.rows[kind].digest, digests]))
    old_codes, new_codes = np.split(codes, [len(store.rows[kind])])
    listed = digests.tolist()
    origins = []
    for name, block in blocks.items():
        row_of_code = np.full(len(distinct), -1)
        if name in store.blocks[kind] and store.blocks[kind][name].fingerprint == block.fingerprint:
            embedded = np.flatnonzero(store.embedded(kind, name))
            row_of_code[old_codes[embedded]] = embedded
        old_rows = row_of_code[new_codes]
        key = part_key(kind, block.fingerprint)
        waiting = parts.digests(key)
        in_parts = np.zeros(len(listed), dtype=bool)
        if waiting:
            parts.mark_used(key, listed)
            in_parts = (old_rows < 0) & np.array([digest in waiting for digest in listed], dtype=bool)
        origins.append(_Origins(kind, name, block, old_rows, in_parts))
    return origins


def _check_space(path: Path, rows: dict[str, pd.DataFrame], origins: list[_Origins]) -> None:
    vectors = sum(2 * origin.block.dim * len(origin.old_rows) for origin in origins)
    names = sum(table.memory_usage(deep=True).sum() + 48 * table.size for table in rows.values())
    needed = vectors + names + (1 << 20)
    free = shutil.disk_usage(path.parent).free
    if needed > free:
        raise OSError(
            errno.ENOSPC,
            f"Writing {path} needs {needed / 1e6:,.0f} MB and the disk has {free / 1e6:,.0f} MB free. The old store "
            "and this run's work are safe: make room, and run the same command again",
        )


def _write(
    file: h5py.File,
    rows: dict[str, pd.DataFrame],
    sources: Sources,
    origins: list[_Origins],
    store: Store,
    parts: Parts,
) -> Iterator[None]:
    file.attrs["format_version"] = FORMAT_VERSION
    file.attrs["sources"] = sources_json(sources)
    for group, table in rows.items():
        for name in table.columns:
            dtype = np.int64 if name in INTEGER_FIELDS else h5py.string_dtype()
            file.create_dataset(f"{group}/{name}", data=table[name].to_numpy(), dtype=dtype)
            yield
    for origin in origins:
        size = len(origin.old_rows)
        key = part_key(origin.kind, origin.block.fingerprint)
        data = file.create_dataset(f"{origin.kind}/{origin.name}", (size, origin.block.dim), np.float16)
        unseen = int(origin.unseen.sum())
        data.attrs.update(asdict(origin.block.fingerprint), source=origin.block.source, unseen_rows=unseen)
        for start in range(0, size, CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            old_rows = origin.old_rows[chunk]
            in_parts = origin.in_parts[chunk]
            if (old_rows >= 0).all():
                vectors = store.vectors(origin.kind, origin.name, old_rows)
            else:
                vectors = np.full((len(old_rows), origin.block.dim), np.nan, dtype=np.float16)
                if (old_rows >= 0).any():
                    vectors[old_rows >= 0] = store.vectors(origin.kind, origin.name, old_rows[old_rows >= 0])
            if in_parts.any():
                vectors[in_parts] = parts.vectors(key, rows[origin.kind].digest[chunk][in_parts].tolist())
            data[chunk] = vectors
            yield
