"""An engine whose pipelines run on Ray. This process still finds, reads and writes, so nodes need no shared disk.

Ray places the workers, carries the batches and restarts what dies. Here a batch only waits for a free worker.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from extract.cluster.worker import Assignment, Reply, Worker
from extract.encoders.choice import Choice
from extract.inference.batch import EncodedBatch
from extract.inference.engine import Engine, Hardware
from extract.process.stopwatch import add_times, timed
from extract.process.streams import in_batches
from extract.runtimes.device import Device
from extract.runtimes.runner import Mode
from shared.cli.output import Say
from shared.errors import InputError, count
from shared.machine.ray_cluster import Cluster, check_ray_installed, failure, joined
from shared.store.reader import Kind

_CORES_A_WORKER = 4  # without a GPU. Each worker holds its own copy of the models, about 1.5 GB
_RESTARTS = 20
_TRIES_A_BATCH = 4
_PATIENCE_SECONDS = 120


class RayEngine(Engine):
    def __init__(
        self, choices: Sequence[Choice], hardware: Hardware, say: Say, address: str | bool, stack: ExitStack
    ) -> None:
        """The cluster is joined only if there is work, and is left when `stack` closes."""
        check_ray_installed()
        super().__init__(choices, hardware, say)
        self._address = address
        self._stack = stack
        self._pipelines: list[RayPipeline] = []

    @cached_property
    def _cluster(self) -> Cluster:
        return self._stack.enter_context(joined(self._address))

    @cached_property
    def device(self) -> Device:
        """Each worker's."""
        asked = self._hardware
        cluster = self._cluster
        gpu = asked.device != "cpu" and cluster.gpus > 0
        if asked.require_gpu and not gpu:
            cause = "--device cpu was given" if cluster.gpus else "the Ray cluster has no GPU"
            raise InputError(f"--require-gpu cannot be met: {cause}.", "Leave it out to run on the CPU.")
        _, cores = cluster.shares(gpu=gpu, most_cores=_CORES_A_WORKER)
        return Device("cuda" if gpu else "cpu", asked.precision == "auto", "Ray", threads=cores)

    @cached_property
    def _workers(self) -> list[Any]:
        gpu = self.device.kind == "cuda"
        number, cores = self._cluster.shares(gpu=gpu, most_cores=_CORES_A_WORKER)
        self._say(f"Ray has {self._cluster}. Starting {count(number, 'worker')} on {'GPUs' if gpu else 'the CPU'}.")
        import ray

        needs = {"num_cpus": cores, "num_gpus": int(gpu), "max_concurrency": self.device.lanes}
        actor = ray.remote(max_restarts=_RESTARTS, **needs)(Worker)
        workers = [actor.remote() for _ in range(number)]
        # Otherwise leaving ends them, and quietly: Ray prints an error for killing one that is still loading.
        if self._cluster.borrowed:
            for worker in workers:
                self._stack.callback(ray.kill, worker)
        return workers

    @property
    def where(self) -> str:
        replies = [reply for pipeline in self._pipelines for reply in pipeline.replies.values()]
        used = {worker for pipeline in self._pipelines for worker in pipeline.replies}
        return f"{count(len(used), 'Ray worker')}: {'; '.join(sorted({reply.where for reply in replies}))}"

    @property
    def modes(self) -> dict[str, Mode]:
        replies = (reply for pipeline in self._pipelines for reply in pipeline.replies.values())
        return {name: mode for reply in replies for name, mode in reply.modes.items()}

    def photo_pipeline(self, names: Iterable[str], photos: int) -> Any:
        each = photos // len(self._workers)
        return self._pipeline("photos", names, each, self.device.photos_per_batch(each))

    def text_pipeline(self, name: str) -> Any:
        return self._pipeline("texts", [name], 0, self.device.most_texts)

    def prompt_pipeline(self, name: str) -> Any:
        return self._pipeline("prompts", [name], 0, self.device.most_texts)

    def _pipeline(self, kind: Kind, names: Iterable[str], expected: int, size: int) -> "RayPipeline | None":
        checkpoints = [self.checkpoint(name, download=True) for name in names]
        found = [each for each in checkpoints if each and kind in each.kinds]
        if not found:
            return None
        encoders = {each.name: (each.fingerprint(kind), each.source) for each in found}
        assignment = Assignment(kind, encoders, replace(self._hardware, device=self.device.kind), expected)
        # One batch more than its lanes, so that the next has arrived when a lane is free.
        self._pipelines.append(RayPipeline(assignment, size, self._workers * (self.device.lanes + 1), self._say))
        return self._pipelines[-1]


@dataclass
class _Batch:
    items: list[Any]
    tries: int = 0


class RayPipeline:
    """A slot is a worker's room for one batch. It opens once the worker has loaded, and again after a restart."""

    def __init__(self, assignment: Assignment, size: int, slots: list[Any], say: Say) -> None:
        self.encoders = assignment.encoders
        self.replies: dict[Any, Reply] = {}
        """Each worker's latest, without its vectors."""
        self._assignment = assignment
        self._size = size
        self._say = say
        self._free: deque[Any] = deque()
        self._waiting: deque[_Batch] = deque()
        self._calls: dict[Any, tuple[Any, _Batch | None]] = {}
        for worker in slots:
            self._open(worker)
        with timed("wait for Ray's workers"):
            while not self._free:
                self._settle_one()

    def run(self, items: Iterable[Any], expected: int = 0) -> Iterator[EncodedBatch]:
        """In the order in which they finish. A batch whose worker died goes to the next that is free."""
        if self._assignment.kind == "texts":
            items = sorted(items, key=lambda item: -len(item[1]))
        unfinished = 0
        for batch in in_batches(items, self._size):
            self._waiting.append(_Batch(batch))
            unfinished += 1
            while self._send():
                if reply := self._settle_one():
                    unfinished -= 1
                    yield from reply.batches
        while unfinished:
            self._send()
            if reply := self._settle_one():
                unfinished -= 1
                yield from reply.batches

    def _open(self, worker: Any) -> None:
        self._calls[worker.load.options(max_task_retries=-1).remote(self._assignment)] = (worker, None)

    def _send(self) -> bool:
        """Gives whether any batch still waits."""
        while self._free and self._waiting:
            worker = self._free.popleft()
            batch = self._waiting.popleft()
            self._calls[worker.encode.remote(self._assignment, batch.items)] = (worker, batch)
        return bool(self._waiting)

    def _settle_one(self) -> Reply | None:
        import ray

        while True:
            ready, _ = ray.wait(list(self._calls), timeout=_PATIENCE_SECONDS)
            if ready:
                break
            self._say("Still waiting for Ray's workers. They may be fetching weights; `ray status` shows any shortage.")
        worker, batch = self._calls.pop(ready[0])
        try:
            reply = ray.get(ready[0])
        except ray.exceptions.RayTaskError as error:
            raise failure(error) from error
        except ray.exceptions.RayError as error:
            if batch:
                batch.tries += 1
                self._waiting.append(batch)
                self._open(worker)
                hopeless = batch.tries == _TRIES_A_BATCH
            else:  # it died while loading, which matters only if no other worker is left
                hopeless = not self._calls and not self._free
            if hopeless:
                raise failure(error) from error
            return None
        self._free.append(worker)
        if batch:
            self.replies[worker] = replace(reply, batches=[])
            add_times(reply.times)
        return reply
