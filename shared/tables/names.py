"""What a name hints at. The words are in names.toml, under the kinds that these functions take."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

_LONGEST_NAME = 200
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
_SIGNS = str.maketrans({"/": " per ", "#": " no ", "%": " pct "} | dict.fromkeys("$€£¥₹", " usd "))


@cache
def name_data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@lru_cache(maxsize=10_000)
def folded(name: str) -> str:
    """Lower-case words without accents: `PreçoTotal` gives "preco total"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:_LONGEST_NAME].translate(_SIGNS))
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced)))
    return " ".join(
        "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in bare.casefold()).split()
    )


def hints_at(name: str, *kinds: str) -> bool:
    """Whether it has a word of one of these kinds."""
    return bool(_any_word(kinds).search(folded(name)))


def begins_with(name: str, *kinds: str) -> bool:
    return bool(_any_word(kinds).match(folded(name)))


def ends_with(name: str, *kinds: str) -> bool:
    return any(found.end() == len(folded(name)) for found in _any_word(kinds).finditer(folded(name)))


def says_only(name: str, *kinds: str) -> bool:
    """Whether it is made of such words and no others, apart from a remark in brackets."""
    return bool(_only_words(kinds).fullmatch(folded(re.sub(r"(?<=.)[(\[].*", "", name)).replace(" ", "")))


def is_unspaced(word: str) -> bool:
    """Whether it is in a script that puts no spaces between words."""
    return bool(_UNSPACED.search(word))


def _entries(kinds: tuple[str, ...]) -> list[str]:
    return [entry.strip() for kind in kinds for entry in name_data()[kind].split(",")]


@cache
def _any_word(kinds: tuple[str, ...]) -> re.Pattern[str]:
    patterns = []
    for entry in _entries(kinds):
        anywhere = is_unspaced(entry)
        before = "" if anywhere or entry.startswith("*") else r"(?<![^\W\d])"
        after = "" if anywhere or entry.endswith("*") else r"(?![^\W\d])"
        patterns.append(before + folded(entry).replace(" ", " ?") + after)
    return re.compile("|".join(patterns))


@cache
def _only_words(kinds: tuple[str, ...]) -> re.Pattern[str]:
    words = {folded(entry).replace(" ", "") for entry in _entries(kinds)}
    return re.compile(f"(?:{'|'.join(sorted(words))}){{1,5}}")
