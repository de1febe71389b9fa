"""Small facts kept between runs in the user's cache folder. Losing them costs only time."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from shared.atomic import replacing


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "homeworth"
    return Path(os.environ.get("HOMEWORTH_CACHE") or default)


def _path(key: str) -> Path:
    return cache_folder() / hashlib.sha256(os.fsencode(key)).hexdigest()[:32]


def recall(key: str, *, within_s: float | None = None) -> str | None:
    """With `within_s`, only a fact that was remembered that recently."""
    with suppress(OSError):
        if within_s is None or time.time() - _path(key).stat().st_mtime < within_s:
            return _path(key).read_text(encoding="utf-8")
    return None


def remember(key: str, fact: str) -> None:
    with suppress(OSError):
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        with replacing(_path(key)) as draft:
            draft.write_text(fact, encoding="utf-8")
