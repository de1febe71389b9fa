"""The text that encoders see, and the digest that the store knows it by.

This is part of the store's format: a change to what `prepared_text` gives changes digests.
"""

import hashlib
import html
import re
import unicodedata

import pandas as pd

from shared.tables.cells import MISSING
from shared.tables.numbers import CURRENCY

MAX_CHARACTERS = 20_000

_AMOUNT = r"(?:\d{1,3}(?:[ '’]\d{3}(?!\d))+|\d{1,12})(?:[.,]\d{1,3}){0,4}"
_SCALE = r"(?: ?(?:k|mm?|mn|mil|mio|million|thousand|lakhs?|cr|crores?)\b|万)"
_NOT_A_SIZE = r"(?![\d.,]\d|\d| ?(?:sq|sf\b|square|ft|feet|m2|m²|acre|gal|btu|watt|year|month|day|week|min|%|bed|br\b))"
_PRICE_WORD = r"\b(?:priced?|asking|ask|sold|listed|offers?|reduced|apprais(?:ed|al)|valued?|rent)"
_MONEY = re.compile(
    rf"(?<![a-z]){CURRENCY} ?{_AMOUNT}{_SCALE}?(?: ?(?:-|–|to) ?{_AMOUNT}{_SCALE})?"  # $450,000
    rf"|(?<![\w.,]){_AMOUNT}{_SCALE}? ?(?:{CURRENCY}|dollars?|euros?|pounds|bucks|元)(?![a-z\d])"  # 450 000 €
    rf"|(?<![\w.,])(?:\d{{2,4}}k\b|\d{{1,3}}(?:\.\d+)?(?: million|万)|\d{{2,3}},\d{{3}}|\d(?:,\d{{3}}){{2}})"
    rf"(?:,\d{{3}})?{_NOT_A_SIZE}"  # 450k
    rf"|(?P<lead>{_PRICE_WORD}(?: (?:is|at|for|of|to|over|from|only|just)|:){{0,2}} )(?=\d\d|\d[.,]\d)"
    rf"{_AMOUNT}{_SCALE}?{_NOT_A_SIZE}",  # asking 450000
    re.IGNORECASE,
)
_TAG = re.compile(r"</?(?:br|p|b|i|u|em|strong|div|span|ul|ol|li)\b[^<>]{0,200}>", re.IGNORECASE)


def prepared_text(cell: str) -> str:
    """A cell without markup or odd spacing, and with money masked: a price in the text is a leak."""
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
