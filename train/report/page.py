"""Renders a page that needs no other file. Everything put into it is escaped."""

import base64
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from shared.errors import InputError
from shared.photos import UnreadablePhoto, decode, read_photo
from shared.store.reader import beside_store, open_store

_THUMBNAIL = (420, 315)


def amount(value: float, beside: float | None = None) -> str:
    """A value with as many digits as its size deserves, or the size of the one that it stands `beside`."""
    size = abs(beside or value)
    if value != value:
        return ""
    if size >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if size >= 10 else f"{value:.3g}"


def data_uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def render(template: str, **content: Any) -> str:
    pages = Environment(
        loader=PackageLoader("train.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters |= {"amount": amount, "percent": lambda share, digits=1: f"{share:.{digits}%}"}
    return pages.get_template(template).render(content)


def thumbnails(store: Path | None, wanted: dict[str, int]) -> dict[str, list[str]]:
    return {key: list(map(thumbnail, photos.values())) for key, photos in stored_photos(store, wanted).items()}


def stored_photos(store: Path | None, wanted: dict[str, int]) -> dict[str, dict[str, Any]]:
    """Up to so many photos of each listing, by path. Those that are no longer where the store saw them are left out."""
    found: dict[str, dict[str, Any]] = {key: {} for key in wanted}
    if store is None:
        return found
    with suppress(InputError), open_store(store) as opened:
        photos = opened.rows["photos"][opened.rows["photos"].listing_id.isin(wanted.keys() - {""})]
        outside_first = photos.sort_values(
            "path", key=lambda paths: ~paths.str.contains("(?i)front|exterior|main"), kind="stable"
        )
        for key, path in zip(outside_first.listing_id, outside_first.path, strict=True):
            if len(found[key]) < wanted[key] and (image := stored_photo(store, path)):
                found[key][path] = image
    return found


def stored_photo(store: Path | None, path: str) -> Any:
    """By its path as the store has it. None unless it is still there."""
    try:
        return decode(read_photo(beside_store(path, store)), _THUMBNAIL[1] // 2) if store else None
    except UnreadablePhoto:
        return None


def thumbnail(image: Any) -> str:
    image.thumbnail(_THUMBNAIL)
    image.save(stream := io.BytesIO(), "JPEG", quality=80)
    return data_uri(stream.getvalue(), "jpeg")
