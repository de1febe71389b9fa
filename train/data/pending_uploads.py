"""Changes that the service has acknowledged and not yet put in the store."""

import shlex
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from shared.cli.output import Say
from shared.errors import InputError, count, some
from shared.store.upload_queue import UploadQueue

# Above the times within which docs/service.md says that a running service publishes.
PATIENCE_SECONDS = 30
_SECONDS_A_GB = 90


def wait_for_uploads(store: Path, say: Say, ids: Collection[str] | None = None) -> None:
    """Return once the store has what is acknowledged by now, for these listings or else for all."""
    queue = UploadQueue(store)
    awaited = {}
    with suppress(OSError):  # the store is whole without the queue, which this user may not be allowed to read
        awaited = queue.listings()
    if awaited and ids is not None:
        wanted = set(ids)
        awaited = {number: listing for number, listing in awaited.items() if listing in wanted}
    if not awaited:
        return
    listings = list(dict.fromkeys(awaited.values()))
    which = f"changes to {count(len(listings), 'listing')} ({some(listings)})"
    say(f"Waiting for the service to publish {which}.")
    patience = PATIENCE_SECONDS + _SECONDS_A_GB * (store.stat().st_size / 1e9 if store.exists() else 0)
    deadline = time.monotonic() + patience
    while max(awaited) in queue.listings():
        if time.monotonic() > deadline:
            raise InputError(
                f"{store} still lacks the service's {which}.",
                "If the service was killed, start it again, or run:\n"
                f"  python -m extract.serve.publish_once {shlex.quote(str(store))}",
            )
        time.sleep(0.2)
