"""What a run did, as numbers and as the lines that the command prints."""

import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from extract.runtimes.runner import Mode
from shared.cli.output import aligned
from shared.errors import count, some
from shared.store.reader import DEFAULT_STORE

_LISTED_SKIPS = 10


@dataclass(frozen=True)
class Tally:
    done: int
    reused: int
    skipped: int
    seconds: float
    encoders: list[str]

    def __str__(self) -> str:
        if not self.encoders:
            return "not embedded: no encoder for them was chosen or available"
        rate = f" ({self.done / self.seconds:,.2f} a second)" if self.done else ""
        return f"{self.done:,} done{rate}, {self.reused:,} reused, {self.skipped:,} skipped; {', '.join(self.encoders)}"


@dataclass(frozen=True)
class Summary:
    store: Path
    device: str | None
    """None when no model had to run."""
    modes: dict[str, Mode]
    """How each encoder ran, under names such as "clip on photos"."""
    times: dict[str, float]
    photos: Tally | None
    texts: Tally | None
    skipped: dict[str, str]
    photos_without_listing: list[str]
    listings_without_photo: list[str]
    departed: int
    pruned: bool
    unavailable: dict[str, str] = field(default_factory=dict)
    uploads_lacking: dict[str, list[str]] = field(default_factory=dict)
    uploads_without_listing: list[str] = field(default_factory=list)
    newly_to_value: list[Path] = field(default_factory=list)
    """The tables that this run added only to be valued."""

    def lines(self) -> list[str]:
        departed = f"{count(self.departed, 'photo')} no longer in the folder"
        facts = {
            "device": self.device or "none needed: there was nothing new to embed",
            "precision": _grouped({name: mode.precision for name, mode in self.modes.items()}),
            "runtime": _grouped({name: mode.runtime for name, mode in self.modes.items()}),
            "photos": self.photos,
            "texts": self.texts,
            "missing": self.unavailable and f"{', '.join(self.unavailable)}, for want of weights",
            "no listing": _counted(self.photos_without_listing, "photo"),
            "in no table": _counted(self.uploads_without_listing, "uploaded listing"),
            "no photo": _counted(self.listings_without_photo, "listing"),
            "uploads": "; ".join(
                f"{name} has not seen the photos of {_counted(ids, 'listing')}. Upload them again"
                for name, ids in self.uploads_lacking.items()
            ),
        }
        if self.departed and self.pruned:
            facts["removed"] = departed
        elif self.departed:
            facts["kept"] = f"{departed}; --prune removes them"
        lines = [
            f"Store {self.store} is up to date.",
            *(f"  {name:<12}{fact}" for name, fact in facts.items() if fact),
        ]
        lines += [f"  {'skipped':<12}{path}: {reason}" for path, reason in list(self.skipped.items())[:_LISTED_SKIPS]]
        if len(self.skipped) > _LISTED_SKIPS:
            lines.append(f"  {'':<12}and {len(self.skipped) - _LISTED_SKIPS:,} more, all in the store's /skipped")
        return lines + [self._kept_to_value(table) for table in self.newly_to_value]

    def _kept_to_value(self, table: Path) -> str:
        words = ["python", "-m", "extract", "--sales", str(table)]
        if self.store != DEFAULT_STORE:
            words += ["--store", str(self.store)]
        return f"{table} is kept to be valued, and train will not learn from it. If it holds sales: {shlex.join(words)}"

    def profile(self) -> list[str]:
        rows = [[stage, f"{seconds:.2f}"] for stage, seconds in sorted(self.times.items(), key=lambda pair: -pair[1])]
        return ["Seconds by stage, summed over its threads. Stages overlap.", aligned(rows)]


def _grouped(values: dict[str, str]) -> str:
    """The commonest value, then the exceptions."""
    ranked = [value for value, _ in Counter(values.values()).most_common()]
    others = [f"{value} for {', '.join(name for name in values if values[name] == value)}" for value in ranked[1:]]
    return "; ".join([*ranked[:1], *others])


def _counted(names: list[str], noun: str) -> str:
    return f"{count(len(names), noun)}: {some(names)}" if names else ""
