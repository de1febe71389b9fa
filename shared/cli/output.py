"""What commands print."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

Say = Callable[[str], None]
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(message: str) -> str:
    """File and column names are users' text, so they never reach the terminal as controls."""
    return _CONTROL.sub(" ", message)


def say(message: str) -> None:
    print(printable(message), flush=True)


def silent(message: str) -> None:
    """The `Say` of callers that want no output."""


def progress(label: str, total: int, unit: str, *, shown: bool) -> Any:
    """A bar with rate and time left. In a log file it is redrawn only twice a minute."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(desc=label, total=total, unit=unit, mininterval=interval, smoothing=0.05, disable=not shown)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows as a table: the first column to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for label, *values in rows:
        cells = [label.ljust(widths[0]), *map(str.rjust, values, widths[1:])]
        lines.append(("  " + "  ".join(cells)).rstrip())
    return "\n".join(lines)
