import asyncio

from hypothesis import given
from hypothesis import strategies as st

from extract.serve.batcher import Batcher


def answers(requests, lanes=1, most=8):
    batches = []

    def work(items):
        batches.append(items)
        return [1 / item for item in items]

    async def all_at_once():
        batcher = Batcher(work, lanes, most)
        return await asyncio.gather(*map(batcher, requests), return_exceptions=True)

    return asyncio.run(all_at_once()), batches


def test_the_first_request_starts_at_once_and_those_behind_it_share_a_batch():
    assert answers([[1], [2], [4], [5, 8]]) == ([[1], [0.5], [0.25], [0.2, 0.125]], [[1], [2, 4, 5, 8]])


@given(st.lists(st.lists(st.integers(0, 9), max_size=12), max_size=10), st.integers(1, 3), st.integers(1, 8))
def test_each_request_gets_its_own_results_and_only_the_one_at_fault_fails(requests, lanes, most):
    results, batches = answers(requests, lanes, most)
    for request, result in zip(requests, results, strict=True):
        assert isinstance(result, ZeroDivisionError) if 0 in request else result == [1 / item for item in request]
    assert all(0 < len(batch) <= most for batch in batches)
