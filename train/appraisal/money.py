"""How a model's figures are written for people: in what currency, and how far rounded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from babel.numbers import get_currency_symbol, get_territory_currencies

from shared.tables.amount_words import currencies_named, names_a_scale
from shared.tables.numbers import unit_and_currency
from shared.tables.roles import Column, named
from train.features.target_scale import TargetScale
from train.numerics.geography import Map, towns

# Where another is the legal tender, homes are often priced in one of these all the same.
_USED_AT_HOME = {"USD", "EUR", "GBP", "CAD", "AUD", "NZD", "CHF", "SGD", "SEK", "NOK", "DKK", "PLN", "BRL", "ZAR"}
_SHARED_SIGNS = {"USD": "$", "JPY": "¥", "CNY": "元", "INR": "Rs", "RUB": "₽", "SEK": "kr"}
"""By the first of the currencies that each may stand for."""
_SIGN_OR_CODE = (1, 3)  # characters
_NOWHERE = np.full((1, 2), np.nan)
_TOWNS_ASKED = 3
_NEAR_KM = 100
_DIGITS = 3
_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Money:
    currency: str
    """A sign or a code; "" where unknown, as for a target that is no price."""
    period: str
    """Of a rent, such as "month", where the table says so."""
    plain_step: float | None
    """On the plain scale, all values are rounded alike."""

    @classmethod
    def of(
        cls, columns: Mapping[str, Column], constants: Mapping[str, float | str], currency: str, scale: TargetScale
    ) -> "Money":
        """`currency` is that which training chose. A model of format 1 has none."""
        unit = unit_and_currency(columns[named(columns, "target")[0]].unit)[0]
        step = None if scale.log else _power_below(scale.spread) / 10
        sign = get_currency_symbol(currency, "en") if currency else choose_currency(columns, constants, _NOWHERE)
        return cls(sign, unit[1:] if unit.startswith("/") else "", step)

    def step(self, value: float) -> float:
        """What to round this value to, and the figures beside it."""
        return self.plain_step or _power_below(value) / 10 ** (_DIGITS - 1)

    def text(self, amount: float, step: float | None = None, *, signed: bool = False) -> str:
        step = step or self.step(amount)
        rounded = round(amount / step) * step
        decimals = max(0, -math.floor(math.log10(step)))
        if self.currency and decimals == 1:
            decimals = 2
        sign = {1: "+" if signed else "", 0: "", -1: "−"}[int(np.sign(rounded))]
        gap = "\N{NO-BREAK SPACE}" if self.currency[-1:].isalpha() and self.currency.isascii() else ""
        return f"{sign}{self.currency}{gap}{abs(rounded):,.{decimals}f}"

    def exact(self, amount: float) -> str:
        """A price as it was paid."""
        finest = min(self.step(amount) / 100, 1)
        steps = [10.0**-decimals for decimals in range(_MOST_DECIMALS)]
        return self.text(amount, next((step for step in steps if step <= finest or _divides(step, amount)), steps[-1]))


def choose_currency(columns: Mapping[str, Column], constants: Mapping[str, float | str], places: np.ndarray) -> str:
    """Of a price: as its table says, or else as is usual at its places."""
    if names_a_scale(named(columns, "target")[0]):  # $350 would pass for the whole price
        return ""
    return _stated_currency(columns, constants) or _local_currency(places)


def _stated_currency(columns: Mapping[str, Column], constants: Mapping[str, float | str]) -> str:
    """The sign that the prices were written with, or that is in their name or in a column of its own."""
    target = named(columns, "target")[0]
    alone = [cell for cell in constants.values() if isinstance(cell, str) and len(cell) in _SIGN_OR_CODE]
    found = [unit_and_currency(columns[target].unit)[1], *map(currencies_named, [target, *alone])]
    codes = next(filter(None, found), None)
    if not codes:
        return ""
    return get_currency_symbol(codes[0], "en") if len(codes) == 1 else _SHARED_SIGNS.get(codes[0], "")


def _local_currency(places: np.ndarray) -> str:
    """The code of that which the towns about these places use, if homes there are priced in it as a rule."""
    map_ = Map.of(places)
    if not map_ or not map_.degrees:
        return ""
    distances = towns().kilometres_from(map_.centre)
    nearest = np.argsort(distances)[:_TOWNS_ASKED]
    codes = {code for town in nearest for code in get_territory_currencies(towns().countries[town])}
    return codes.pop() if len(codes) == 1 and codes <= _USED_AT_HOME and distances[nearest[0]] < _NEAR_KM else ""


def _power_below(amount: float) -> float:
    return 10.0 ** math.floor(math.log10(abs(amount) or 1))


def _divides(step: float, amount: float) -> bool:
    return math.isclose(round(amount / step) * step, amount, rel_tol=1e-12)
