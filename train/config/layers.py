"""Presets and users' YAML files, laid over the defaults."""

from bisect import bisect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import ValidationError

from shared.errors import InputError, Option, closest, first_line
from shared.tables.roles import ONE_COLUMN_ROLES
from train.config.schema import Config, with_numbers

PRESETS = Path(__file__).parents[1] / "presets"
_MAX_BYTES = 1 << 20
_BY_SIZE = "from_rows"
_CURVE = "by_rows"
_FRACTIONAL = ("weight", "huber")
_MANY_ROWS = 10**9


class _Loader(yaml.SafeLoader):
    """Refuses a key that stands twice, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f'"{key.value}" is set twice', problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


@dataclass(frozen=True)
class ConfigLayers:
    """The defaults, then the user's file, then the command's options. Some depend on how many sales there are."""

    source: str
    layers: list[dict[str, Any]]

    @classmethod
    def read(cls, name: str | Path | Mapping[str, Any] | None, options: Mapping[str, Any]) -> "ConfigLayers":
        layers = [_read(PRESETS / "default.yaml")]
        if isinstance(name, Mapping):
            layers.append(dict(name))
        elif name not in (None, "default"):
            layers.append(_read(_find(str(name))))
        layered = cls(str(name) if isinstance(name, str | Path) else "the config", [*layers, dict(options)])
        for rows in layered._sizes():
            layered.for_rows(rows)
        return layered

    def for_rows(self, rows: int) -> Config:
        merged: dict[str, Any] = {}
        for layer in self.layers:
            sized = [part for least, part in sorted(self._by_size(layer).items()) if rows >= least]
            for part in [{key: value for key, value in layer.items() if key != _BY_SIZE}, *sized]:
                merged = _merged(_without_displaced_roles(merged, part), self._at_size(part, rows))
        try:
            return Config.model_validate(merged)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part)) or "top level"
            cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
            shown = f", not {problem['input']!r:.60}" if isinstance(problem["input"], str | int | float | None) else ""
            raise InputError(f"{self.source}, at {place}: {cause}{shown}.") from error

    def vary_by_size(self, keys: Iterable[str]) -> bool:
        """Whether any of these settings, named as in "validation.folds", depends on the number of rows."""
        chosen = attrgetter(*keys)
        smallest = chosen(self.for_rows(0))
        return any(chosen(self.for_rows(rows)) != smallest for rows in self._sizes())

    def _sizes(self) -> set[int]:
        return {0, _MANY_ROWS, *(rows for layer in self.layers for rows in self._by_size(layer))}

    def _at_size(self, setting: Any, rows: int, name: str = "") -> Any:
        """With each curve in it read at this many rows."""
        if isinstance(setting, list):
            return [self._at_size(each, rows, name) for each in setting]
        if not isinstance(setting, dict):
            return setting
        if list(setting) != [_CURVE]:
            return {key: self._at_size(each, rows, key) for key, each in setting.items()}
        points = setting[_CURVE]
        if not isinstance(points, dict) or not points or not all(isinstance(key, int) and key > 0 for key in points):
            problem = f"{self.source}, at {name}: each key under {_CURVE} must be a number of rows."
            raise InputError(problem, "Write it as {500: 8, 9000: 31}.")
        sizes, values = zip(*sorted(with_numbers(points).items()), strict=True)
        if not all(type(value) in (int, float) for value in values):
            return values[max(bisect(sizes, rows) - 1, 0)]
        value = float(np.interp(np.log(max(rows, 1)), np.log(sizes), values))
        whole = name not in _FRACTIONAL and all(isinstance(value, int) for value in values)
        return round(value) if whole else float(f"{value:.3g}")

    def _by_size(self, layer: Mapping[str, Any]) -> dict[int, dict[str, Any]]:
        sized = layer.get(_BY_SIZE) or {}
        if not isinstance(sized, dict) or not all(isinstance(k, int) and isinstance(v, dict) for k, v in sized.items()):
            raise InputError(
                f"{self.source}, at {_BY_SIZE}: each key must be a number of rows, with settings below it."
            )
        return sized


def config_yaml(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)


def _find(name: str) -> Path:
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}
    if Path(name).is_file():
        return Path(name)
    if name.lower() not in presets:
        raise InputError(
            f'"{name}" is no file or preset.{closest(name, presets)}', f"The presets are {', '.join(presets)}."
        )
    return presets[name.lower()]


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(
            f"{path} is over 1 MiB, the limit for a config.", "Give ", Option("config"), " a YAML file of settings."
        )
    try:
        settings = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}.", "Mend the YAML there; it is indented with spaces."
        ) from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} could not be read: {first_line(error)}.", "Save it as UTF-8 YAML.") from error
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold settings as `key: value` lines, such as `seeds: 3`.")
    return settings or {}


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        section = isinstance(under.get(key), dict)
        merged[key] = _merged(under[key], value or {}) if section and isinstance(value, dict | None) else value
    return merged


def _without_displaced_roles(under: dict[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """--target on the command line replaces the target in a config file, and likewise other single roles."""
    old = under.get("roles")
    new = over.get("roles")
    if not isinstance(old, dict) or not isinstance(new, dict):
        return under
    taken = [role for role in ONE_COLUMN_ROLES if role in new.values()]
    return under | {"roles": {name: role for name, role in old.items() if role not in taken}}
