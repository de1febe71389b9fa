"""How training rows are split for validation."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, count, some
from shared.tables.cells import labels
from shared.tables.dates import iso_date
from shared.tables.layout import name_key
from shared.tables.listings import Listings
from shared.tables.roles import Column
from train.config.schema import ValidationSettings
from train.rows.homes import Homes, group_folds

_LEAST_FIT_ROWS = 5
_WITHIN = 0.7


@dataclass(frozen=True)
class Split:
    training: np.ndarray
    scored: np.ndarray
    cutoff: float | None = None
    """Going forward in time, the first day that is scored."""

    def check(self, days: np.ndarray) -> None:
        """That nothing is learned from a scored row or, going forward, from its day or a later one."""
        assert not np.intersect1d(self.training, self.scored).size
        assert self.cutoff is None or days[self.training].max() < self.cutoff <= days[self.scored].min()


@dataclass(frozen=True)
class Folds:
    splits: dict[str, Split]
    """By name. No row is scored in two."""
    description: str

    @classmethod
    def of_rows(cls, fold_of_row: np.ndarray, names: list[str], description: str) -> "Folds":
        splits = {
            name: Split(np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
            for fold, name in enumerate(names)
        }
        return cls(splits, description)


def make_folds(homes: Homes, y: np.ndarray, settings: ValidationSettings, seed: int, asked_days: np.ndarray) -> Folds:
    """As the model will be used: forward, unless the `asked_days` of the rows to value are among the sales'."""
    dated = homes.dated
    enough = len(y) >= settings.forward_rows or settings.scheme == "forward"
    within = settings.scheme == "auto" and dated and _lie_within(asked_days, homes.days)
    if settings.scheme != "kfold" and dated and enough and not within and (forward := _forward(homes, y, settings)):
        return forward
    if settings.scheme == "forward":
        raise InputError(
            "validation.scheme: forward needs sales on several dates.",
            "Name the column with ",
            Option("role", "COLUMN=date"),
            ".",
        )
    folds = min(settings.folds, len(np.unique(homes.groups)))
    if folds < 3 and folds < settings.folds:
        raise InputError(
            "The rows belong to fewer than 3 homes, too few to validate.", "Check ", Option("id"), " and the home role."
        )
    description = f"{folds}-fold, with the rows of one home in one fold"
    if within:
        description += " (the rows to value lie within the period of the sales)"
    elif dated and settings.scheme == "auto":
        description += f" (the {'sale dates' if enough else 'sales'} are too few to go forward in time)"
    return Folds.of_rows(group_folds(homes.groups, folds, seed), [str(fold) for fold in range(folds)], description)


def _lie_within(asked_days: np.ndarray, days: np.ndarray) -> bool:
    return bool(len(asked_days) and np.mean((asked_days >= days.min()) & (asked_days < days.max())) > _WITHIN)


def _forward(homes: Homes, y: np.ndarray, settings: ValidationSettings) -> Folds | None:
    days = homes.days
    first_recorded = pd.Series(days).groupby([homes.groups, y]).transform("min").to_numpy()
    shares = 1 - settings.forward_share * np.arange(settings.forward_folds, 0, -1) / settings.forward_folds
    cutoffs = np.unique(np.quantile(first_recorded, shares, method="higher"))
    cutoffs = cutoffs[[(days < cutoff).sum() >= max(_LEAST_FIT_ROWS, 0.2 * len(days)) for cutoff in cutoffs]]
    if not len(cutoffs):
        return None
    splits = {}
    for fold, (cutoff, end) in enumerate(pairwise([*cutoffs, np.inf])):
        # A sale that was recorded twice is not scored by a model that learned its first record.
        scored = (first_recorded >= cutoff) & (days < end)
        splits[str(fold)] = Split(np.flatnonzero(days < cutoff), np.flatnonzero(scored), float(cutoff))
    description = (
        f"forward in time, {count(len(cutoffs), 'fold')} from {iso_date(cutoffs[0])}; "
        f"the {(days < cutoffs[0]).sum():,} earlier sales are only learned from"
    )
    return Folds(splits, description)


def read_folds(path: Path, ids: pd.Series, groups: np.ndarray) -> Folds:
    """The user's own folds: a table with the id column and a column `fold`."""
    table = Listings.read([path], [str(ids.name), "fold"])
    others = [name for name in table.cells.columns if name_key(name) != "fold"]
    if "fold" not in table.cells or (ids.name not in others and len(others) != 1):
        raise InputError(f'{path} needs the columns "{ids.name}" and "fold".')
    key = str(ids.name) if ids.name in others else others[0]
    given = pd.DataFrame({"id": table.ids({key: Column("id")}), "fold": labels(table.cells["fold"])})
    given = given[given.fold != ""].drop_duplicates()
    if len(twice := given.id[given.id.duplicated()]):
        raise InputError(f"{path} gives more than one fold to {some(twice)}.", "Keep each home in one fold.")
    fold = ids.map(given.set_index("id").fold)
    if fold.isna().any():
        raise InputError(
            f"{path} gives no fold to {count(fold.isna().sum(), 'sale')} ({some(ids[fold.isna()])}).", "Add them."
        )
    names = sorted(fold.unique(), key=lambda name: (len(name), name))
    if not 2 <= len(names) <= 100 or len(fold) - fold.value_counts().max() < _LEAST_FIT_ROWS:
        raise InputError(
            f"{path} must make 2 to 100 folds, each leaving {_LEAST_FIT_ROWS} or more sales to learn from."
        )
    split = int((fold.groupby(groups).nunique() > 1).sum())
    caution = f"; they split {count(split, 'home')}, which flatters the score" if split else ""
    return Folds.of_rows(pd.Index(names).get_indexer(fold), names, f"{len(names)} folds from {path}{caution}")
