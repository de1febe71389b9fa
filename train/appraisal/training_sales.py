"""The sales that a model learned from, as it shows them: as comparables, on a map, and as a home's own history."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.tables.cells import stated
from shared.tables.dates import iso_dates
from shared.tables.kinds import ADDRESSES
from shared.tables.roles import DATE_PARTS, Column, named
from train.data.unit_columns import converted_amounts
from train.features.columns import level_codes
from train.rows.homes import Arrays, Homes
from train.state import Saved

Rows = np.ndarray | slice


@dataclass
class Labels(Saved, tag="labels"):
    """One category of the training sales."""

    levels: np.ndarray
    """As the model reads them, the commonest first. An empty cell is a level too."""
    spellings: np.ndarray
    """For each level, as the tables most often wrote it."""
    codes: np.ndarray
    """For each sale, its level's number."""

    @classmethod
    def of(cls, labels: np.ndarray, cells: pd.Series) -> "Labels":
        levels = pd.Series(labels).value_counts().index
        pairs = pd.DataFrame({"level": labels, "cell": cells.to_numpy()}).value_counts().index.to_frame(index=False)
        spellings = stated(pairs.groupby("level").cell.first()[levels])
        codes = levels.get_indexer(labels).astype(np.int32)
        return cls(levels.to_numpy(dtype=object), spellings.to_numpy(dtype=object), codes)

    def codes_of(self, labels: np.ndarray) -> np.ndarray:
        """-1 for a label that is empty or new."""
        return level_codes(labels, self.levels)

    def spelled(self, labels: np.ndarray) -> np.ndarray:
        codes = self.codes_of(labels)
        return np.where(codes >= 0, self.spellings[codes], labels)


@dataclass
class TrainingSales(Saved, tag="training sales"):
    """By date. Every array has an entry for each sale."""

    ids: np.ndarray
    keys: np.ndarray
    """A number for each home, and 0 where unknown."""
    prices: np.ndarray
    days: np.ndarray
    places: np.ndarray
    numbers: Arrays
    """With `labels`, every column. A model of format 1 has only those by which it chose comparables."""
    labels: dict[str, Labels]
    written: Arrays
    """The cells that those cannot give back: the home, its address, its texts, and amounts that were converted."""
    effects: Arrays
    """What each sale's photos, and its text, add to the typical home, on the learners' scale."""
    currency: str
    """A code or a sign; "" if unknown."""

    @classmethod
    def of(
        cls,
        homes: Homes,
        cells: pd.DataFrame,
        columns: Mapping[str, Column],
        *,
        ids: np.ndarray,
        keys: np.ndarray,
        prices: np.ndarray,
        texts: list[str],
        effects: Arrays,
        currency: str,
    ) -> "TrainingSales":
        """All rows come in order of date. `texts` are the text columns that the model reads."""
        as_written = [*named(columns, "home", "place"), *_address(columns), *texts, *converted_amounts(columns)]
        written = {name: cells[name].to_numpy(dtype=object) for name in as_written}
        labels = {name: Labels.of(each, cells[name]) for name, each in homes.categories.items()}
        return cls(ids, keys, prices, homes.days, homes.places, homes.numbers, labels, written, effects, currency)

    def __len__(self) -> int:
        return len(self.ids)

    def homes(self, rows: Rows = slice(None)) -> Homes:
        """As the pipeline takes them, but without photos or texts."""
        ids = self.ids[rows]
        return replace(
            Homes.blank(len(ids)).on_days(self.days[rows]),
            ids=ids,
            places=self.places[rows],
            numbers={name: values[rows] for name, values in self.numbers.items()},
            categories={name: each.levels[each.codes[rows]] for name, each in self.labels.items()},
        )

    def table(self, columns: Mapping[str, Column], rows: Rows = slice(None)) -> pd.DataFrame:
        """Under fixed names, and indexed by position."""
        ids = self.ids[rows]

        def written(names: list[str]) -> pd.Series:
            held = [self.written[name][rows] for name in names if name in self.written]
            return stated(pd.Series(held[0] if held else [""] * len(ids), dtype="str"))

        table = {
            "id": ids,
            "parcel": written(named(columns, "home")).array,
            "address": written(_address(columns)).array,
            "date": iso_dates(self.days[rows]),
            "price": self.prices[rows],
            "latitude": self.places[rows, 0],
            "longitude": self.places[rows, 1],
        }
        return pd.DataFrame(table, index=np.arange(len(self))[rows])

    def cells(self, rows: Rows, columns: Mapping[str, Column]) -> pd.DataFrame:
        """As rows to value: under the user's names, indexed by position, and with no price or sale date."""
        homes = self.homes(rows)
        cells = self.facts(homes, [name for name in homes.columns if name in columns], columns)
        cells |= {name: written[rows] for name, written in self.written.items()}
        cells |= dict.fromkeys(named(columns, "id"), homes.ids)
        unheld = dict.fromkeys(named(columns, "number", "category"), "")
        wanted = [
            name for name in columns if name in unheld | cells and columns[name].role not in (*DATE_PARTS, "target")
        ]
        return pd.DataFrame(unheld | cells, index=np.arange(len(self))[rows])[wanted]

    def facts(self, homes: Homes, names: Iterable[str], columns: Mapping[str, Column]) -> Arrays:
        """Some columns of any homes, to be read by people: numbers as floats, and dates and labels as text."""
        facts = {}
        for name in names:
            if name in homes.numbers:
                facts[name] = iso_dates(homes.numbers[name]) if columns[name].dates else homes.numbers[name]
            elif name in self.labels:
                facts[name] = self.labels[name].spelled(homes.categories[name])
            else:
                facts[name] = homes.categories[name]
        return facts

    def of_homes(self, keys: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sales of the homes with these keys, up to their days: each one's row among those, and its position."""
        sales = np.flatnonzero(np.isin(self.keys, keys[keys != 0]))
        sales = sales[np.argsort(self.keys[sales], kind="stable")]
        starts, ends = (np.searchsorted(self.keys[sales], keys, side) for side in ("left", "right"))
        rows = np.repeat(np.arange(len(keys)), ends - starts)
        sales = np.concatenate([sales[start:end] for start, end in zip(starts, ends, strict=True)])
        earlier = ~(self.days[sales] > days[rows])
        return rows[earlier], sales[earlier]


def address_of(cells: pd.Series, columns: Mapping[str, Column]) -> str:
    return next((cells[name] for name in _address(columns) if name in cells), "")


def _address(columns: Mapping[str, Column]) -> list[str]:
    return [name for name, column in columns.items() if column.reason == ADDRESSES][:1]
