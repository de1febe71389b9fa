"""Publishes a store's waiting uploads. The service runs this module as a process, with the store's path."""

import sys
from pathlib import Path

from extract.writing.parts import Parts
from extract.writing.publish import publish
from extract.writing.run_changes import Update
from shared.cli.run import run_command
from shared.store.reader import open_store


def publish_uploads(store: Path) -> None:
    with open_store(store, may_be_new=True) as opened, Parts(store, adopt=False) as parts:
        try:
            publish(opened, Update(), parts)
        finally:  # the queue still has them, and each failed attempt would leave another copy
            parts.discard(unused_too=True)


if __name__ == "__main__":
    raise SystemExit(run_command(lambda: publish_uploads(Path(sys.argv[1]))))
