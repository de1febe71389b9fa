"""The photos in a folder, and the listing that each belongs to."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from shared.photos import is_photo_file

PHOTO_SUFFIXES = "jpg|jpeg|jfif|png|webp|avif|heic|heif|tif|tiff|bmp|gif|mpo"
_PHOTO_NAME = re.compile(rf"\.(?:{PHOTO_SUFFIXES})$", re.IGNORECASE)
_SIDECAR_NAME = re.compile(r"\.(?:json|txt|xml|xmp|csv|db|ini|h5|npy)$", re.IGNORECASE)
_NAMES_IN_CELL = re.compile(rf"""[^\s,;|\['"][^,;|"]*?\.(?:{PHOTO_SUFFIXES})\b""", re.IGNORECASE)
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}
_AFTER_ID = re.compile(r"[_\- (]|\.(?!\d)")
_YEAR = re.compile(r"19[89]\d|20[0-4]\d")
_MOST_YEARS = 40  # among more numbered folders than this, 2024/ is a listing like the others
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class PhotoFile:
    name: str
    """Its path below the photo folder, with forward slashes."""
    size: int
    mtime_ns: int
    problem: str = ""


def scan(folder: Path) -> list[PhotoFile]:
    return sorted(_scan(str(folder), "", frozenset()), key=lambda photo: photo.name)


def _scan(folder: str, prefix: str, above: frozenset[str]) -> Iterator[PhotoFile]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a parent
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if re.match(r"\.(?!\.)", entry.name) or entry.name in _SYSTEM_FOLDERS:
                continue
            name = prefix + entry.name
            printable = name.encode(errors="backslashreplace").decode()
            try:
                if entry.is_dir():
                    yield from _scan(entry.path, f"{name}/", above | {real})
                elif _PHOTO_NAME.search(name) or (
                    entry.is_file() and not _SIDECAR_NAME.search(name) and is_photo_file(entry.path)
                ):
                    status = entry.stat()
                    problem = ""
                    if printable != name:
                        problem = "its name is not valid Unicode; rename it"
                    elif not entry.is_file():
                        problem = "not a regular file"
                    yield PhotoFile(printable, status.st_size, status.st_mtime_ns, problem)
            except OSError as error:
                yield PhotoFile(printable, -1, -1, error.strerror or "could not be opened")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _stem(name: str) -> str:
    return _PHOTO_NAME.sub("", name.rpartition("/")[2])


def apparent_ids(names: Sequence[str]) -> dict[str, str]:
    """The id that each photo's name suggests when no table says which ids exist."""
    depths = _listing_depths(names, str.isdigit)
    ids = {}
    for name in names:
        folder = name.rpartition("/")[0]
        parts = folder.split("/")
        if parts[-1].isdigit():
            ids[name] = parts[depths[folder]]
        else:
            ids[name] = parts[-1] or _id_in_file_name(name)
    return ids


def _id_in_file_name(name: str) -> str:
    stem = _stem(name)
    if uuid := _UUID.match(stem):
        return uuid[0]
    if "_" in stem:
        return stem.partition("_")[0]
    return stem.rpartition("-")[0] or stem


def _listing_depths(names: Sequence[str], is_id: Callable[[str], object]) -> dict[str, int]:
    """For each folder with an id in its path, which part of the path names the listing, from 0.

    It is the innermost id, unless that only numbers a floor or a room of the folder around it, as in 7/1/.
    """
    paths = {folder: folder.split("/") for folder in {name.rpartition("/")[0] for name in names} if folder}
    levels: dict[int, Counter[str]] = defaultdict(Counter)  # at each depth, how many folders have each id or number
    for path in {tuple(parts[: at + 1]) for parts in paths.values() for at in range(len(parts))}:
        if is_id(path[-1]) or path[-1].isdigit():
            levels[len(path) - 1][path[-1]] += 1
    rooms = {at for at, level in levels.items() if level.total() >= 2 * len(level) or max(map(len, level)) == 1}

    def holds_rooms(parts: list[str], outer: int, inner: int) -> bool:
        name = parts[outer]
        year = _YEAR.fullmatch(name) and not (is_id(name) and len(levels[outer]) > _MOST_YEARS)
        if year or name not in levels[outer]:
            return False
        return len(parts[inner]) <= 2 and (inner in rooms or len(levels[outer]) >= len(levels[inner]))

    depths: dict[str, int] = {}
    for folder, parts in paths.items():
        if named := [at for at, part in enumerate(parts) if is_id(part)]:
            depths[folder] = named[-1]
            for outer in reversed(range(named[-1])):
                if holds_rooms(parts, outer, depths[folder]):
                    depths[folder] = outer
    return depths


def match_by_name(names: Sequence[str], ids: Iterable[str]) -> dict[str, str]:
    """Each photo's listing: the folder named as an id, else the longest id that starts its name."""
    exact = set(ids) - {""}
    folded = {_folded(id_): id_ for id_ in sorted(exact)}

    def listing(text: str) -> str | None:
        return text if text in exact else folded.get(_folded(text))

    depths = _listing_depths(names, listing)
    owners = {folder: listing(folder.split("/")[depth]) for folder, depth in depths.items()}
    parents_of_listings = {"/".join(folder.split("/")[:depth]) for folder, depth in depths.items()}

    matches = {}
    for name in names:
        folder = name.rpartition("/")[0]
        owner = owners.get(folder)
        # Beside 12/ and 13/, the photo 99/1.jpg is of listing 99, whether or not a table has it yet.
        beside_listings = folder and folder.rpartition("/")[0] in parents_of_listings
        if folder not in owners and not beside_listings:
            stem = _stem(name)
            ends = [len(stem), *reversed([found.start() for found in _AFTER_ID.finditer(stem)])]
            owner = next(filter(None, (listing(stem[:end]) for end in ends)), None)
        if owner is not None:
            matches[name] = owner
    return matches


def match_by_cells(names: Sequence[str], cells: Iterable[tuple[str, str]]) -> Mapping[str, list[str]]:
    """Each photo's listings, from (listing, cell) pairs whose cells hold one or more file names or paths."""
    by_file_name = defaultdict(list)
    for name in names:
        by_file_name[_folded(name.rpartition("/")[2])].append(name)
    by_path = {_folded(name): name for name in names}
    matches: dict[str, list[str]] = defaultdict(list)
    for listing, cell in cells:
        for written in _NAMES_IN_CELL.findall(cell):
            parts = _folded(written).replace("\\", "/").split("/")
            found = next(filter(None, (by_path.get("/".join(parts[at:])) for at in range(len(parts)))), None)
            if found is None and len(parts) == 1 and len(by_file_name.get(parts[0], ())) == 1:
                found = by_file_name[parts[0]][0]
            if found and listing and listing not in matches[found]:
                matches[found].append(listing)
    return matches
