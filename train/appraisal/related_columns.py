"""Columns of one meaning, such as three kinds of area. The cells decide, and a word in common lowers the bar.

No real home changes in one of them alone, so they are explained, and adjusted for, together.
"""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from shared.tables.names import folded, hints_at, is_unspaced
from train.rows.homes import Arrays, is_empty

Pairs = Iterator[tuple[str, str]]
_ROWS = 3_000
_LEAST_ROWS = 30
_SAME_RANKS = 0.9
_SAME_RANKS_IF_NAMED = 0.8
_SAME_LEVELS = 0.9  # the share of one column's entropy that the other explains
_ROWS_A_LEVEL = 10  # with fewer, a column would explain any other by chance
_NEARLY_ALL = 0.97
_LEAST_ABSENT = 10
_MOST_TERMS = 30
_RIDGE = 1e-8
_ROUNDING = 0.01  # of a sum's standard deviation
_LEAST_LETTERS = 3
_DIGITS = 6


def related_columns(columns: Arrays) -> list[list[str]]:
    """The sets of two or more. Each starts with the number that best stands for it, and ties keep their order."""
    from scipy.sparse.csgraph import connected_components

    size = len(next(iter(columns.values()), []))
    if size < _LEAST_ROWS:
        return []
    rows = np.random.default_rng(0).permutation(size)[:_ROWS]
    sample = {name: cells[rows] for name, cells in columns.items()}
    sample = {name: cells for name, cells in sample.items() if len(pd.unique(cells)) > 1}
    numbers = pd.DataFrame({name: cells for name, cells in sample.items() if cells.dtype != object})
    likeness = numbers.rank().corr(min_periods=_LEAST_ROWS).abs()
    pairs = [*_sums(numbers), *_ranked_alike(likeness), *_recoded(sample), *_absent_together(sample)]
    if not pairs:
        return []
    names = pd.Index(list(columns))
    ends = tuple(names.get_indexer(list(each)) for each in zip(*pairs, strict=True))
    sets = connected_components(coo_array((np.ones(len(pairs)), ends), (len(names), len(names))), directed=False)[1]
    return [_central_first(names[sets == at], likeness) for at in np.flatnonzero(np.bincount(sets) > 1)]


def _central_first(names: pd.Index, likeness: pd.DataFrame) -> list[str]:
    central = likeness.reindex(index=names, columns=names).sum().round(_DIGITS)
    return central.sort_values(ascending=False, kind="stable").index.tolist()


def _sums(numbers: pd.DataFrame) -> Pairs:
    """A whole and its parts, or flags of which each home has one: columns that add up, with signs, to a constant."""
    x = numbers.fillna(0).to_numpy()
    names = numbers.columns[x.std(axis=0) > 0]
    x = x[:, x.std(axis=0) > 0]
    if len(names) < 2:
        return
    spreads = x.std(axis=0)
    # Row n of the inverse correlations holds, up to a factor, the regression of column n on all the others.
    inverse = np.linalg.inv(np.corrcoef(x.T) + _RIDGE * np.eye(len(names)))
    weights = inverse / np.diag(inverse)[:, None] * spreads[:, None] / spreads
    telling = np.abs(inverse) / np.diag(inverse)[:, None] > _ROUNDING
    unusual = x != np.median(x, axis=0)
    for whole, signs in enumerate(np.where(telling & (np.abs(weights).round() == 1), np.sign(weights), 0)):
        terms = np.flatnonzero(signs)
        left = x @ signs
        exact = np.abs(left - np.median(left)) <= _ROUNDING * spreads[whole]
        # It must hold where each of them is unusual, as any two rare flags agree on nearly every row.
        if len(terms) <= _MOST_TERMS and all(exact[unusual[:, at]].mean() >= _NEARLY_ALL for at in terms):
            yield from ((names[whole], names[at]) for at in terms)


def _ranked_alike(likeness: pd.DataFrame) -> Pairs:
    """One measure in two units, or taken in two ways. `likeness` holds the sizes of rank correlations."""
    for at, other in np.argwhere(np.triu(likeness >= _SAME_RANKS_IF_NAMED, 1)):
        pair = likeness.columns[at], likeness.columns[other]
        if likeness.iat[at, other] >= _SAME_RANKS or _words(pair[0]) & _words(pair[1]):
            yield pair


def _recoded(sample: Arrays) -> Pairs:
    """A code and its label or, under related names, a column and its classes."""
    codes = {name: pd.factorize(cells, use_na_sentinel=False)[0] for name, cells in sample.items()}
    codes = {name: each for name, each in codes.items() if (each.max() + 1) * _ROWS_A_LEVEL <= len(each)}
    entropies = {name: _entropy(each) for name, each in codes.items()}
    for first, second in combinations(codes, 2):
        if object not in (sample[first].dtype, sample[second].dtype):
            continue
        both = _entropy(codes[first] * (codes[second].max() + 1) + codes[second])
        shared = entropies[first] + entropies[second] - both
        less, more = sorted([entropies[first], entropies[second]])
        if shared >= _SAME_LEVELS * more or (shared >= _SAME_LEVELS * less and _share_a_subject(first, second)):
            yield first, second


def _entropy(codes: np.ndarray) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))


def _absent_together(sample: Arrays) -> Pairs:
    """The size, kind and age of a garage are all empty or 0 where there is none. So are cells that nobody filled in."""
    absent = {name: is_empty(cells) | (cells == 0) for name, cells in sample.items()}
    telling = [name for name, rows in absent.items() if rows.sum() >= _LEAST_ABSENT and not rows.all()]
    for first, second in combinations(telling, 2):
        rarer = min(absent[first].sum(), (~absent[first]).sum())
        if (absent[first] != absent[second]).sum() <= (1 - _NEARLY_ALL) * rarer and _share_a_subject(first, second):
            yield first, second


def _share_a_subject(first: str, second: str) -> bool:
    """A word other than one for a size or a count, which very different columns have in common."""
    return not all(hints_at(word, "size", "count") for word in _words(first) & _words(second))


def _words(name: str) -> set[str]:
    """Scripts without spaces give each pair of characters."""
    words = set(re.findall(r"[^\W\d]+", folded(name)))
    unspaced = [word for word in words if is_unspaced(word)]
    pairs = {word[at : at + 2] for word in unspaced for at in range(len(word) - 1)}
    long = {word.removesuffix("s") for word in words if len(word) >= _LEAST_LETTERS}
    return {word for word in long | pairs if not hints_at(word, "filler", "is")}
