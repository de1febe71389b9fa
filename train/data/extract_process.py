"""Runs the extractor as a program of its own, as torch must never share a process with the boosters."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shared.cli.output import Say
from shared.errors import InputError, Option
from shared.store.reader import Fingerprint, open_store
from shared.tables.listings import Listings
from shared.tables.roles import named
from train.data.assemble import require_columns
from train.data.subjects import InputSchema
from train.rows.blocks import PHOTOS, TEXTS, BlockKey

_BAD_INPUT = 2


def encoders_option(fingerprints: Mapping[str, Fingerprint], store: Path | None) -> str:
    """Names a model's encoders, each with the folder or hub id that the store took it from, if that is known."""
    names = {BlockKey(key).encoder: BlockKey(key).encoder for key in fingerprints}
    if store:
        with suppress(InputError), open_store(store) as opened:
            for kind, blocks in opened.blocks.items():
                for name, block in blocks.items():
                    moved = Path(block.source).is_absolute() and not Path(block.source).is_dir()
                    own = fingerprints.get(BlockKey.of(kind, name))
                    if own and own.weights == block.fingerprint.weights and not moved:
                        names[name] = f"{name}={block.source}"
    for key, fingerprint in fingerprints.items():
        if BlockKey(key).kind == TEXTS and not fingerprint.reads_windows:
            names[BlockKey(key).encoder] += ":cut"
    return f"--encoders={','.join(names.values())}"


def start_extract(
    module: str, arguments: Sequence[str], variables: Mapping[str, str], **options: Any
) -> subprocess.Popen[str]:
    """All that it prints comes through its `stdout`."""
    if not find_spec("extract"):
        raise InputError(
            "This model needs vectors, and the extractor is not installed here.",
            "Run it elsewhere, and name its store or its service.",
        )
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env=os.environ | {"PYTHONPATH": path, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        **options,
    )


def extract_failure(printed: Sequence[str], status: int) -> InputError | OSError:
    """Of an extractor that ended before its work was done."""
    errors = [line.removeprefix("error: ") for line in printed if line.startswith("error: ")]
    cause = (errors or [f"its process ended with status {status}. {' '.join(printed[-1:])}"])[-1]
    if status != _BAD_INPUT:
        return OSError(f"The extractor failed: {cause}")
    remedy = "A store that holds the model's encoders says where their weights are: name one with "
    return InputError(f"The extractor failed: {cause}", remedy, Option("store"), ".")


@contextmanager
def fresh_store(schema: InputSchema, listings: Listings, images: Path, known: Path | None, say: Say) -> Iterator[Path]:
    """A temporary store, with just the vectors that a model needs of these listings. `known` is its own store."""
    if not images.is_dir():
        raise InputError(
            f"{images} is not a folder.", "Name the one that holds the photos with ", Option("images"), "."
        )
    uses_photos = any(block.kind == PHOTOS for block in schema.blocks)
    keys = named(schema.columns, "id", "photos") if uses_photos else []
    roles = {name: schema.columns[name].role for name in keys if name in listings.cells}
    roles |= {block.column: "text" for block in schema.blocks if block.column}
    for table in listings.tables:
        require_columns(table, schema.required)
    with TemporaryDirectory(prefix="homeworth-") as scratch:
        store = Path(scratch, "embeddings.h5")
        pd.DataFrame(listings.cells[list(roles)]).to_parquet(Path(scratch, "listings.parquet"))
        arguments = [str(images.resolve())] if uses_photos else []
        arguments += ["--only-listed", "--listings=listings.parquet", encoders_option(schema.fingerprints, known)]
        arguments += [f"--role={name}={role}" for name, role in roles.items()]
        say("Embedding the listings' photos and text.")
        with start_extract("extract", arguments, {}, cwd=scratch, stdin=subprocess.DEVNULL) as process:
            try:
                printed = process.communicate()[0].splitlines()
            finally:
                process.kill()
        if process.returncode:
            raise extract_failure(printed, process.returncode)
        with open_store(store) as opened:
            for path, reason in zip(opened.rows["skipped"].path, opened.rows["skipped"].reason, strict=True):
                say(f"Skipped {Path(path).name}: {reason}.")
        yield store
