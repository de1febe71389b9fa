"""The options that several commands take."""

import argparse
from pathlib import Path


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
        help="id, home, target, date, year, month, quarter, latitude, longitude, place, text, photos, category, number "
        "or ignore",
    )


def asked_roles(options: argparse.Namespace) -> dict[str, str]:
    shortcuts = {getattr(options, role, None): role for role in ("id", "target")}
    return dict(options.role) | {column: role for column, role in shortcuts.items() if column}


def _role_pair(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f'"{text}" is not COLUMN=ROLE, as in zipcode=category')
    return column, role.strip().lower()
