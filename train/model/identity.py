"""A model's id: a digest of all that its values depend on, and of nothing that changes when it is moved."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from train import state

_PREFIX = "m-"  # or a spreadsheet would read an id such as 12e345 as a number
_DIGITS = 12
_CONTENTS = ("columns", "encoders", "files")


def file_digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        with path.open("rb") as stream:
            digests[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digests


def contents(columns: Mapping[str, Any], encoders: Mapping[str, Any], fitted: Path) -> dict[str, Any]:
    """The entries of a manifest that make the id."""
    return {
        "columns": {name: asdict(column) for name, column in columns.items()},
        "encoders": {name: asdict(fingerprint) for name, fingerprint in encoders.items()},
        "files": file_digests(fitted),
    }


def id_of(manifest: Mapping[str, Any]) -> str:
    described = json.dumps([manifest[key] for key in _CONTENTS], sort_keys=True)
    return _PREFIX + hashlib.sha256(described.encode()).hexdigest()[:_DIGITS]


def id_when_saved(model: state.Saved, columns: Mapping[str, Any], encoders: Mapping[str, Any]) -> str:
    with TemporaryDirectory() as scratch:
        fitted = Path(scratch, "fitted")
        state.save(model, fitted)
        return id_of(contents(columns, encoders, fitted))
