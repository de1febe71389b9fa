"""The months' names in every language, from Babel's CLDR data."""

import re
from collections import Counter
from functools import cache

from shared.tables.names import folded

_SHORTEST = 3


def date_words(text: str) -> str:
    """A cell or a month's name, without the dots inside an abbreviation."""
    return folded(re.sub(r"(?<=[^\x00-\x7f])\.(?=[^\x00-\x7f])", "", text).replace("/", " "))


def month_numbers(words: Counter[str], enough: float) -> dict[str, int]:
    """The month that each word names, in the language that reads most of them. English serves if it reads `enough`."""
    from babel.localedata import locale_identifiers

    def read(language: str) -> int:
        return sum(words[word] for word in words.keys() & _months(language).keys())

    if read("en") >= enough:
        return _months("en")
    counts = {language: read(language) for language in sorted(locale_identifiers()) if "_" not in language}
    most = max(counts.values())
    best = [language for language, count in counts.items() if count == most]
    votes = Counter((word, _months(each)[word]) for each in best for word in words.keys() & _months(each).keys())
    return _months("en") | dict(pair for pair, _ in reversed(votes.most_common()))


@cache
def _months(language: str) -> dict[str, int]:
    """Each name, and each way to cut it short that fits no other month."""
    from babel import Locale

    forms = Locale(language).months
    names = {
        (max(date_words(name).split(), key=len, default=""), month)
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in forms[context][width].items()
    }
    cut = {
        (name[:end], month) for name, month in names for end in range(_SHORTEST - (not name.isascii()), len(name) + 1)
    }
    meanings = Counter(word for word, _ in cut)
    return {word: month for word, month in cut if meanings[word] == 1 and not re.search(r"\d", word)}
