"""Joining a Ray cluster, or starting one on this machine. Ray is an extra, and is imported only when asked for."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from shared.errors import InputError, Option, count, first_line

_CONNECT_SECONDS = 10
_UNTESTED_RAY = "2.62"  # the cap in pyproject.toml


@dataclass(frozen=True)
class Cluster:
    nodes: list[tuple[int, int]]
    """The cores and GPUs of each node that takes work."""
    borrowed: bool = False
    """Whether the caller's program had joined it, and stays in it afterwards."""

    @property
    def cores(self) -> int:
        return sum(cores for cores, _ in self.nodes)

    @property
    def gpus(self) -> int:
        return sum(gpus for _, gpus in self.nodes)

    def shares(self, *, gpu: bool, most_cores: int) -> tuple[int, int]:
        """How many equal workers fit, and the cores of each. With `gpu`, one for each GPU, with its node's share."""
        if gpu:
            return self.gpus, min(cores // gpus for cores, gpus in self.nodes if gpus)
        sizes = range(1, max(1, most_cores) + 1)
        workers = {size: sum(cores // size for cores, _ in self.nodes) for size in sizes}
        best = max(sizes, key=lambda size: (workers[size] * size, size))  # the most cores in use, then the largest
        return workers[best], best

    def __str__(self) -> str:
        return f"{count(len(self.nodes), 'node')} with {count(self.cores, 'core')} and {count(self.gpus, 'GPU')}"


def check_ray_installed() -> None:
    if not find_spec("ray"):
        raise InputError('--ray needs the extra "ray".', "Run pip install ray, here and on every node.")


@contextmanager
def joined(address: str | bool) -> Iterator[Cluster]:
    """True means $RAY_ADDRESS, or else a Ray of our own. A program that has called `ray.init` keeps its cluster."""
    check_ray_installed()
    address = address if isinstance(address, str) else os.environ.get("RAY_ADDRESS") or "local"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":  # in spite of its name, this keeps Ray on loopback on Linux too
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    ours = not ray.is_initialized()
    if ours:
        _connect(ray, address)
    try:
        resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [(int(each["CPU"]), int(each.get("GPU", 0))) for each in resources if each.get("CPU", 0) >= 1]
        if not nodes:
            raise InputError(f"The Ray cluster at {address} has no node with a CPU to give.", "Add one, and run again.")
        yield Cluster(nodes, borrowed=not ours)
    finally:
        if ours:
            ray.shutdown()


@contextmanager
def without_usage_process() -> Iterator[None]:
    """While a head node starts. Even with reports and the dashboard off, the process that serves them would ask
    three clouds' metadata addresses where it runs, and no setting stops it."""
    import ray

    try:
        node = import_module("ray._private.node").Node
        start_api_server = node.start_api_server
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"Ray {ray.__version__} cannot be started here without its process that contacts cloud providers.",
            f'Run pip install "ray<{_UNTESTED_RAY}", or start a cluster yourself and give its address with ',
            Option("ray", "ADDRESS"),
            ".",
        ) from error
    node.start_api_server = lambda *arguments, **options: None
    try:
        yield
    finally:
        node.start_api_server = start_api_server


def _connect(ray: Any, address: str) -> None:
    on_sigterm = signal.getsignal(signal.SIGTERM)
    local = address == "local"
    try:
        if address not in ("local", "auto"):  # Ray would go on trying a wrong address for many minutes
            where = urlsplit(address if "//" in address else f"//{address}")
            if not where.hostname or not where.port or where.scheme.startswith("http"):
                raise ValueError("it is not HOST:PORT")
            socket.create_connection((where.hostname, where.port), _CONNECT_SECONDS).close()
        with without_usage_process() if local else nullcontext():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(
            f'Ray cannot be reached at "{address}": {first_line(error)}.',
            "Give the address that `ray start ",
            Option("head"),
            "` printed, or ",
            Option("ray"),
            " alone for this machine.",
        ) from error
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_sigterm)


def failure(error: Exception) -> Exception:
    """What to raise for an error from Ray: bad input as it was raised on the worker, or else one line of the cause."""
    cause = getattr(error, "cause", None) or error
    if isinstance(cause, InputError):
        return InputError(*cause.args, column=cause.column)
    lines = [line.strip() for line in str(cause).splitlines() if line.strip()] or [type(cause).__name__]
    told = next((line for line in reversed(lines) if "Error: " in line), lines[0])
    return OSError(
        f"A Ray worker failed: {told[:300].rstrip('.')}. Check that every node has this version of Homeworth "
        "installed, and enough memory."
    )
