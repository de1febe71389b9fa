"""Where some columns give the price between them, which one cannot be known before the sale."""

from itertools import product

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, quoted
from shared.tables.names import folded, hints_at
from train.numerics.identities import find_identity

_ROWS = 600
_LEAST_DISTINCT = 3
_EXACT = 1e-6
_CLOSE = 0.02
_KNOWN_BEFORE = ("size", "assessment", "earlier", "rent", "count")
_FROM_THE_PRICE = ("per", "unit_price", "ratio")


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
        [name for name in suspects if hints_at(name, *_FROM_THE_PRICE) and not hints_at(name, "assessment")],
        [name for name in suspects if hints_at(name, "ratio") and numbers[name].nunique() > 20],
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


def _product(numbers: pd.DataFrame, y: pd.Series) -> tuple[np.ndarray, float]:
    """Each column's power, 1 or -1, in the product that fits best, and how far off that typically is."""
    logs = np.log(numbers.abs().clip(lower=1e-12).to_numpy())  # rows x columns
    target = np.log(y.abs().clip(lower=1e-12).to_numpy())
    powers = np.array(list(product((1, -1), repeat=logs.shape[1])))  # choices x columns
    errors = target - powers @ logs.T  # choices x rows
    misfits = np.median(np.abs(errors - np.median(errors, axis=1, keepdims=True)), axis=1)
    return powers[misfits.argmin()], float(misfits.min())


def _rounded_from_price(numbers: pd.DataFrame, y: pd.Series) -> list[str]:
    """A column that was worked out from the others misses their product by just its own rounding."""
    misfit = max(_product(numbers, y)[1], _EXACT)
    fitting = [name for name, values in [*numbers.items(), (None, y)] if 0.5 < misfit / _rounding(values) < 2]
    return [name for name in fitting if name]


def _rounding(values: pd.Series) -> float:
    """The typical error, as a share of a value, of rounding to the last digit that they use."""
    steps = (
        step
        for step in 10.0 ** np.arange(6, -7, -1)
        if np.isclose(values / step, (values / step).round(), rtol=1e-12, atol=1e-6).mean() > 0.9
    )
    return max(float(np.median(next(steps, 0.0) / 4 / values.abs().clip(lower=1e-12))), _EXACT)


def _ratios_and_differences(numbers: pd.DataFrame, y: pd.Series) -> list[str]:
    """Those that have the price for a divisor, or that are what is left when it is taken from another."""
    powers, misfit = _product(numbers, y)
    if misfit < _CLOSE:
        return list(numbers.columns[powers < 0])
    return [name for name, values in numbers.items() if (values < 0).any()] or [
        name
        for name in numbers
        if (numbers.drop(columns=name).sum(axis=1) > y).mean() > 0.9 and (numbers[name] < y).mean() > 0.9
    ]
