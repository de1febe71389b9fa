"""A unit or a currency that stands in a column of its own, such as "sqft" or "acres" beside a lot's area."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, quoted
from shared.tables.amount_words import UNITS, label_meanings, ratio
from shared.tables.cells import is_missing
from shared.tables.roles import Column, named

_MOST_WORDS = 20
_LEAST_KNOWN = 0.8  # of the filled cells, for a column to be one of units or currencies
_CURRENCY_GAP = 2  # how many times dearer one currency's rows may be, as in a column that was already converted
_LEAST_EVIDENCE = 3  # in summed logs: one row in acres among square feet, or two in square metres


def find_unit_columns(
    frame: pd.DataFrame, cells: pd.DataFrame, columns: Mapping[str, Column], source: str
) -> dict[str, Column]:
    """The columns of units, each noting its commonest and the numbers that it applies to.

    Raises `InputError` if the target is in several currencies.
    """
    target = named(columns, "target")[0]
    numbers = [name for name in named(columns, "number") if not columns[name].dates]
    found = {}
    for name in named(columns, "category"):
        counts = cells[name].value_counts()
        counts = counts[~is_missing(counts.index.to_series())]
        if not 2 <= len(counts) <= _MOST_WORDS:
            continue
        meanings = label_meanings(counts.index.tolist())
        main = meanings[0]
        known = counts[[meaning.kind == main.kind for meaning in meanings]]
        if known.sum() < _LEAST_KNOWN * counts.sum():
            continue
        words = cells[name].where(cells[name].isin(known.index))
        if main.kind == "currency":
            _refuse_currencies(frame[target], words, source)
        elif main.name in UNITS:
            ratios = _ratios(words.dropna(), main.name)
            candidates = [*numbers, target] if main.kind == "period" else numbers
            if amounts := [each for each in candidates if _are_evened(frame[each], ratios)]:
                found[name] = replace(columns[name], unit=json.dumps([main.name, amounts], ensure_ascii=False))
    return found


def converted(frame: pd.DataFrame, cells: pd.DataFrame, columns: Mapping[str, Column]) -> pd.DataFrame:
    """NaN beside a word that is no such unit. A number with its own unit, or with none beside it, stays."""
    for name, unit, amount in _conversions(columns):
        if amount in frame:
            bare = ~cells[amount].str.contains(r"[^\W\d]{2}|m[2²]")
            ratios = _ratios(cells[name][bare & ~is_missing(cells[name])], unit)
            frame = frame.assign(**{amount: frame[amount] * ratios.reindex(frame.index, fill_value=1.0)})
    return frame


def converted_amounts(columns: Mapping[str, Column]) -> list[str]:
    return [amount for _, _, amount in _conversions(columns)]


def conversion_notes(columns: Mapping[str, Column]) -> list[str]:
    return [f'"{amount}" is converted to {unit}, by "{name}".' for name, unit, amount in _conversions(columns)]


def _conversions(columns: Mapping[str, Column]) -> Iterator[tuple[str, str, str]]:
    for name in named(columns, "category"):
        if saved := columns[name].unit:
            unit, amounts = json.loads(saved)
            yield from ((name, unit, amount) for amount in amounts)


def _ratios(words: pd.Series, unit: str) -> pd.Series:
    distinct = words.unique().tolist()
    *meanings, to = label_meanings([*distinct, unit])  # with a known word, so that all are looked up
    return words.map({word: ratio(each, to) for word, each in zip(distinct, meanings, strict=True)}).astype(float)


def _are_evened(amounts: pd.Series, ratios: pd.Series) -> bool:
    """Whether converting brings the other units' rows over twice as near, in logs, to those in the commonest."""
    groups = amounts[amounts > 0].groupby(ratios)
    sizes = np.log(groups.median())
    before = sizes - sizes.get(1.0, np.nan)
    after = before + np.log(sizes.index.to_numpy())
    return bool((groups.size() * (before.abs() - 2 * after.abs())).sum() > _LEAST_EVIDENCE)


def _refuse_currencies(prices: pd.Series, currencies: pd.Series, source: str) -> None:
    sizes = prices[prices > 0].groupby(currencies).median()
    if sizes.max() > _CURRENCY_GAP * sizes.min():
        raise InputError(
            f'In {source}, "{prices.name}" is in several currencies: "{currencies.name}" has {quoted(sizes.index)}.',
            "Write all the prices in one currency, or keep the rows of one. If they are already converted, pass ",
            *(Option("role", f'"{currencies.name}=ignore"'), "."),
            column=str(prices.name),
        )
