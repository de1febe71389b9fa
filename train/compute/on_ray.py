"""Sends whole pipelines to Ray, one task each. Ray places them, and runs again any whose worker dies."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import contextmanager
from typing import Any

from shared.cli.output import Say
from shared.errors import count
from shared.machine.ray_cluster import failure, joined
from train.compute.scheduler import Scheduler, start_scheduler

Work = Callable[[Scheduler], Any]
Cluster = Callable[[Sequence[Work], Callable[[], object]], list[Any]]
"""Runs each piece of work with another machine's scheduler, and calls back as each ends. Gives what they return."""


def _on_worker(pickled: bytes, fits: int, rows: int, gpu: bool) -> tuple[bytes, list[str]]:
    from ray import cloudpickle

    said: list[str] = []
    with start_scheduler(fits=fits, rows=rows, gpu=gpu, say=said.append) as scheduler:
        return cloudpickle.dumps(cloudpickle.loads(pickled)(scheduler)), said


@contextmanager
def on_ray(address: str | bool, *, pipelines: int, fits: int, rows: int, gpu: bool, say: Say) -> Iterator[Cluster]:
    """`fits` are each pipeline's. `gpu` asks for a GPU each, if the cluster has any."""
    with joined(address) as cluster:
        import ray

        gpu = gpu and cluster.gpus > 0
        cores = cluster.shares(gpu=gpu, most_cores=cluster.cores // pipelines)[1]
        say(f"Ray has {cluster}. Each fit gets {count(cores, 'core')}{' and a GPU' if gpu else ''}.")
        task = ray.remote(num_cpus=cores, num_gpus=int(gpu))(_on_worker)
        told: set[str] = set()

        def run(pieces: Sequence[Work], one_done: Callable[[], object]) -> list[Any]:
            # Pickled here, since Ray would hand arrays over read-only.
            calls = [task.remote(ray.cloudpickle.dumps(work), fits, rows, gpu) for work in pieces]
            futures = [call.future() for call in calls]
            try:
                for future in as_completed(futures):
                    for line in set(future.result()[1]) - told:
                        told.add(line)
                        say(line)
                    one_done()
            except ray.exceptions.RayError as error:
                raise failure(error) from error
            finally:
                for call, future in zip(calls, futures, strict=True):
                    if future.cancel():
                        ray.cancel(call, force=True)
            return [ray.cloudpickle.loads(future.result()[0]) for future in futures]

        yield run
