"""Takes out of a text what it says of people's race, origin, religion, sex, disability or family.

The words around a mention go with it, and nothing stands in their place, so that a model can learn neither which
group was named nor that one was.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from shared.store.trait_words import WORD, Cue, Sense, Trait, folded, lexicon

# In terms, on either side of a trait's word.
_NOUN_REACH = 3  # "white shaker style cabinets"
_CLAUSE_REACH = 8
_CUT_REACH = 10
_CLAUSE_END = re.compile(r"[.,;:!?¡¿()|•·*—–]| -|- |\\n")
_SENTENCE_END = re.compile(r"[.!?]")


@dataclass(frozen=True)
class _Term:
    """A word or a listed phrase, and where it stands in the text."""

    sense: Sense
    start: int
    end: int


def without_protected_traits(text: str) -> str:
    words = list(map(folded, WORD.findall(text)))
    known = lexicon()
    if known.trait_pairs.isdisjoint(pairwise(words)) and not any(known.sense(word).trait for word in words):
        return text
    cuts: list[tuple[int, int]] = []
    for clause in _clauses(text, words):
        cuts += [_cut(clause, name) for name in _names(clause) if _is_mention(clause, name)]
    return _without(text, cuts) if cuts else text


def _clauses(text: str, words: list[str]) -> Iterator[list[_Term]]:
    spans = [found.span() for found in WORD.finditer(text)]
    breaks = [at + 1 for at, (left, right) in enumerate(pairwise(spans)) if _CLAUSE_END.search(text, left[1], right[0])]
    for at, stop in pairwise([0, *breaks, len(words)]):
        clause = []
        while at < stop:
            sense, length = lexicon().longest(words, at, stop)
            clause.append(_Term(sense, spans[at][0], spans[at + length - 1][1]))
            at += length
        yield clause


def _names(clause: list[_Term]) -> Iterator[range]:
    """Each run of terms that may name a group, such as "African American", which counts as one name."""
    first = 0
    for at, term in enumerate(clause):
        if not term.sense.trait:
            first = at + 1
        elif at + 1 == len(clause) or not clause[at + 1].sense.trait:
            yield range(first, at + 1)


def _around(clause: list[_Term], name: range, reach: int) -> tuple[list[_Term], list[_Term]]:
    """The terms before a name and those after it, each with the nearest first."""
    return clause[max(0, name.start - reach) : name.start][::-1], clause[name.stop : name.stop + reach]


def _is_mention(clause: list[_Term], name: range) -> bool:
    """Whether a name is said of people. Where nothing shows what it describes, most are taken to be."""
    senses = [clause[at].sense for at in name]
    trait = max(sense.trait for sense in senses)
    names_household = len(senses) > 1 and any(sense.cue == Cue.PEOPLE for sense in senses)  # "white family home"
    if trait == Trait.GROUP or names_household:
        return True
    before, after = _around(clause, name, _CLAUSE_REACH)
    noun_side = after if senses[-1].precedes_noun else before
    noun = _first_cue(noun_side[:_NOUN_REACH])
    if noun in (Cue.THING, Cue.PEOPLE):
        return noun == Cue.PEOPLE
    cues = {term.sense.cue for term in before + after}
    if Cue.PEOPLE in cues or trait == Trait.BESIDE_PEOPLE:
        return Cue.PEOPLE in cues
    has_noun = noun_side and noun_side[0].sense.cue != Cue.LINK
    if trait == Trait.COLOUR and not has_noun:  # "the cabinets are white"
        return Cue.THING not in cues
    return Cue.THING not in (_first_cue(before[:1]), _first_cue(after[:1]))


def _first_cue(terms: list[_Term]) -> Cue | None:
    return next((term.sense.cue for term in terms if term.sense.cue), None)


def _cut(clause: list[_Term], name: range) -> tuple[int, int]:
    """Where a mention starts and ends in the text."""
    before, after = (_taken(side) for side in _around(clause, name, _CUT_REACH + 1))
    if name.stop + len(after) < len(clause):
        while after and after[-1].sense.cue == Cue.LINK:  # they lead into what stays: "with a private bath"
            after.pop()
    return clause[name.start - len(before)].start, clause[name.stop - 1 + len(after)].end


def _taken(side: list[_Term]) -> list[_Term]:
    """What goes with a mention on one side: the rest of its clause, unless that is long or speaks of the home.

    Then it is up to the last linking word or word for people, which leaves "white kitchen" whole.
    """
    taken = 0
    for passed, term in enumerate(side):
        if term.sense.cue == Cue.THING or passed == _CUT_REACH:
            return side[:taken]
        if term.sense.cue:
            taken = passed + 1
    return side


def _without(text: str, cuts: list[tuple[int, int]]) -> str:
    """Of the punctuation on the two sides of a cut, the stronger stays."""
    kept = ""
    gap = ""
    at = 0
    for start, end in [*sorted(cuts), (len(text), len(text))]:
        piece = text[at:start]
        found = list(WORD.finditer(piece))
        opening = found[0].start() if found else len(piece)
        gap = _stronger(gap, piece[:opening])
        if found:
            closing = found[-1].end()
            kept += (gap if kept or not at else "") + piece[opening:closing]
            gap = piece[closing:]
        at = max(at, end)
    return (kept + gap).rstrip(" ,;:(¡¿|-–—") if kept else ""


def _stronger(first: str, second: str) -> str:
    if "(" in first and ")" in second:
        first = first.replace("(", "")
        second = second.replace(")", "")
    return max(first, second, key=_strength)


def _strength(gap: str) -> tuple[bool, bool, bool]:
    return bool(_SENTENCE_END.search(gap)), bool(_CLAUSE_END.search(gap)), bool(gap)
