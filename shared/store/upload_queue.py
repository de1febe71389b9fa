"""What the service has acknowledged and nobody has published yet: an SQLite file beside the store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_TABLE = """
create table if not exists uploads (
    number integer primary key autoincrement, listing text not null, facts text, vectors blob
)
"""
_BUSY_SECONDS = 60


class UploadQueue:
    """In the order of acknowledgement, whichever process added them. A removal has no `facts`."""

    def __init__(self, store: Path) -> None:
        store = store.resolve()
        self.path = store.with_name(f"{store.name}.uploads")

    def __len__(self) -> int:
        return sum(number for (number,) in self._rows("select count(*) from uploads"))

    def add(self, listing: str, facts: str | None = None, vectors: bytes = b"") -> None:
        """Returns once it is on the disk."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._connected() as database:
            database.execute("pragma auto_vacuum = full")
            database.execute(_TABLE)
            database.execute("insert into uploads values (null, ?, ?, ?)", (listing, facts, vectors))

    def waiting(self) -> Iterator[tuple[int, str, str | None, bytes]]:
        """Each one's number, listing, facts and vectors. They are read singly, so that `add` never waits long."""
        for (number,) in self._rows("select number from uploads order by number"):
            yield from self._rows("select * from uploads where number = ?", number)

    def listings(self) -> dict[int, str]:
        """Each waiting change's listing, by its number."""
        return dict(self._rows("select number, listing from uploads"))

    def is_present(self, listing: str) -> bool | None:
        """What the latest change to this listing leaves; None if none waits."""
        latest = self._rows("select facts is not null from uploads where listing = ? order by number desc", listing)
        return bool(latest[0][0]) if latest else None

    def forget(self, up_to: int) -> None:
        self._rows("delete from uploads where number <= ?", up_to)

    def _rows(self, statement: str, *values: object) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._connected() as database:
            made = database.execute("select 1 from sqlite_master where name = 'uploads'").fetchall()
            return database.execute(statement, values).fetchall() if made else []

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)) as database:
                database.execute("pragma synchronous = extra")
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(f"{self.path}, which holds the service's unpublished uploads: {error}") from error
