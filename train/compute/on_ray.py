"""Sends work to Ray, one task a piece. Ray places them, and runs again any whose worker dies."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from shared.cli.output import Say
from shared.errors import count
from shared.machine.ray_cluster import failure, joined
from train.compute.scheduler import Scheduler, start_scheduler

Piece = Callable[[bool, Say], Any]
"""It is told whether it has a GPU, and how to reach the user."""
Spread = Callable[[Sequence[Piece]], Generator[tuple[int, Any], None, None]]
"""Gives each piece's position and result as it ends. Closing it cancels the rest."""
Work = Callable[[Scheduler], Any]
Cluster = Callable[[Sequence[Work], Callable[[], object]], list[Any]]
"""Runs each piece of work with another machine's scheduler, and calls back as each ends. Gives what they return."""


def _on_worker(pickled: bytes, gpu: bool) -> tuple[bytes, list[str]]:
    from ray import cloudpickle

    said: list[str] = []
    return cloudpickle.dumps(cloudpickle.loads(pickled)(gpu, said.append)), said


@contextmanager
def spreading(address: str | bool, *, at_once: int, gpu: bool, say: Say) -> Iterator[Spread]:
    """The cores are shared among `at_once` pieces. `gpu` asks for a GPU each, if the cluster has any."""
    with joined(address) as cluster:
        import ray

        gpu = gpu and cluster.gpus > 0
        cores = cluster.shares(gpu=gpu, most_cores=cluster.cores // at_once)[1]
        say(f"Ray has {cluster}. Each fit gets {count(cores, 'core')}{' and a GPU' if gpu else ''}.")
        task = ray.remote(num_cpus=cores, num_gpus=int(gpu))(_on_worker)
        told: set[str] = set()

        def spread(pieces: Sequence[Piece]) -> Generator[tuple[int, Any], None, None]:
            # Pickled here, since Ray would hand arrays over read-only.
            calls = [task.remote(ray.cloudpickle.dumps(piece), gpu) for piece in pieces]
            futures = [call.future() for call in calls]
            try:
                for future in as_completed(futures):
                    pickled, said = future.result()
                    for line in set(said) - told:
                        told.add(line)
                        say(line)
                    yield futures.index(future), ray.cloudpickle.loads(pickled)
            except ray.exceptions.RayError as error:
                raise failure(error) from error
            finally:
                for call, future in zip(calls, futures, strict=True):
                    if future.cancel():
                        ray.cancel(call, force=True)

        yield spread


def _scheduled(work: Work, fits: int, rows: int, gpu: bool, say: Say) -> Any:
    with start_scheduler(fits=fits, rows=rows, gpu=gpu, say=say) as scheduler:
        return work(scheduler)


@contextmanager
def on_ray(address: str | bool, *, pipelines: int, fits: int, rows: int, gpu: bool, say: Say) -> Iterator[Cluster]:
    """For whole pipelines. `fits` are each one's."""
    with spreading(address, at_once=pipelines, gpu=gpu, say=say) as spread:

        def run(pieces: Sequence[Work], one_done: Callable[[], object]) -> list[Any]:
            results = {}
            with closing(spread([partial(_scheduled, work, fits, rows) for work in pieces])) as ended:
                for at, result in ended:
                    results[at] = result
                    one_done()
            return [results[at] for at in range(len(pieces))]

        yield run
