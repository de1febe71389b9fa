"""What each word says of people or of the home, from protected_traits.toml and from CLDR's names."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from babel import Locale
from babel.core import get_global

_UNSEEN = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_NO_ESCAPE = r"(?!(?<=\\)[nrt])"  # exports often spell a line break with a backslash
WORD = re.compile(rf"\[price\]|{_NO_ESCAPE}[^\W\d_]+(?:[{_UNSEEN}]+[^\W\d_]+)*|\d+\+?")
_REMEMBERED_WORDS = 1 << 16
_LONGEST_PHRASE = 5  # words
_SHORTEST_PART = 4  # letters, of a compound's part or of a name from CLDR. Shorter ones are often other words
_LONGEST_COMPOUND = 40


class Trait(IntEnum):
    """How readily a word is taken to name a group. The data file describes each."""

    NONE = 0
    BESIDE_PEOPLE = 1
    COLOUR = 2
    UNLESS_THING = 3
    GROUP = 4


class Cue(IntEnum):
    """What a word shows of the words near it."""

    NONE = 0
    LINK = 1
    THING = 2
    PEOPLE = 3


class Sense(NamedTuple):
    trait: Trait = Trait.NONE
    cue: Cue = Cue.NONE
    precedes_noun: bool = True


_PLAIN = Sense()
_LISTS = {
    "ordinary": _PLAIN,
    "links": Sense(cue=Cue.LINK),
    "things": Sense(cue=Cue.THING),
    "people": Sense(cue=Cue.PEOPLE),
    "beside_people": Sense(Trait.BESIDE_PEOPLE),
    "colours": Sense(Trait.COLOUR),
    "unless_thing": Sense(Trait.UNLESS_THING),
    "household": Sense(Trait.UNLESS_THING, Cue.PEOPLE),
    "groups": Sense(Trait.GROUP),
}
_UNINFLECTED = ("ordinary", "links")


@lru_cache(maxsize=_REMEMBERED_WORDS)
def folded(word: str) -> str:
    """Without case, accents or unseen characters."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each) and each not in _UNSEEN)


def _key(phrase: str) -> str:
    return " ".join(map(folded, WORD.findall(phrase)))


class Lexicon:
    """All the languages at once, as a text may mix them.

    Where they disagree, a listed word beats an inflected one, which beats CLDR's. Then the earlier language wins.
    """

    def __init__(self, languages: Mapping[str, Mapping[str, Any]]) -> None:
        self._senses: dict[str, Sense] = {}
        self._heads: dict[str, Cue] = {}
        """What a compound word may end in."""
        for source in (_listed, _inflected, _from_cldr):
            for code, language in languages.items():
                for key, sense in source(code, language):
                    self._add(key, sense, language)
        phrases = {tuple(key.split()): sense for key, sense in self._senses.items() if " " in key}
        self._pairs = {words[:2] for words in phrases}
        self.trait_pairs = {words[:2] for words, sense in phrases.items() if sense.trait}
        """The first two words of each phrase that may name a group."""
        self.sense = lru_cache(maxsize=_REMEMBERED_WORDS)(self._sense)

    def _add(self, key: str, sense: Sense, language: Mapping[str, Any]) -> None:
        if key not in self._senses:
            self._senses[key] = sense._replace(precedes_noun=language["adjective_first"])
        if language["compounds"] and sense.cue in (Cue.THING, Cue.PEOPLE):
            self._heads.setdefault(key, sense.cue)

    def longest(self, words: list[str], at: int, stop: int) -> tuple[Sense, int]:
        """The sense of the longest phrase that starts here, or else of the one word, and its number of words."""
        if tuple(words[at : at + 2]) in self._pairs:
            for length in range(min(_LONGEST_PHRASE, stop - at), 1, -1):
                if sense := self._senses.get(" ".join(words[at : at + length])):
                    return sense, length
        return self.sense(words[at]), 1

    def _sense(self, word: str) -> Sense:
        """A compound is what its last part is: "Kinderzimmer" a thing, and "Türkenviertel" a group's place."""
        if word in self._senses or len(word) > _LONGEST_COMPOUND:
            return self._senses.get(word, _PLAIN)
        for split in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
            if cue := self._heads.get(word[split:]):
                names_group = cue == Cue.PEOPLE and self._senses.get(word[:split], _PLAIN).trait >= Trait.COLOUR
                return Sense(Trait.GROUP) if names_group else Sense(cue=cue)
        return _PLAIN


def _entries(language: Mapping[str, Any], name: str) -> list[str]:
    return [_key(entry) for entry in language[name].split()]


def _listed(code: str, language: Mapping[str, Any]) -> Iterator[tuple[str, Sense]]:
    for name, sense in _LISTS.items():
        for key in _entries(language, name):
            yield key, sense


def _inflected(code: str, language: Mapping[str, Any]) -> Iterator[tuple[str, Sense]]:
    for name, sense in _LISTS.items():
        if name not in _UNINFLECTED:
            for key in _entries(language, name):
                yield from ((form, sense) for form in _forms(key, language["endings"]))


def _forms(key: str, endings: Mapping[str, str]) -> list[str]:
    """The word, with its plural and other forms by the longest ending that it has."""
    ending = max(filter(key.endswith, endings), key=len)
    return [key, *(key.removesuffix(ending) + other for other in endings[ending].split())]


def _from_cldr(code: str, language: Mapping[str, Any]) -> Iterator[tuple[str, Sense]]:
    """CLDR has no names of peoples. Most languages share theirs, and most others are made from a country's."""
    locale = Locale(code)
    countries = list(map(_key, locale.territories.values()))
    stems = [name[: max(_SHORTEST_PART, len(name.rstrip("aeiouy")))] for name in countries]
    peoples = [stem + ending for stem in stems for ending in language["nationality_endings"].split()]
    peoples += [_key(name) for tag, name in locale.languages.items() if tag in _state_languages()]
    for key in peoples:
        if len(key) > _SHORTEST_PART:
            yield from ((form, _LISTS["unless_thing"]) for form in _forms(key, language["endings"]))
    for key in [*countries, *map(_key, locale.languages.values())]:
        if len(key) >= _SHORTEST_PART:
            yield key, _LISTS["beside_people"]


@cache
def _state_languages() -> set[str]:
    spoken = get_global("territory_languages").values()
    return {tag.partition("_")[0] for tags in spoken for tag, facts in tags.items() if facts["official_status"]}


@cache
def lexicon() -> Lexicon:
    return Lexicon(tomllib.loads(Path(__file__).with_name("protected_traits.toml").read_text(encoding="utf-8")))
