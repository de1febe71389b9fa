"""What a run did, as numbers and as the lines that the command prints."""

from dataclasses import dataclass, field
from pathlib import Path

from shared.errors import count, some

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
        rate = f" ({self.done / self.seconds:,.1f} a second)" if self.done else ""
        return f"{self.done:,} done{rate}, {self.reused:,} reused, {self.skipped:,} skipped; {', '.join(self.encoders)}"


@dataclass(frozen=True)
class Summary:
    store: Path
    device: str | None
    """None when no model had to run."""
    precisions: dict[str, str]
    photos: Tally | None
    texts: Tally | None
    skipped: dict[str, str]
    photos_without_listing: list[str]
    listings_without_photo: list[str]
    departed: int
    pruned: bool
    unavailable: dict[str, str] = field(default_factory=dict)

    def lines(self) -> list[str]:
        distinct = set(self.precisions.values())
        each = ", ".join(f"{precision} for {name}" for name, precision in self.precisions.items())
        departed = f"{count(self.departed, 'photo')} no longer in the folder"
        facts = {
            "device": self.device or "none needed: there was nothing new to embed",
            "precision": distinct.pop() if len(distinct) == 1 else each,
            "photos": self.photos,
            "texts": self.texts,
            "missing": self.unavailable and f"{', '.join(self.unavailable)}, for want of weights",
            "no listing": _counted(self.photos_without_listing, "photo"),
            "no photo": _counted(self.listings_without_photo, "listing"),
            "removed" if self.pruned else "kept": self.departed
            and departed + ("" if self.pruned else "; --prune removes them"),
        }
        lines = [
            f"Store {self.store} is up to date.",
            *(f"  {name:<12}{fact}" for name, fact in facts.items() if fact),
        ]
        lines += [f"  {'skipped':<12}{path}: {reason}" for path, reason in list(self.skipped.items())[:_LISTED_SKIPS]]
        if len(self.skipped) > _LISTED_SKIPS:
            lines.append(f"  {'':<12}and {len(self.skipped) - _LISTED_SKIPS:,} more, all in the store's /skipped")
        return lines


def _counted(names: list[str], noun: str) -> str:
    return f"{count(len(names), noun)}: {some(names)}" if names else ""
