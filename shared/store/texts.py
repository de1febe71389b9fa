"""The text that encoders see, and the digest that the store knows it by.

This is part of the store's format: a change to what `prepared_text` gives changes digests. Stores of format 1
know texts by `format_1_text`, its first stage, so that must stay as it is.
"""

import hashlib
import html
import re
import unicodedata
from functools import cache

import pandas as pd

from shared.store.protected_traits import without_protected_traits
from shared.tables.amount_words import WORDS
from shared.tables.cells import MISSING

MAX_CHARACTERS = 20_000

_CURRENCY = r"(?:(?:us|au|ca|nz|hk|[acrs])?\$|[€£¥₹₩₽]|usd|eur|gbp|chf|cad|aud|sgd|inr|aed|sek|nok|dkk|pln|rs\.?|kr\.?)"
_AMOUNT = r"(?:\d{1,3}(?:[ '’]\d{3}(?!\d)){1,20}|\d{1,12})(?:[.,]\d{1,3}){0,4}"
_SCALE = r"(?: ?(?:k|mm?|mn|mil|mio|million|thousand|lakhs?|cr|crores?)\b|万)"
_NOT_A_SIZE = r"(?![\d.,]\d|\d| ?(?:sq|sf\b|square|ft|feet|m2|m²|acre|gal|btu|watt|year|month|day|week|min|%|bed|br\b))"
_PRICE_WORD = r"\b(?:priced?|asking|ask|sold|listed|offers?|reduced|apprais(?:ed|al)|valued?|rent)"
_MONEY = re.compile(
    rf"(?<![a-z]){_CURRENCY} ?{_AMOUNT}{_SCALE}?(?: ?(?:-|–|to) ?{_AMOUNT}{_SCALE})?"  # $450,000
    rf"|(?<![\w.,]){_AMOUNT}{_SCALE}? ?(?:{_CURRENCY}|dollars?|euros?|pounds|bucks|元)(?![a-z\d])"  # 450 000 €
    rf"|(?<![\w.,])(?:\d{{2,4}}k\b|\d{{1,3}}(?:\.\d+)?(?: million|万)|\d{{2,3}},\d{{3}}|\d(?:,\d{{3}}){{2}})"
    rf"(?:,\d{{3}})?{_NOT_A_SIZE}"  # 450k
    rf"|(?P<lead>{_PRICE_WORD}(?: (?:is|at|for|of|to|over|from|only|just)|:){{0,2}} )(?=\d\d|\d[.,]\d)"
    rf"{_AMOUNT}{_SCALE}?{_NOT_A_SIZE}",  # asking 450000
    re.IGNORECASE,
)
_TAG = re.compile(r"</?(?:br|p|b|i|u|em|strong|div|span|ul|ol|li)\b[^<>]{0,200}>", re.IGNORECASE)


@cache
def _any_money() -> re.Pattern[str]:
    """Every repeat is bounded, so that time is linear in a text's length."""
    words = {name: "|".join(patterns) for name, patterns in WORDS["masking"].items()}
    letter = r"[a-z\u00c0-\u06ff\u1e00-\u1eff]"  # of the scripts that put spaces between words
    number = r"(?>(?:\d{1,3}(?:[ '’]\d{3}(?!\d)){1,4}|\d{1,12})(?:[.,]\d{1,3}){0,4})(?!\d)"
    scale = rf"(?:[ ]?(?:(?:{words['scales']})(?!{letter})|{words['unspaced_scales']})){{1,2}}"
    short = rf"[ ]?(?:{words['short_scales']})(?![\w/'’])"
    sign = rf"(?:{words['unspaced_currencies']}|(?:{words['currencies']}|{_CURRENCY}|euros?)(?!{letter}))"
    after = rf"(?:\.?[ ]?(?:de[ ])?{sign})"
    scaled = rf"(?:{number}|\[price\]){scale}(?:[ ]?(?:{number}{scale}|\[price\]|\d{{1,4}}(?={sign}))){{0,3}}"
    no_size = rf"(?![.,]?\d|[ ]?(?:{words['sizes']}))"
    return re.compile(
        rf"""(?<!{letter})(?:
            {sign}\.?[ ]?(?: {scaled} | (?=\d[\d.,]{{2}}){number}(?:{short})? ){no_size}  # Rp 850 juta, RM 450000
          | (?=[\d\[])(?<!\d)(?<!\d[.,])(?:
                (?:{number}[ ]?[-–~][ ]?)? (?>{scaled}) (?:{after}|{no_size})  # 40 Lac, 1億280万円
              | \[price\]{short}                                               # the L of ₹40 L
              | (?=\d[\d., ]\d){number}(?:{short})?{after}                     # 450 000 zł
              | (?: \d{{1,3}}(?:[ '’.,]\d{{2,3}}){{1,3}}[ '’.,]\d\d0           # 6 550 000
                  | [1-9]\d\d?[ '’.,]\d\d0                                     # 275.000
                  | [1-9]\d{{5,11}} | [1-9]\d\d00                              # 450000, but few postcodes
                )(?:[.,]\d\d)?{no_size}(?!{letter})
              | \d{{1,2}}[.,]\d{{1,3}}(?-i:M)\b                                # 1.2M
            ))""",
        re.VERBOSE | re.IGNORECASE,
    )


def prepared_text(cell: str) -> str:
    """A cell without markup, odd spacing or protected traits, and with money masked: a price in the text is a leak."""
    text = format_1_text(cell)
    if re.search(r"\d|\[price", text):
        text = _any_money().sub("[price]", text)
    return without_protected_traits(text)


def format_1_text(cell: str) -> str:
    """The text with only English ways to write money masked."""
    text = html.unescape(_TAG.sub(" ", cell[:MAX_CHARACTERS]))
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if text.lower() in MISSING:
        return ""
    if not re.search(r"\d", text):
        return text
    return _MONEY.sub(lambda found: (found["lead"] or "") + "[price]", text)


def prepared_texts(cells: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    return pd.Series(distinct.map(prepared_text).take(codes), index=cells.index, dtype="str")


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
