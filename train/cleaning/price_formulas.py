"""Where some columns give the price between them, which one cannot be known before the sale."""

from itertools import product

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, quoted
from shared.tables.names import folded, hints_at
from train.numerics.identities import find_identity

_ROWS = 600
_LEAST_DISTINCT = 3
_FEW_RATES = 12  # a rate with no more values, as a tax's, was set beforehand
_MOST_RATIO = 5
_FINER_THAN_MEASURED = 1e-5
_TINY = 1e-12
_EXACT = 1e-6
_CLOSE = 0.02
_KNOWN_BEFORE = ("assessment", "earlier", "rent", "count")
_FROM_THE_PRICE = ("per", "unit_price", "ratio")
_STEPS = 10.0 ** np.arange(6, -7, -1)


def formula_leaks(
    numbers: pd.DataFrame, y: pd.Series, open_to: set[str], unfair: set[str], least_share: float
) -> dict[str, str]:
    """Why each column must go. Only those `open_to` it can, and the `unfair` ones go in any case."""
    rows = np.argsort(y.groupby(y).cumcount(), kind="stable")[
        :_ROWS
    ]  # a price that many share would pass for a formula
    numbers = numbers.iloc[rows]
    y = y.iloc[rows]
    names = sorted(name for name in numbers if numbers[name].nunique() >= _LEAST_DISTINCT)
    found = {}
    for size in (1, 2, 3):
        while identity := find_identity(numbers[names].to_numpy(), y.to_numpy(), size, least_share):
            group = [names[at] for at in sorted(identity.columns)]
            leak = _unknown_before(numbers[group].iloc[identity.rows], y.iloc[identity.rows], open_to, unfair)
            names.remove(leak)
            others = " and ".join(name for name in group if name != leak)
            if others:
                found[leak] = f"with {others}, it gives the price away"
            elif leak in unfair or not hints_at(leak, "size"):
                found[leak] = "it is the price, or a fixed share of it, on many rows"
    return {name: reason for name, reason in found.items() if name in open_to}


def _unknown_before(numbers: pd.DataFrame, y: pd.Series, open_to: set[str], unfair: set[str]) -> str:
    """Each kind of evidence, the surest first, narrows the suspects."""
    suspects = list(numbers.columns)
    target = folded(str(y.name))
    for likelier in (
        [name for name in suspects if hints_at(name, *_FROM_THE_PRICE) and numbers[name].nunique() > _FEW_RATES],
        [name for name in suspects if not hints_at(name, "size")],
        [name for name in suspects if not hints_at(name, *_KNOWN_BEFORE)],
        [name for name in suspects if f" {target} " in f" {folded(name)} "],
        _rounded_from_price(numbers, y),
        _ratios_and_differences(numbers, y),
        [name for name in suspects if name in unfair],
        [name for name in suspects if name in open_to],
    ):
        suspects = [name for name in suspects if name in likelier] or suspects
    if len(suspects) > 1 and suspects[0] in open_to - unfair:
        raise InputError(
            f'Between them, {quoted(numbers.columns)} give "{y.name}" almost exactly, and their cells do not say which '
            "is unknown until a home has sold.",
            *("Leave that one out with ", Option("role", "COLUMN=ignore"), "."),
            " If all are known beforehand, give each the role of number.",
            column=suspects[0],
        )
    return suspects[0]


def _product(numbers: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each column's power, 1 or -1, in the product that fits best, and the share by which each row misses it."""
    logs = np.log(numbers.abs().clip(lower=_TINY).to_numpy())  # rows x columns
    powers = np.array(list(product((1, -1), repeat=logs.shape[1])))  # choices x columns
    errors = np.log(y.abs().clip(lower=_TINY).to_numpy()) - powers @ logs.T  # choices x rows
    misses = np.abs(errors - np.median(errors, axis=1, keepdims=True))
    best = np.median(misses, axis=1).argmin()
    return powers[best], misses[best]


def _rounded_from_price(numbers: pd.DataFrame, y: pd.Series) -> list[str]:
    """A column that was worked out from the others misses their product by just its own rounding."""
    misses = np.maximum(_product(numbers, y)[1], _EXACT)

    def fits(values: pd.Series) -> bool:
        roundings = misses / np.maximum(_last_digit(values) / 2 / values.abs().clip(lower=_TINY), _EXACT)
        return bool(roundings.median() > 0.3 and (roundings < 1.1).mean() > 0.85)

    # Where the price itself may be the one rounded, only a column finer than any measurement is surely not measured.
    finest = _FINER_THAN_MEASURED if fits(y) else np.inf
    return [
        name
        for name, values in numbers.items()
        if fits(values) and _last_digit(values) < finest * values.abs().median()
    ]


def _last_digit(values: pd.Series) -> float:
    """The power of ten to which they were rounded, or 0."""
    steps = values.to_numpy()[:, None] / _STEPS  # rows x steps
    whole = np.isclose(steps, steps.round(), rtol=1e-12, atol=1e-6).mean(axis=0) > 0.9
    return float(_STEPS[whole & (values.abs().max() >= _STEPS)].max(initial=0))


def _ratios_and_differences(numbers: pd.DataFrame, y: pd.Series) -> list[str]:
    """A ratio has the price for a divisor, or is small beside amounts. A difference is what the price leaves of one."""
    powers, misses = _product(numbers, y)
    sizes = numbers.abs().median()
    small = [name for name in numbers if sizes[name] < _MOST_RATIO and numbers[name].nunique() > 2 * _FEW_RATES]
    if np.median(misses) < _EXACT and (powers < 0).any():  # a quotient would have been rounded, and a product need not
        return list(numbers.columns[powers > 0])
    if small and (sizes.drop(small) > y.abs().median() / 20).all():
        return small
    if np.median(misses) < _CLOSE:
        return list(numbers.columns[powers < 0])
    signed = [name for name in numbers if (numbers[name] < 0).any()]
    over = (numbers.max(axis=1) > y).mean() > 0.9
    return signed or [name for name in numbers if over and (numbers[name] < y).mean() > 0.9]
