"""A real Ray cluster of two nodes on this machine, on loopback and reporting nothing, for tests and benchmarks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from shared.machine.ray_cluster import without_usage_process

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # before Ray is imported
_QUICK_TO_MISS_A_NODE = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 1_000,
    "health_check_failure_threshold": 3,
}


@contextmanager
def two_nodes(cores: int = 1) -> Iterator[Any]:
    """Gives Ray's own `Cluster`, with its `address`. Each node has so many cores."""
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        with without_usage_process():
            cluster.add_node(num_cpus=cores, include_dashboard=False, _system_config=_QUICK_TO_MISS_A_NODE)
        cluster.add_node(num_cpus=cores)
        cluster.wait_for_nodes()
        yield cluster
    finally:
        cluster.shutdown()
