"""Which listings tables a run reads: those given, those remembered, or else the one beside the photos."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shared.cli.output import Say
from shared.errors import InputError, Option, some
from shared.store.reader import Sources, beside_store, relative_to_store
from shared.tables.files import TABLE_SUFFIXES, first_rows, format_suffix, is_test_table, table_name
from shared.tables.own_outputs import own_output

_LARGEST_PEEK_BYTES = 1 << 20  # a larger table is not opened on every run merely to word a hint


def find_tables(given: Sequence[Path], folders: Sequence[Path], sources: Sources, store: Path, say: Say) -> list[Path]:
    """The tables to read, oldest first, since the later of two that overlap wins."""
    remembered = []
    for relative in sources.tables:
        path = beside_store(relative, store)
        if path.is_file():
            remembered.append(path)
        else:
            say(f"{path}, which the store remembers, is gone. --prune forgets it.")
    if given:
        named = {relative_to_store(path, store): path for path in given}
        return [path for path in remembered if relative_to_store(path, store) not in named] + list(named.values())
    if sources.tables:
        _say_unread(folders, remembered, say)
        return remembered
    found = [path for folder in folders or [Path()] for path in _table_of(folder)]
    return list({path.resolve(): path for path in found}.values())


def _table_of(folder: Path) -> list[Path]:
    """The only table inside or beside a folder, or train with test."""
    for nearby in _folders_near(folder):
        candidates = [path for path in _tables_in(nearby) if not _is_output(path)]
        split = sorted((path for path in candidates if table_name(path) in ("train", "test")), key=is_test_table)
        if [table_name(path) for path in split] == ["train", "test"]:
            return split
        if len(candidates) > 1:
            raise InputError(
                f"The listings table could be any of {some(candidates, 10)}.", "Choose with ", Option("listings"), "."
            )
        if candidates:
            return candidates
    return []


def _say_unread(folders: Sequence[Path], remembered: Sequence[Path], say: Say) -> None:
    known = {path.resolve() for path in remembered}
    searched = [nearby for folder in folders or [Path()] for nearby in _folders_near(folder)]
    near = {path.resolve(): path for nearby in searched for path in _tables_in(nearby)}
    others = [path for real, path in near.items() if real not in known]
    if unread := [path for path in others if path.stat().st_size > _LARGEST_PEEK_BYTES or not _is_output(path)]:
        say(f"Not read: {some(unread)}. Add a table with --listings to value it, or with --sales to learn from it.")


def _folders_near(folder: Path) -> list[Path]:
    """A photo folder and its parent, or just the working folder."""
    if folder == Path():
        return [folder]
    return [folder, folder / ".." if folder.name == ".." else folder.parent]


def _tables_in(folder: Path) -> list[Path]:
    endings = (*TABLE_SUFFIXES, ".gz")
    return sorted(
        folder / name
        for name in os.listdir(folder)  # noqa: PTH208 (a Path for each of a million photos is slow)
        if name.lower().endswith(endings)
        and format_suffix(Path(name)) in TABLE_SUFFIXES
        and not name.startswith((".", "~$"))
        and table_name(Path(name)) not in ("submission", "sample_submission")  # their columns do not tell
        and (folder / name).is_file()
    )


def _is_output(path: Path) -> bool:
    with suppress(InputError):  # a damaged table is reported when it is read
        return any(map(own_output, first_rows(path)))
    return False
