"""Fitted objects as JSON, arrays and each booster's own file. Loading runs no code from the folder."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import BaseModel

_STRUCTURE = "structure.json"
_ARRAYS = "arrays.npz"
_CLASSES: dict[str, type["Saved"]] = {}
_type_hints = cache(get_type_hints)
Root = TypeVar("Root", bound="Saved")


class Saved:
    """An object that a model folder holds, as in `class Market(Step, tag="market")`.

    The tag and the annotated attributes are the format. The class's name and its module are free to change.
    """

    tag: ClassVar[str]
    unsaved: ClassVar[tuple[str, ...]] = ()
    """Attributes that whoever loads it must set."""

    def __init_subclass__(cls, tag: str | None = None) -> None:
        if tag in _CLASSES:
            raise TypeError(f'{cls.__name__} takes the tag "{tag}", which is {_CLASSES[tag].__name__}\'s')
        if tag:
            cls.tag = tag
            _CLASSES[tag] = cls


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
    fields: dict[str, Any] = field(default_factory=dict)
    file: Path | None = None


def tag_of(kind: type[Saved]) -> str:
    """Its own. Under one that it inherited, it would come back as its parent."""
    if "tag" not in vars(kind):
        raise TypeError(
            f'{kind.__name__} cannot be saved without a tag, as in `class {kind.__name__}(..., tag="name")`'
        )
    return kind.tag


def saved_classes() -> dict[str, type[Saved]]:
    return dict(_CLASSES)


def declared_fields(kind: type[Saved]) -> dict[str, Any]:
    """The type of each attribute that is saved."""
    hints = _type_hints(kind)  # type: ignore[arg-type]
    return {
        name: hint for name, hint in hints.items() if _is_saved(kind, name) and ClassVar not in (hint, get_origin(hint))
    }


def _is_saved(kind: type[Saved], name: str) -> bool:
    return not name.startswith("_") and name not in kind.unsaved


def save(root: Saved, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    files: list[str] = []

    def encode(value: Any) -> Any:
        if isinstance(value, SavedByLibrary):
            files.append(f"{len(files):03}{value.suffix}")
            value.write(folder / files[-1])
            return {"class": tag_of(type(value)), "file": files[-1]}
        if isinstance(value, Saved):
            return {"class": tag_of(type(value)), "attributes": encode(_fields_of(value))}
        if isinstance(value, BaseModel):
            return {"settings": encode(dict(value))}
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"strings": value.tolist()}
        if isinstance(value, np.ndarray):
            key = str(len(arrays))
            arrays[key] = value
            return {"array": key}
        if isinstance(value, dict):
            return {"items": {name: encode(each) for name, each in value.items()}}
        if isinstance(value, list | tuple):
            return [encode(each) for each in value]
        return value.item() if isinstance(value, np.generic) else value

    folder.mkdir()
    (folder / _STRUCTURE).write_text(json.dumps(encode(root)), encoding="utf-8")
    np.savez(folder / _ARRAYS, **arrays)


def _fields_of(saved: Saved) -> dict[str, Any]:
    declared = declared_fields(type(saved))
    if undeclared := [name for name in vars(saved) if name not in declared and _is_saved(type(saved), name)]:
        raise TypeError(f"{type(saved).__name__} does not declare {undeclared}, which would be lost")
    return {name: getattr(saved, name) for name in declared}


def load(folder: Path, kind: type[Root], migrate: Callable[[Record], Record]) -> Root:
    """Raises ValueError unless what the folder holds, once migrated, is just what the classes declare."""

    def decode(value: Any) -> Any:
        match value:
            case list():
                return [decode(each) for each in value]
            case {"class": tag, "file": file}:
                return Record(tag, file=folder / Path(file).name)
            case {"class": tag, "attributes": attributes}:
                return Record(tag, decode(attributes))
            case {"settings": settings}:
                return decode(settings)
            case {"strings": strings}:
                return np.array(strings, dtype=object)
            case {"array": key}:
                return arrays[key]
            case {"items": items}:
                return {name: decode(each) for name, each in items.items()}
        return value

    with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
        root = decode(json.loads((folder / _STRUCTURE).read_bytes()))
    return _restored(migrate(root), kind, kind.tag)


def _restored(value: Any, declared: Any, where: str) -> Any:
    options = get_args(declared) if isinstance(declared, UnionType) else (declared,)
    kind = next((option for option in options if _holds(value, option)), None)
    if kind is None:
        raise ValueError(f"{where} has the wrong type")
    if get_origin(kind) is list:
        return [_restored(each, get_args(kind)[0], where) for each in value]
    if get_origin(kind) is dict:
        key_kind, item_kind = get_args(kind)
        return {key_kind(key): _restored(each, item_kind, where) for key, each in value.items()}
    if isinstance(value, Record):
        return _restored_object(value)
    if issubclass(kind, BaseModel):
        return kind.model_validate(value)
    return kind(value) if issubclass(kind, str) else value


def _holds(value: Any, kind: Any) -> bool:
    plain = get_origin(kind) or kind
    if issubclass(plain, Saved):
        return isinstance(value, Record) and issubclass(_CLASSES.get(value.tag, NoneType), plain)
    if issubclass(plain, BaseModel):
        return isinstance(value, dict)
    if issubclass(plain, str):
        return isinstance(value, str)
    return isinstance(value, int | float if plain is float else plain)


def _restored_object(record: Record) -> Saved:
    kind = _CLASSES[record.tag]
    if issubclass(kind, SavedByLibrary) and record.file:
        return kind.read(record.file)
    declared = declared_fields(kind)
    if differing := sorted(declared.keys() ^ record.fields.keys()):
        raise ValueError(f"{record.tag}.{differing[0]} is {'missing' if differing[0] in declared else 'unknown'}")
    restored = object.__new__(kind)
    for name, value in record.fields.items():
        vars(restored)[name] = _restored(value, declared[name], f"{record.tag}.{name}")
    return restored
