"""Sends whole pipelines to Ray, one task each. Ray places them, and runs again any whose worker dies."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from shared.cli.output import Say
from shared.errors import count
from shared.machine.ray_cluster import failure, joined
from train.compute.scheduler import Elsewhere, Workers, start_workers


def _on_worker(pickled: bytes, fits: int, rows: int, gpu: bool) -> tuple[Any, list[str]]:
    from ray import cloudpickle

    said: list[str] = []
    with start_workers(fits=fits, rows=rows, gpu=gpu, say=said.append) as workers:
        return cloudpickle.dumps(cloudpickle.loads(pickled)(workers)), said


@contextmanager
def on_ray(address: str | bool, *, pipelines: int, fits: int, rows: int, gpu: bool, say: Say) -> Iterator[Elsewhere]:
    """`fits` are each pipeline's. `gpu` asks for a GPU each, if the cluster has any."""
    with joined(address) as cluster:
        import ray

        gpu = gpu and cluster.gpus > 0
        cores = cluster.shares(gpu=gpu, most_cores=cluster.cores // pipelines)[1]
        say(f"Ray has {cluster}. Each fit gets {count(cores, 'core')}{' and a GPU' if gpu else ''}.")
        task = ray.remote(num_cpus=cores, num_gpus=int(gpu))(_on_worker)
        begun: list[tuple[Any, Future[Any]]] = []
        told: set[str] = set()

        def run(work: Callable[[Workers], Any]) -> Any:
            # Pickled here, since Ray would hand arrays over read-only.
            call = task.remote(ray.cloudpickle.dumps(work), fits, rows, gpu)
            begun.append((call, future := call.future()))
            try:
                result, said = future.result()
            except ray.exceptions.RayError as error:
                raise failure(error) from error
            for line in set(said) - told:
                told.add(line)
                say(line)
            return ray.cloudpickle.loads(result)

        try:
            yield run
        finally:
            for call, future in begun:
                if future.cancel():
                    ray.cancel(call, force=True)
