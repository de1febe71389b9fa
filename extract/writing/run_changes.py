"""What one run learned, and how it joins whatever the store holds when the run ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from shared.store.reader import FIELDS, Fingerprint, Kind, Sources, Store, among, frame


@dataclass
class Update:
    rows: dict[str, pd.DataFrame] = field(default_factory=lambda: {group: frame(group) for group in FIELDS})
    sources: Sources = field(default_factory=Sources)
    sales: set[str] = field(default_factory=set)
    """The tables that the user named as sales."""
    encoders: dict[tuple[Kind, str], tuple[Fingerprint, str]] = field(default_factory=dict)
    """Each encoder's fingerprint and source."""
    prune: bool = False
    departed: set[str] = field(default_factory=set)
    """Paths that have left the folders scanned. This and the next two are removed only by `prune`."""
    departed_texts: set[str] = field(default_factory=set)
    departed_tables: set[str] = field(default_factory=set)
    overwritten: set[str] = field(default_factory=set)
    """Tables that count as new, though the store knows their paths."""

    def merged_rows(self, old: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        new = self.rows
        left = pd.Series(list(self.departed_texts if self.prune else ()), dtype="str")
        uploaded = text_rows(old["uploads"])
        still_in_table = (old["uploads"].in_table == 1) & ~among(uploaded, left)
        in_table = still_in_table | among(uploaded, text_rows(new["texts"]))
        removed_texts = left[~among(left, uploaded)]
        gone = pd.Series(list(self.departed if self.prune else ()), dtype="str")
        examined = pd.concat([new["photos"].path, new["skipped"].path, gone])
        # A file that could not be opened this time keeps the vectors that it had.
        unopened = new["skipped"].path[new["skipped"]["size"] < 0]
        kept = {
            "photos": old["photos"][~among(old["photos"].path, examined) | among(old["photos"].path, unopened)],
            "texts": old["texts"][~among(text_rows(old["texts"]), removed_texts)],
            "skipped": old["skipped"][~among(old["skipped"].path, examined)],
            "prompts": old["prompts"],
            "listings": old["listings"],
            "uploads": old["uploads"].assign(in_table=in_table.astype("int64")),
        }
        merged = {group: pd.concat([kept[group], new[group]]).drop_duplicates() for group in FIELDS}
        merged["photos"] = merged["photos"].sort_values(["path", "listing_id"])
        merged["skipped"] = merged["skipped"].sort_values("path")
        return {group: rows.reset_index(drop=True) for group, rows in merged.items()}

    def merged_sources(self, store: Store) -> Sources:
        old = store.sources
        new = self.sources
        gone = self.departed_tables if self.prune else set()
        others = [table for table in old.tables if table not in new.tables and table not in gone]
        same_order = [table for table in old.tables if table in new.tables] == new.tables
        tables = old.tables if same_order and not gone else others + new.tables
        # By the store as it is now, since another run may have given it its first table, or promoted one.
        founding = not old.tables and not self.sales
        added = set() if founding else set(tables) - set(old.tables)
        unsold = (set(old.to_value) | added | self.overwritten) - self.sales
        return Sources(
            tables=tables,
            folders=list(dict.fromkeys(old.folders + new.folders)),
            columns=new.columns or old.columns,
            to_value=[table for table in tables if table in unsold],
            samples=new.samples if new.tables else old.samples,
            encoders=old.encoders | new.encoders,
        )


def text_rows(texts: pd.DataFrame) -> pd.Series:
    """One string that stands for each row of /texts."""
    return texts.listing_id + "\n" + texts["column"] + "\n" + texts.digest
