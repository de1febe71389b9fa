"""How training rows are split for validation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shared.dates import iso_date
from shared.errors import InputError, count, some
from shared.listings import Listings
from shared.roles import Column, labels
from shared.tables import name_key
from train.config import Validation
from train.homes import Homes, group_folds

_LEAST_FIT_ROWS = 5


@dataclass(frozen=True)
class Folds:
    of_row: np.ndarray
    """From 0; -1 for the earliest sales of a forward scheme, which are never validated."""
    forward: bool
    description: str
    names: list[str]

    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each fold, the rows to learn from and the rows to score."""
        return [
            (np.flatnonzero(self.before(fold)), np.flatnonzero(self.of_row == fold)) for fold in range(len(self.names))
        ]

    def before(self, fold: int) -> np.ndarray:
        """The rows that a model for this fold may learn from."""
        return self.of_row < fold if self.forward else self.of_row != fold


def linked_groups(
    homes: Homes, y: np.ndarray, content: pd.DataFrame, photos: pd.DataFrame | None, placeholder_homes: int
) -> np.ndarray:
    """One number for all rows that share an id, a home, a photo or all their content, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(homes))
    keyed = [(rows[keys != ""], keys[keys != ""]) for keys in (homes.ids, homes.homes)]
    keyed.append((rows, pd.util.hash_pandas_object(content, index=False).to_numpy()))
    # Registers without ids list a sale of several parcels on consecutive rows, each with the date and the whole price.
    sale = np.cumsum((np.diff(homes.days, prepend=np.nan) != 0) | (np.diff(y, prepend=np.nan) != 0))
    keyed.append((rows[homes.ids == ""], sale[homes.ids == ""]))
    if photos is not None:
        owners = np.where(homes.homes != "", homes.homes, rows)[photos["row"]]
        sharers = pd.Series(owners).groupby(photos.digest.to_numpy()).transform("nunique").to_numpy()
        own = photos[sharers < placeholder_homes]
        keyed.append((own["row"].to_numpy(), own.digest.to_numpy()))
    firsts = [
        pd.Series(members).groupby(pd.factorize(keys)[0]).transform("first").to_numpy() for members, keys in keyed
    ]
    starts, ends = np.concatenate([members for members, _ in keyed]), np.concatenate(firsts)
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(len(rows), len(rows)))
    return connected_components(links, directed=False)[1]


def make_folds(homes: Homes, y: np.ndarray, settings: Validation, seed: int) -> Folds:
    dated = not np.isnan(homes.days).all()
    if settings.scheme != "kfold" and dated and (forward := _forward(homes, y, settings)):
        return forward
    if settings.scheme == "forward":
        raise InputError(
            "validation.scheme: forward needs sales on several dates. Name the column with --role COLUMN=date."
        )
    folds = min(settings.folds, len(np.unique(homes.groups)))
    if folds < 3 and folds < settings.folds:
        raise InputError("The rows belong to fewer than 3 homes, too few to validate. Check --id and the home role.")
    why = " (the sale dates are too few to go forward in time)" if dated and settings.scheme == "auto" else ""
    description = f"{folds}-fold, with the rows of one home in one fold{why}"
    return Folds(group_folds(homes.groups, folds, seed), False, description, [str(fold) for fold in range(folds)])


def _forward(homes: Homes, y: np.ndarray, settings: Validation) -> Folds | None:
    # One sale that was recorded twice, days apart, counts from its first date.
    days = pd.Series(homes.days).groupby([homes.groups, y]).transform("min")
    shares = 1 - settings.forward_share * np.arange(settings.forward_folds, 0, -1) / settings.forward_folds
    starts = np.unique(np.quantile(days, shares, method="higher"))
    starts = starts[[(days < start).sum() >= max(_LEAST_FIT_ROWS, 0.2 * len(days)) for start in starts]]
    if not len(starts):
        return None
    of_row = np.searchsorted(starts, days, side="right") - 1
    description = (
        f"forward in time, {count(len(starts), 'fold')} from {iso_date(starts[0])}; "
        f"the {(of_row < 0).sum():,} earlier sales are only learned from"
    )
    return Folds(of_row, True, description, [str(fold) for fold in range(len(starts))])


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
        raise InputError(f"{path} gives more than one fold to {some(twice)}. Keep each home in one fold.")
    fold = ids.map(given.set_index("id").fold)
    if fold.isna().any():
        raise InputError(
            f"{path} gives no fold to {count(fold.isna().sum(), 'sale')} ({some(ids[fold.isna()])}). Add them."
        )
    names = sorted(fold.unique(), key=lambda name: (len(name), name))
    if not 2 <= len(names) <= 100 or len(fold) - fold.value_counts().max() < _LEAST_FIT_ROWS:
        raise InputError(
            f"{path} must make 2 to 100 folds, each leaving {_LEAST_FIT_ROWS} or more sales to learn from."
        )
    split = int((fold.groupby(groups).nunique() > 1).sum())
    caution = f"; they split {count(split, 'home')}, which flatters the score" if split else ""
    return Folds(pd.Index(names).get_indexer(fold), False, f"{len(names)} folds from {path}{caution}", names)
