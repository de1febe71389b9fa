"""The one error that users are meant to read, and the phrases that go into it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Option:
    """A setting that a remedy points to, by its name in the Python API."""

    name: str
    value: str = ""

    def as_flag(self) -> str:
        return f"--{self.name.replace('_', '-')} {self.value}".rstrip()


class InputError(Exception):
    """Bad input or usage. The `problem` names the file and the cause, and the remedy the way out.

    A remedy is given as words and `Option`s, so that a command can word it with flags and a service with fields.
    """

    def __init__(self, problem: str, *remedy: str | Option, column: str | None = None) -> None:
        super().__init__(problem, *remedy)
        self.problem = problem
        self.column = column
        self._remedy = remedy

    def remedy(self, wording: Callable[[Option], str] = Option.as_flag) -> str:
        return "".join(part if isinstance(part, str) else wording(part) for part in self._remedy)

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy()}".rstrip()


def closest(name: str, options: Iterable[str]) -> str:
    """' Closest: "x".' for the option most like `name`, or nothing when none is alike."""
    by_lower = {option.lower(): option for option in options}
    alike = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.5)
    return f' Closest: "{by_lower[alike[0]]}".' if alike else ""


def some(items: Iterable[object], most: int = 5) -> str:
    """'a, b, c and 7 more'."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def quoted(names: Iterable[object], most: int = 8) -> str:
    return some((f'"{name}"' for name in names), most)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_line(error: BaseException) -> str:
    """A library's complaint, short enough to quote."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")
