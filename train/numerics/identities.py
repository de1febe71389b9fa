"""Columns that give the target almost exactly, by some sum, product or quotient, on a good share of rows.

Every such formula says that one column is proportional to a term made of the target and up to two others, or to its
inverse. Then log(term) -+ log(column) is one constant on those rows. As angles, these differences point one way while
the other rows' cancel, so the length of their mean is the share of rows, and one matrix product tries all columns.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

_RADIANS = 60  # for each unit of a log, so that rows within 2% of a formula count, and those 3% off do not
_ANCHORS = 10  # the columns that follow the target most closely are the ones that terms are made of
_SURPRISE = 7  # chance finds a formula once in e to this power
_NUDGE = 0.01  # a term that moves less than the target does not give it
_OPERATIONS = (np.divide, np.multiply, np.subtract, np.add)


@dataclass(frozen=True)
class Identity:
    columns: tuple[int, ...]
    rows: np.ndarray
    """Those on which it holds."""


@np.errstate(all="ignore")
def find_identity(x: np.ndarray, y: np.ndarray, size: int, least_share: float) -> Identity | None:
    """The formula of `size` columns that holds on most rows. `x` is rows x columns, and NaN where empty."""
    if x.shape[1] < size:
        return None
    anchors = np.argsort(-_dependence(x, y), kind="stable")[:_ANCHORS].tolist()
    groups = list(permutations(anchors, size - 1))
    columns = _angles(_logs(x))
    known = (columns != 0).astype(np.float32)
    # Less their mean, so that a column that hardly varies, such as a year, matches no term that hardly varies.
    centred = columns - known * (columns.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    best = None
    best_share = least_share
    for group in groups:
        logs = _logs(_terms(y, x[:, group]))  # rows x terms
        logs[~(np.abs(_logs(_terms(y * (1 + _NUDGE), x[:, group])) - logs) > 0.9 * _NUDGE)] = np.nan
        terms = _angles(logs)
        terms = np.hstack([terms, terms.conj()])
        counts = np.maximum((terms != 0).T.astype(np.float32) @ known, 1)  # terms x columns
        shares = np.abs(terms.T @ centred) / counts
        shares[shares < np.sqrt((np.log(len(groups) * shares.size) + _SURPRISE) / counts)] = 0
        shares[:, group] = 0
        term, column = np.unravel_index(shares.argmax(), shares.shape)
        if shares[term, column] > best_share:
            best_share = shares[term, column]
            sums = np.hstack([logs, -logs])[:, term] + _logs(x[:, column])
            best = Identity((*group, int(column)), _at_the_mode(sums))
    return best


def _at_the_mode(values: np.ndarray) -> np.ndarray:
    """The positions of those that are all but equal to the most others."""
    near = np.abs(values[:, None] - values) < 1 / _RADIANS  # rows x rows
    centre = np.median(values[near[near.sum(axis=1).argmax()]])
    return np.flatnonzero(np.abs(values - centre) < 1 / _RADIANS)


def _terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Rows x terms, each made of the target and all of `x`, which is rows x (none, one or two)."""
    if x.shape[1] == 0:
        return y[:, None]
    first = x[:, 0]
    terms = [operation(y, first) for operation in _OPERATIONS]
    if x.shape[1] == 1:
        return np.column_stack([*terms, (y - first) / y, (y - first) / first])  # changes in percent
    second = x[:, 1]
    pairs = [operation(first, second) for operation in _OPERATIONS]
    with_second = [operation(term, second) for term in terms for operation in _OPERATIONS]
    return np.column_stack(with_second + [operation(y, pair) for pair in pairs for operation in _OPERATIONS])


def _logs(values: np.ndarray) -> np.ndarray:
    return np.log(np.abs(values))


def _angles(logs: np.ndarray) -> np.ndarray:
    """Unit complex numbers of the same shape, and 0 where there is no log."""
    usable = np.isfinite(logs)
    radians = (_RADIANS * np.where(usable, logs, 0)).astype(np.float32)
    return (np.cos(radians) + 1j * np.sin(radians)) * usable


def _dependence(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return pd.DataFrame(x).rank().corrwith(pd.Series(y).rank()).abs().fillna(0).to_numpy()
