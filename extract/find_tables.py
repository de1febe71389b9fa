"""Which listings tables a run reads: those given, those remembered, and the one beside the photos."""

import os
from collections.abc import Sequence
from pathlib import Path

from shared.console import Say
from shared.errors import InputError, some
from shared.store import Sources, beside_store, relative_to_store
from shared.table_files import TABLE_SUFFIXES, format_suffix, is_test_table, table_name

_OUTPUTS = {"predictions", "submission", "sample_submission", "oof", "predictions-comps", "predictions-reasons"}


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
        again = {relative_to_store(path, store) for path in given}
        return [path for path in remembered if relative_to_store(path, store) not in again] + list(dict.fromkeys(given))
    known = {path.resolve() for path in remembered}
    for folder in folders or [Path()]:
        candidates = _tables_in(folder) or _tables_in(folder.parent if folder.name not in ("", "..") else folder / "..")
        new = [path for path in candidates if path.resolve() not in known]
        split = sorted((path for path in candidates if table_name(path) in ("train", "test")), key=is_test_table)
        if [table_name(path) for path in split] == ["train", "test"]:
            candidates = split
        elif len(candidates) > 1 and remembered:
            if new:
                say(f"Not read: {some(new)}. Add a table to the store with --listings.")
            continue
        elif len(candidates) > 1:
            raise InputError(f"The listings table could be any of {some(candidates, 10)}. Choose with --listings.")
        remembered += [path for path in candidates if path in new]
        known |= {path.resolve() for path in candidates}
    return remembered


def _tables_in(folder: Path) -> list[Path]:
    endings = (*TABLE_SUFFIXES, ".gz")
    return sorted(
        folder / name
        for name in os.listdir(folder)  # noqa: PTH208 (a Path for each of a million photos is slow)
        if name.lower().endswith(endings)
        and format_suffix(Path(name)) in TABLE_SUFFIXES
        and not name.startswith((".", "~$"))
        and table_name(Path(name)) not in _OUTPUTS
    )
