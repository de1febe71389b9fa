"""Writing a model folder so that it is whole or untouched, and reading it back. See docs/model-folder.md."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from shared.atomic import can_create, sync
from shared.errors import InputError, Option, first_line
from shared.store.reader import DEFAULT_STORE, Fingerprint
from shared.tables.roles import Column
from train import state
from train.appraisal.training_sales import TrainingSales
from train.learners import registry  # noqa: F401 (a folder can name only the classes that have been imported)
from train.model.identity import contents, file_digests, id_of
from train.model.migrations import migrated
from train.model.model import Model
from train.model.promise import Promise

FORMAT_VERSION = 2
_MANIFEST = "manifest.json"
_FITTED = "fitted"
_OURS = {
    _MANIFEST,
    _FITTED,
    "config.yaml",
    "metrics.json",
    "oof.csv",
    "predictions.csv",
    "submission.csv",
    "left_out.csv",
    "review.csv",
    "tables.csv",
    "groups.csv",
    "index.csv",
    "report.html",
}
_LIBRARIES = ["homeworth", "numpy", "pandas", "scipy", "scikit-learn", "lightgbm", "catboost", "xgboost", "xgboost-cpu"]


@dataclass(frozen=True)
class FolderKind:
    """A kind of folder that a run replaces as a whole."""

    noun: str
    recognises: Callable[[Path], bool]
    ours: set[str]
    """The names in it that a run may write. Any other is the user's."""


def _is_model(folder: Path) -> bool:
    try:
        return {"format_version", "columns", "encoders"} <= json.loads((folder / _MANIFEST).read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return (folder / _FITTED / "structure.json").is_file()  # a damaged model


MODEL_FOLDER = FolderKind("a model folder", _is_model, _OURS)


def _beside(folder: Path, purpose: str) -> Path:
    return folder.with_name(f".{folder.name}.{purpose}")


def check_destination(folder: Path, kind: FolderKind = MODEL_FOLDER) -> None:
    """Refuse, before any work, a place that holds something else or cannot be replaced."""
    real = folder.resolve()
    if real.exists() and not (real.is_dir() and (not any(real.iterdir()) or kind.recognises(real))):
        raise InputError(
            f"{folder} exists and is not {kind.noun}, so it is left alone.",
            "Choose another with ",
            Option("out"),
            ".",
        )
    read_only = any(not os.access(each, os.W_OK) for each, _, _ in os.walk(real))
    if os.path.ismount(real) or Path.cwd().is_relative_to(real) or read_only or not can_create(real):
        raise InputError(
            f"{folder} cannot be replaced as a whole.",
            "Choose a new folder that you can write with ",
            Option("out"),
            ".",
        )


@contextmanager
def replacing_folder(folder: Path, kind: FolderKind = MODEL_FOLDER) -> Iterator[Path]:
    """Give an empty folder to fill, then swap it in. Files that the user put in the old one are carried over."""
    folder = folder.resolve()
    draft = _beside(folder, "new")
    old = _beside(folder, "old")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_beside(folder, "lock")):
        if old.exists() and not folder.exists():  # an earlier run died between its two renames
            old.rename(folder)
        check_destination(folder, kind)
        for leftover in (draft, old):
            _remove(leftover)
        draft.mkdir()
        try:
            yield draft
            for path in [*draft.rglob("*"), draft]:
                sync(path)
            if folder.exists():
                shutil.copytree(
                    folder,
                    draft,
                    symlinks=True,
                    ignore=lambda at, _: kind.ours if Path(at) == folder else (),
                    dirs_exist_ok=True,
                )
                folder.rename(old)
            draft.rename(folder)
            sync(folder.parent)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)
            for leftover in (draft, old):
                _remove(leftover)


def _remove(folder: Path) -> None:
    """A folder of ours, even if it was made read-only while it was the model."""
    for each, _, _ in os.walk(folder):
        with suppress(OSError):
            Path(each).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def from_folder(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def default_store(model: Model) -> Path:
    return DEFAULT_STORE if DEFAULT_STORE.exists() or not model.store else Path(os.path.relpath(model.store))


def library_versions() -> dict[str, str]:
    return {name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}


def provenance(model: Model) -> dict[str, str | None]:
    return {"id": model.id, "trained": model.trained, "cutoff": model.cutoff}


def write_model(model: Model, folder: Path, facts: Mapping[str, Any]) -> None:
    state.save(model, folder / _FITTED)
    manifest = {
        "format_version": FORMAT_VERSION,
        **provenance(model),
        "roles": {name: column.role for name, column in model.columns.items()},
        "libraries": library_versions(),
        "store": from_folder(model.store, folder) if model.store else None,
        **facts,
        **contents(model.columns, model.encoders, folder / _FITTED),
    }
    write_json(manifest, folder / _MANIFEST)


def write_json(content: object, path: Path) -> None:
    """JSON has no NaN, so a figure that is unknown is null."""
    plain = json.loads(json.dumps(content, default=np.generic.item), parse_constant=lambda _: None)
    path.write_text(json.dumps(plain, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_model(folder: Path | str) -> Model:
    folder = Path(folder)
    if not folder.exists() and _beside(folder.resolve(), "old").exists():
        folder = _beside(folder.resolve(), "old")
    if not _is_model(folder):
        cause = "is not a model folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}.", "Name the folder that `python -m train` wrote.")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has model format {manifest['format_version']}; this Homeworth reads up to {FORMAT_VERSION}.",
                "Upgrade it.",
            )
        # A booster's library may crash on a cut-off file, or read it without complaint.
        digests = file_digests(folder / _FITTED)
        if changed := [name for name, digest in manifest["files"].items() if digests.get(name) != digest]:
            raise ValueError(f"{_FITTED}/{changed[0]} is missing or has changed")
        model = state.load(folder / _FITTED, Model, partial(migrated, manifest["format_version"]))
        model.id = id_of(manifest)
        model.trained = manifest.get("trained")
        model.promise = model.promise or _promise_of_format_1(folder, model.sales)
        model.columns = {name: Column(**column) for name, column in manifest["columns"].items()}
        model.encoders = {name: Fingerprint(**parts) for name, parts in manifest["encoders"].items()}
        model.store = (folder.resolve() / manifest["store"]).resolve() if manifest["store"] else None
        return model
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{folder} is damaged ({first_line(error)}).", "Restore it from a copy, or train again."
        ) from error


def _promise_of_format_1(folder: Path, sales: TrainingSales) -> Promise | None:
    """It kept its validation only in the files for people, and without ranges."""
    try:
        scheme = json.loads((folder / "metrics.json").read_bytes())["validation"]
        table = pd.read_csv(folder / "oof.csv", dtype=str, keep_default_na=False)
        actual, value = table.iloc[:, 1:3].to_numpy(dtype=float).T
    except (OSError, ValueError, KeyError):
        return None
    positions = {sale: at for at, sale in enumerate(zip(sales.ids, sales.prices.astype(np.float32), strict=True))}
    found = [positions.get(sale, -1) for sale in zip(table.iloc[:, 0], actual.astype(np.float32), strict=True)]
    no_range = np.full(len(table), np.nan)
    return Promise(scheme, np.array(found), actual, value, no_range, no_range, np.full(len(table), ""))
