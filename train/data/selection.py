"""Some rows of tables that have been read, as if the files had held no others."""

from dataclasses import replace

import numpy as np

from shared.tables.layout import Table
from shared.tables.listings import Listings
from train.data.sales import Sales


def take_sales(sales: Sales, rows: np.ndarray) -> Sales:
    """`rows` are positions, in order."""
    listings = take_listings(sales.listings, rows)
    return replace(sales, listings=listings, held_out=sales.held_out[rows], only_valued=sales.only_valued[rows])


def take_listings(listings: Listings, rows: np.ndarray) -> Listings:
    """Rows keep their line numbers. A table with none left is dropped."""
    kept = np.zeros(len(listings.cells), dtype=bool)
    kept[rows] = True
    masks = _split(kept, [len(table.cells) for table in listings.tables])
    tables = [_take_table(table, mask) for table, mask in zip(listings.tables, masks, strict=True) if mask.any()]
    return Listings(tables, listings.cells[kept].reset_index(drop=True))


def _take_table(table: Table, kept: np.ndarray) -> Table:
    sheets = zip(table.sheet_rows, _split(kept, list(table.sheet_rows.values())), strict=False)
    return replace(
        table,
        cells=table.cells[kept],
        excess=table.excess[kept],
        sheet_rows={name: int(mask.sum()) for name, mask in sheets},
        typed={name: values[kept] for name, values in table.typed.items()},
    )


def _split(mask: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
    return np.split(mask, np.cumsum(sizes, dtype=int)[:-1])
