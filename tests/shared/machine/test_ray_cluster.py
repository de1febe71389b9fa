import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.errors import InputError
from shared.machine.ray_cluster import Cluster, without_usage_process


@pytest.mark.parametrize(
    ("nodes", "gpu", "shares"),
    [
        ([(96, 8)], True, (8, 12)),
        ([(4, 0), (64, 4), (16, 2)], True, (6, 8)),
        ([(2, 4)], True, (4, 0)),
        ([(1, 0), (1, 0)], False, (2, 1)),
        ([(6, 0)], False, (2, 3)),
        ([(16, 1), (8, 0)], False, (6, 4)),
    ],
)
def test_workers_and_their_cores(nodes, gpu, shares):
    assert Cluster(nodes).shares(gpu=gpu, most_cores=4) == shares


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(0, 8)), min_size=1, max_size=5), st.integers(0, 64))
def test_every_worker_finds_room_on_some_node(nodes, most):
    workers, cores = Cluster(nodes).shares(gpu=False, most_cores=most)
    assert 1 <= workers <= sum(size // cores for size, _ in nodes)
    assert cores <= max(1, most)


def test_a_ray_whose_usage_process_cannot_be_stopped_is_refused(monkeypatch):
    node = pytest.importorskip("ray._private.node").Node
    original = node.start_api_server
    with without_usage_process():
        assert node.start_api_server is not original
    assert node.start_api_server is original
    monkeypatch.delattr(node, "start_api_server")
    with pytest.raises(InputError, match="pip install"), without_usage_process():
        pytest.fail("Ray would have been started")
