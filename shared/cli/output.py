"""What commands print, the options they have in common, and how they end."""

import argparse
import io
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from shared.errors import InputError, first_line

Say = Callable[[str], None]
DEFAULT_STORE = Path("embeddings.h5")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """Print a line. File and column names are users' text, so they never reach the terminal as controls."""
    print(_CONTROL.sub(" ", message), flush=True)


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
    return "\n".join(
        "  ".join([f"  {row[0]:<{widths[0]}}", *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def add_listings_option(parser: argparse.ArgumentParser, purpose: str, *, required: bool = False) -> None:
    parser.add_argument(
        "--listings", nargs="+", action="extend", type=Path, metavar="FILE", required=required, help=purpose
    )


def add_ray_option(parser: argparse.ArgumentParser, work: str) -> None:
    purpose = f"spread {work} over this machine, or over the Ray cluster at HOST:PORT"
    parser.add_argument("--ray", nargs="?", const=True, default=False, metavar="ADDRESS", help=purpose)


def add_spelling_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--decimal", choices=["point", "comma"], help="settles a number such as 1.234")
    parser.add_argument("--date-order", choices=["day-first", "month-first"], help="settles a date such as 01/02/2024")


def add_role_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--id", metavar="COLUMN", help="the column that names a listing (default: inferred)")
    parser.add_argument(
        "--role",
        nargs="+",
        action="extend",
        type=_role_pair,
        default=[],
        metavar="COLUMN=ROLE",
        help="id, home, target, text, photos, date, latitude, longitude, category, number or ignore",
    )


def asked_roles(options: argparse.Namespace) -> dict[str, str]:
    shortcuts = {getattr(options, role, None): role for role in ("id", "target")}
    return dict(options.role) | {column: role for column, role in shortcuts.items() if column}


def _role_pair(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f'"{text}" is not COLUMN=ROLE, as in zipcode=category')
    return column, role.strip().lower()


def run_command(work: Callable[[], object]) -> int:
    """Run a command's work and give its exit status: 0 done, 2 bad input, 1 anything else."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A container is stopped with SIGTERM; it should save its work as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        work()
    except (InputError, OSError) as error:
        print(f"error: {_CONTROL.sub(' ', str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "can't start new thread" not in str(error):
            raise
        print(
            f"error: out of memory or threads ({first_line(error)}). Raise the limit, or set OMP_NUM_THREADS=1.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print("Stopped. Nothing was left half-written; the same command can be run again.", file=sys.stderr)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0
