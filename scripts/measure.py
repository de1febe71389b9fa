"""Wall time and peak memory of a whole command, start-up included, and the time of a call."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 3
"""Rivals take turns this many times, and the median of each counts, as a machine's speed drifts."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    processor_seconds: float


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(*arguments: object, folder: Path | None = None) -> Cost:
    """Run this Python with these arguments."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise SystemExit(output.read())
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Cost(time.perf_counter() - start, gigabytes, usage.ru_utime + usage.ru_stime)
