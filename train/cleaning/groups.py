"""Which rows may be of one home or one deal. Validation never scores one of them by a model that saw another."""

import numpy as np
import pandas as pd

from train.rows.homes import Homes

_LONGEST_RUN = 30  # more rows in a row at one price come from sorting, and not from one deal
_MOST_RELISTINGS = 10  # more rows that are all but alike are the flats of one building
_CHANCE = 0.05  # of a row having a near copy that is another home
Keyed = tuple[np.ndarray, np.ndarray]
"""Some rows, and a key for each. Those with one key belong together."""


def linked_groups(homes: Homes, y: np.ndarray, photos: pd.DataFrame | None, placeholder_homes: int) -> np.ndarray:
    """One number for all rows that share an id, a home, a photo, a deal or their cells, even through others."""
    rows = np.arange(len(homes))
    copies, *near_copies = _copies(homes, y)
    keyed = [copies, *((rows[keys != ""], keys[keys != ""]) for keys in (homes.ids, homes.homes))]
    keyed += [(rows[deals >= 0], deals[deals >= 0]) for deals in same_deal(homes, y)]
    alike = _components(near_copies, len(homes))
    relisted = np.bincount(alike)[alike] <= _MOST_RELISTINGS
    keyed.append((rows[relisted], alike[relisted]))
    if photos is not None:
        owners = np.where(homes.homes != "", homes.homes, rows)[photos["row"]]
        sharers = pd.Series(owners).groupby(photos.digest.to_numpy()).transform("nunique").to_numpy()
        own = photos[sharers < placeholder_homes]
        keyed.append((own["row"].to_numpy(), own.digest.to_numpy()))
    return _components(keyed, len(homes))


def joined_groups(groups: np.ndarray, more: Keyed) -> np.ndarray:
    return _components([(np.arange(len(groups)), groups), more], len(groups))


def _components(keyed: list[Keyed], size: int) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts = [np.zeros(0, dtype=int)]
    ends = [np.zeros(0, dtype=int)]
    for members, keys in keyed:
        firsts = pd.Series(members).groupby(pd.factorize(keys)[0]).transform("first").to_numpy()
        starts.append(members[members != firsts])
        ends.append(firsts[members != firsts])
    links = (np.concatenate(starts), np.concatenate(ends))
    graph = coo_array((np.ones(len(links[0])), links), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def same_deal(homes: Homes, y: np.ndarray) -> list[np.ndarray]:
    """Several numberings of the rows, -1 for none. A number's rows have one price and date, and something more.

    Registers list a sale of several parcels on consecutive rows, or at one place, each with the whole price.
    """
    deal = numbered(y, np.nan_to_num(homes.days, nan=np.inf))
    runs = np.cumsum(np.diff(deal, prepend=-2) != 0)
    long = (np.bincount(runs)[runs] > _LONGEST_RUN) & np.isnan(homes.days)
    shared = [numbered(deal, np.where(long, np.nan, runs)), numbered(deal, *homes.places.T)]
    shared += [numbered(deal, pd.Series(texts).replace("", None).to_numpy()) for texts in homes.texts.values()]
    return [np.where(deal < 0, -1, each) for each in shared]


def numbered(*keys: np.ndarray) -> np.ndarray:
    """One number for the rows that agree in every key; -1 where a key is missing."""
    table = pd.DataFrame(dict(enumerate(keys)))
    return table.groupby(list(table.columns), sort=False).ngroup().fillna(-1).to_numpy(dtype=int)


def _copies(homes: Homes, y: np.ndarray) -> list[Keyed]:
    """By all cells; then by all but one or two, wherever the rest are too rare to agree by chance.

    One of two must be the price or the place, which a second listing often changes. Dated rows need no such care, as
    validation goes forward.
    """
    rows = np.arange(len(homes))
    random = np.random.default_rng(0)

    def hashed(columns: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each column that varies, a random number and the rarity of each row's cell."""
        found = []
        for values in columns:
            codes = pd.factorize(values, use_na_sentinel=False)[0]
            counts = np.bincount(codes)
            if len(counts) > 1:
                hashes = random.integers(0, 2**64, len(counts), dtype=np.uint64)
                found.append((hashes[codes], np.log(len(rows) / counts).astype(np.float32)[codes]))
        return found

    changeable = hashed([y, numbered(*homes.places.T)])
    cells = changeable + hashed(
        [homes.days, *(each for name, each in homes.columns.items() if name not in homes.place_columns)]
    )
    whole_hash = np.sum([hashes for hashes, _ in cells], axis=0)
    whole_rarity = np.sum([rarities for _, rarities in cells], axis=0)
    left_out = [[cell] for cell in cells]
    if not homes.dated:
        left_out += [[first, second] for at, first in enumerate(changeable) for second in cells[at + 1 :]]
    keyed = [(rows, whole_hash)]
    for some in left_out:
        keys = whole_hash - np.sum([hashes for hashes, _ in some], axis=0)
        rarity = whole_rarity - sum(rarities for _, rarities in some)
        telling = (rarity > np.log(len(rows) / _CHANCE ** len(some))) & pd.Series(keys).duplicated(
            keep=False
        ).to_numpy()
        keyed.append((rows[telling], keys[telling]))
    return keyed
