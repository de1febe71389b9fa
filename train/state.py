"""Fitted objects as JSON, arrays and each booster's own file. Loading runs no code from the folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel

_STRUCTURE, _ARRAYS = "structure.json", "arrays.npz"


class Saved:
    """An object whose attributes are stored, except those that start with `_`.

    Its class name and attribute names are part of the model folder's format.
    """

    classes: ClassVar[dict[str, type["Saved"]]] = {}

    def __init_subclass__(cls) -> None:
        Saved.classes[cls.__name__] = cls


class SavedByLibrary(Saved):
    """An object that writes a file in its library's format."""

    suffix: ClassVar[str]

    def write(self, path: Path) -> None:
        raise NotImplementedError

    @classmethod
    def read(cls, path: Path) -> Self:
        raise NotImplementedError


@dataclass
class Record:
    """A saved object as plain data, which a migration can change."""

    tag: str
    fields: dict[str, Any]
    file: Path | None = None


def save(root: dict[str, Any], folder: Path) -> None:
    arrays: dict[str, Any] = {}
    files: list[str] = []

    def encode(value: Any) -> Any:
        if isinstance(value, SavedByLibrary):
            files.append(f"{len(files):03}{value.suffix}")
            value.write(folder / files[-1])
            return {"class": type(value).__name__, "file": files[-1]}
        if isinstance(value, Saved):
            public = {name: each for name, each in vars(value).items() if not name.startswith("_")}
            return {"class": type(value).__name__, "attributes": encode(public)}
        if isinstance(value, BaseModel):
            return {"settings": encode(dict(value))}
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"strings": value.tolist()}
            arrays[str(len(arrays))] = value
            return {"array": str(len(arrays) - 1)}
        if isinstance(value, dict):
            return {"items": {name: encode(each) for name, each in value.items()}}
        if isinstance(value, list | tuple):
            return [encode(each) for each in value]
        return value.item() if isinstance(value, np.generic) else value

    folder.mkdir()
    (folder / _STRUCTURE).write_text(json.dumps(encode(root)), encoding="utf-8")
    np.savez(folder / _ARRAYS, **arrays)


def load(folder: Path, migrate: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
    def decode(value: Any) -> Any:
        match value:
            case list():
                return [decode(each) for each in value]
            case {"class": name, "file": file}:
                return Record(name, {}, folder / Path(file).name)
            case {"class": name, "attributes": attributes}:
                return Record(name, decode(attributes))
            case {"settings": settings}:
                return SimpleNamespace(**decode(settings))
            case {"strings": strings}:
                return np.array(strings, dtype=object)
            case {"array": key}:
                return arrays[key]
            case {"items": items}:
                return {name: decode(each) for name, each in items.items()}
        return value

    with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
        return _restored(migrate(decode(json.loads((folder / _STRUCTURE).read_bytes()))))


def _restored(value: Any) -> Any:
    match value:
        case list():
            return [_restored(each) for each in value]
        case dict():
            return {name: _restored(each) for name, each in value.items()}
        case Record(tag, _, Path() as file) if issubclass(kind := Saved.classes[tag], SavedByLibrary):
            return kind.read(file)
        case Record(tag, fields):
            restored = object.__new__(Saved.classes[tag])
            vars(restored).update(_restored(fields))
            return restored
    return value
