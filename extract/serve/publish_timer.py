"""Decides when acknowledged changes go into the store's file."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from extract.serve.metrics import Metrics
from shared.cli.output import Say

# A publish rewrites the whole store. Resting this many times as long keeps it to a ninth of one core at any size.
REST = 8


class PublishTimer:
    def __init__(self, store: Path, metrics: Metrics, say: Say) -> None:
        self._store = store
        self._metrics = metrics
        self._say = say
        self._woken = asyncio.Event()
        self._closing = asyncio.Event()
        self._due = False
        self.seconds: float | None = None
        """How long the last publish took."""
        self.problem = ""
        """Why the last publish failed."""

    def wake(self) -> None:
        self._due = True
        self._woken.set()

    def close(self) -> None:
        """Let `run` end, after one last publish if anything waits."""
        self._closing.set()
        self._woken.set()

    async def run(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            last = self._closing.is_set()
            if self._due:
                self._due = False
                start = time.monotonic()
                await self._publish()
                self.seconds = time.monotonic() - start
            if last:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), REST * (self.seconds or 0))

    async def _publish(self) -> None:
        problem = await asyncio.to_thread(_publish_apart, self._store)
        if problem != self.problem:
            self._say(f"The uploads are safe, but not published: {problem}" if problem else "Publishing works again.")
        self.problem = problem
        self._metrics.publishes.labels("failed" if problem else "done").inc()
        if problem:
            self.wake()


def _publish_apart(store: Path) -> str:
    """In a process of its own: a large store takes gigabytes, and holds Python's lock for seconds. Gives any error."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "extract.serve.publish_once", str(store)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            errors="replace",
            start_new_session=True,  # Ctrl-C drains the service, and should not cut this short
        )
    except OSError as error:
        return str(error)
    if not done.returncode:
        return ""
    lines = done.stderr.strip().splitlines() or [f"its process ended with status {done.returncode}"]
    return lines[-1].removeprefix("error: ")
