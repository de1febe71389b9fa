"""What the words around a cell's numbers mean: scales, currencies and units, from our own list and then from CLDR."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from babel import core, localedata

WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u2e80-\ud7ff]")  # Thai to Korean, where any character may end a word
_TOKEN = re.compile(rf"{_UNSPACED.pattern}|[0-9a-zA-Z\u00c0-\u0dff\u10a0-\u1fff]+|[^\s.,\u200e\u200f]")
_LONGEST_WORD = 12  # tokens
_NEXT_SCALE = {1e6: 1e3, 1e8: 1e4, 1e9: 1e6}  # which "14억 2,000" and "11 tỷ 350" leave unsaid
_OTHER_WORDS_IN_NAMES = ("fr", "kr", "won", "tl")
STEM = 3  # letters that a word's singular and plural share


class Meaning(NamedTuple):
    kind: str
    """scale, currency, area, length, time, period, qualifier, remark, or unknown."""
    name: str = ""
    size: float = 1.0
    beside: tuple[str, ...] = ()
    """The other units that bare numbers in its column may be in."""


_UNKNOWN = Meaning("unknown")
_REMARK = Meaning("remark")
UNITS = {
    name: Meaning(kind, name, unit["size"], tuple(unit.get("beside", ())))
    for kind in ("area", "length", "time")
    for name, unit in WORDS[kind].items()
}
UNITS |= {
    f"/{name}": Meaning("period", f"/{name}", 1 / unit.size, tuple(f"/{other}" for other in unit.beside))
    for name, unit in UNITS.items()
    if unit.kind == "time"
}


@dataclass
class Form:
    """What the text around a cell's numbers says. The cell's amount is the sum of its numbers times `factors`."""

    factors: list[float] = field(default_factory=lambda: [1.0])
    unit: Meaning | None = None
    currency: str = ""
    scaled: bool = False
    doubts: dict[str, list[Meaning]] = field(default_factory=dict)
    """Words with several meanings, of which the first was taken."""
    word: str = ""
    """The first that is no scale, currency or unit, unless it is known to leave the size alone."""
    phrase: str | None = None
    """The stems of all such words; None if there is not even a remark."""
    shape: Literal["sum", "range", "short"] = "sum"
    """A short one leaves out the scale of its second number."""


def ratio(unit: Meaning, to: Meaning | None) -> float:
    return unit.size / to.size if to and unit.kind == to.kind else float("nan")


def units_named(header: str) -> list[Meaning]:
    return [meaning for _, meaning in _named(header) if meaning.name in UNITS]


def currencies_named(header: str) -> list[str]:
    """The codes that the first currency in a name may stand for, as in "Price (€)" and "price_usd"."""
    for word, meaning in _named(header):
        if meaning.kind == "currency" and not _is_letter(word) and word not in _OTHER_WORDS_IN_NAMES:
            return meaning.name.split()
    return []


def names_a_scale(header: str) -> bool:
    """As "Price ($000s)" and "总价(万元)" do."""
    return "000" in header or any(meaning.kind == "scale" for _, meaning in _named(header))


def _named(header: str) -> list[tuple[str, Meaning]]:
    """The word of our own list that starts at each token, with its first meaning."""
    tokens = _tokens(header)
    words = [_longest(tokens[at:], _own_words())[0] for at in range(len(tokens))]
    return [(word, _own_words().get(word, [_UNKNOWN])[0]) for word in words]


def label_meanings(labels: list[str]) -> list[Meaning]:
    """What each of a column's labels means. CLDR takes a second to load, so one must be known without it."""
    keys = [_key(label) for label in labels]
    words = [key for key in keys if not _is_letter(key)]
    if any(word in _own_words() or word.upper() in core.get_global("all_currencies") for word in words):
        return [_meanings(key)[0] for key in keys]
    return [_UNKNOWN] * len(keys)


def read_form(texts: tuple[str, ...], like_code: bool, settled: Mapping[str, str]) -> Form | None:
    """`texts` stand before, between and after the numbers. `settled` names the meanings of words in doubt.

    `like_code` says that the first number could be that of a label, such as "RM 4".
    """
    if texts == ("", ""):
        return Form()
    if re.match(r"\W*[.,]", texts[0]) or any(text.startswith((".", ",")) for text in texts[1:-1]):
        return None  # a code or a list
    head = _tokens(texts[0])
    tails = [_tokens(re.sub(r"^[.,/]-|^\+(?=.)", "", text)) for text in texts[1:]]  # as in "250.-" and "250+/mo"
    closes = tails[-1][-1:]
    negative = "-" in head or tails == [["-"]] or (head[:1] == ["("] and closes == [")"])
    head = [token for token in head if token not in "-+("]
    currency = ""
    while head:
        word, head = _first_word(head, foreign=len("".join(head)) <= 5)
        meaning = _meanings(word)[0]
        if meaning.kind == "currency":
            currency = meaning.name
            like_code &= _is_letter(word) or (word.isalpha() and word not in _own_words())
        elif meaning.kind != "qualifier":
            return None
    form, rest = _read_term(tails[0], currency, settled)
    if currency and like_code and not form.scaled:
        return None
    if len(tails) > 1 and _is_dash(rest):
        high, rest = _read_term(tails[1], form.currency, settled)
        form = _midpoint(form, high)
    while not rest and len(form.factors) < len(tails):
        term, rest = _read_term(tails[len(form.factors)], form.currency, settled)
        if not _add_smaller(form, term):
            return None
    form.factors[0] *= -1 if negative else 1
    return form if _note_words(form, rest, texts[len(form.factors) :]) else None


def _read_term(tokens: list[str], currency: str, settled: Mapping[str, str]) -> tuple[Form, list[str]]:
    """What the words after one number say, and the tokens from the first that says nothing."""
    form = Form(currency=currency)
    while tokens:
        word, after = _first_word(tokens)
        meanings = _meanings(word)
        if len(meanings) > 1:
            if currency or (after and _meanings(_first_word(after)[0])[0].kind == "currency"):
                meanings = [each for each in meanings if each.name not in UNITS] or meanings
            if word not in settled:
                form.doubts[word] = meanings
        meaning = next((each for each in meanings if each.name == settled.get(word)), meanings[0])
        if meaning.kind == "scale" and not form.unit:
            form.factors[0] *= meaning.size
            form.scaled = True
        elif meaning.kind == "currency" and not _is_letter(word):
            form.currency = form.currency or meaning.name
        elif meaning.name in UNITS and not form.unit:
            form.unit = meaning
        else:
            break
        tokens = after
    return form, tokens


def _is_dash(tokens: list[str]) -> bool:
    """Whether these join the ends of a range, perhaps with the second's currency."""
    if not tokens or tokens[0] not in WORDS["dashes"]:
        return False
    return len(tokens) == 1 or _meanings("".join(tokens[1:]))[0].kind == "currency"


def _midpoint(low: Form, high: Form) -> Form:
    """The low end of "400-500k" takes the high end's scale and unit."""
    factor = low.factors[0] if low.scaled else high.factors[0]
    if low.unit and high.unit:
        factor *= ratio(low.unit, high.unit)
    return replace(
        high,
        factors=[factor / 2, high.factors[0] / 2],
        unit=high.unit or low.unit,
        scaled=low.scaled or high.scaled,
        doubts=low.doubts | high.doubts,
        shape="range",
    )


def _add_smaller(form: Form, term: Form) -> bool:
    """Add the next part of "1億280万" or "61 years 04 months", if it is one."""
    factor = term.factors[0]
    if form.unit and term.unit:
        factor *= ratio(term.unit, form.unit)
    elif form.unit:
        return False
    elif not term.scaled and form.factors[-1] > 1e4:
        if term.unit or len(form.factors) > 1:
            return False
        factor = _NEXT_SCALE.get(form.factors[0], float("nan"))
        form.shape = "short"
    form.factors.append(factor)
    form.unit = form.unit or term.unit
    form.currency = term.currency
    form.doubts |= term.doubts
    return factor < form.factors[-2]


def _note_words(form: Form, rest: list[str], texts: tuple[str, ...]) -> bool:
    """Note the words that are left over. False if they make the cell a label, as in "108A" or "5/10"."""
    complete = bool(form.currency or form.unit)
    words = [token for token in rest if token not in "-+()%*"]
    if not words:
        return complete or len(texts) == 1
    word = _first_word(words)[0]
    if _meanings(word) != [_REMARK]:
        form.word = "".join(words[:3]) if word == "/" or _UNSPACED.match(word) else word
    words += _tokens(" ".join(texts[1:]))
    form.phrase = " ".join(each[:STEM] for each in words if each.isalpha() and _own_words().get(each) != [_REMARK])
    return complete or form.scaled or bool(re.match(r" [^\W\d]", texts[0]))


def _tokens(text: str) -> list[str]:
    return [token if token == "M" else token.lower() for token in _TOKEN.findall(unicodedata.normalize("NFKC", text))]


def _key(word: str) -> str:
    return "".join(_tokens(word)).lower()


def _longest(tokens: list[str], words: Mapping[str, object]) -> tuple[str, list[str]]:
    """The longest of `words` that the tokens start with, or else the first token; and the tokens after it."""
    for end in range(min(len(tokens), _LONGEST_WORD), 1, -1):
        if (word := "".join(tokens[:end]).lower()) in words:
            return word, tokens[end:]
    return tokens[0], tokens[1:]


def _first_word(tokens: list[str], foreign: bool = True) -> tuple[str, list[str]]:
    word, after = _longest(tokens, _own_words())
    known = _own_words().get(word)
    may_go_on = not known or (after and (known[0].kind == "length" or not word.isascii()))
    if foreign and may_go_on and any(map(str.isalpha, "".join(tokens))):  # as "meter" does in "meter persegi"
        return min((word, after), _longest(tokens, _cldr_words()), key=lambda found: len(found[1]))
    return word, after


def _meanings(word: str) -> list[Meaning]:
    if word in _own_words() or (len(word) == 1 and word.isascii()):
        return _own_words().get(word, [_UNKNOWN])
    return _cldr_words().get(word, [_UNKNOWN])


def _is_letter(word: str) -> bool:
    """A lone letter means something in one language or another, and more often belongs to a label."""
    return len(word) == 1 and word.isascii() and word.isalpha()


def _scale(size: float) -> Meaning:
    return Meaning("scale", f"{size:g}", size)


@cache
def _own_words() -> dict[str, list[Meaning]]:
    spellings = {_UNKNOWN: WORDS["dashes"], Meaning("qualifier"): WORDS["qualifiers"], _REMARK: WORDS["remarks"]}
    spellings |= {_scale(float(size)): words for size, words in WORDS["scales"].items()}
    spellings |= {Meaning("currency", codes): words for codes, words in WORDS["currencies"].items()}
    for name, unit in (WORDS["area"] | WORDS["length"] | WORDS["time"]).items():
        words = spellings[UNITS[name]] = [name, *unit.get("words", [])]
        if name in WORDS["time"]:
            periods = [f"{per} {word}" for per in ("/", "per", "a") for word in words]
            spellings[UNITS[f"/{name}"]] = periods + unit.get("per", [])
    own = {_key(word): [meaning] for meaning, words in spellings.items() for word in words}
    for word, meanings in WORDS["doubtful"].items():
        own[word] = [UNITS.get(each, _UNKNOWN) if isinstance(each, str) else _scale(each) for each in meanings]
    return own


@cache
def _cldr_words() -> dict[str, list[Meaning]]:
    """The words of every official language. One that means several things has no meaning until a column settles it."""
    territories = core.get_global("territory_languages").values()
    languages = {name for spoken in territories for name, use in spoken.items() if use["official_status"]}
    loaded: Iterator[Any] = map(localedata.load, filter(localedata.exists, languages))
    locales = [localedata.LocaleDataDict(data) for data in loaded]
    found: dict[str, set[Meaning]] = defaultdict(set)
    for pattern, meaning in {pair for data in locales for pair in _cldr_patterns(data)}:
        found[_key(re.sub(r"\{0\}|[0']", "", pattern))].add(meaning)
    codes: dict[str, set[str]] = defaultdict(set)
    for code, symbol in {pair for data in locales for pair in data["currency_symbols"].items()}:
        codes[_key(code)].add(code)
        codes[_key(symbol)].add(code)
    words = {word: [Meaning("currency", " ".join(sorted(each)))] for word, each in codes.items()}
    return words | {word: [_UNKNOWN] * (len(each) > 1) + sorted(each) for word, each in found.items()}


def _cldr_patterns(data: Mapping[Any, Any]) -> Iterator[tuple[str, Meaning]]:
    for plurals in data["compact_decimal_formats"].values():
        for size, compact in (pair for sizes in plurals.values() for pair in sizes.items()):
            if compact.pattern.startswith("0") and compact.pattern.strip("0"):
                yield compact.pattern, _scale(int(size) / 10 ** (compact.pattern.count("0") - 1))
    for kind, cldr_kind in (("area", "area"), ("length", "length"), ("time", "duration")):
        for name, unit in WORDS[kind].items():
            widths = data["unit_patterns"].get(f"{cldr_kind}-{unit.get('cldr')}", {})
            for plural, pattern in (pair for width in ("long", "short") for pair in widths.get(width, {}).items()):
                if plural != "per":
                    yield pattern, UNITS[name]
                if kind == "time":
                    yield pattern if plural == "per" else f"/{pattern}", UNITS[f"/{name}"]
