"""Starts a real service on a free loopback port, for tests and benchmarks."""

import base64
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[str]
    url: str


def data_uri(content: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def running_service(store: Path, *options: object, **environment: str) -> AbstractContextManager[Service]:
    """The extractor's."""
    return _running(["extract.serve", "--store", store.resolve(), *options], environment)


def running_valuer(model: Path, *options: object, **environment: str) -> AbstractContextManager[Service]:
    return _running(["train.serve", model.resolve(), *options], environment)


@contextmanager
def _running(arguments: list[object], environment: dict[str, str]) -> Iterator[Service]:
    command = [sys.executable, "-m", *arguments, "--port", "0"]
    with subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"HOMEWORTH_TOKEN": ""} | environment,
        cwd=Path(__file__).parents[1],
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            found = next(filter(None, (re.search(r" at (http://\S+)", line) for line in process.stdout or ())), None)
            if not found:
                raise SystemExit("The service did not start.")
            yield Service(process, found[1])
        finally:
            process.kill()
