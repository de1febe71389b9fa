import threading

import pytest
from threadpoolctl import threadpool_info

from shared.cli.output import silent
from train.compute.scheduler import Scheduler, blas_threads


@pytest.fixture
def scheduler(request):
    scheduler = Scheduler(getattr(request, "param", 1), 1, gpu=False, say=silent)
    yield scheduler
    scheduler.close()


def test_tasks_wait_for_what_they_need_and_the_highest_priority_goes_first(scheduler):
    go, order = threading.Event(), []
    first = scheduler.submit(go.wait, priority=0)
    tasks = [scheduler.submit(lambda at=at: order.append(at) or at, priority=at) for at in (1, 3, 2)]
    total = scheduler.submit(lambda *results: sum(results), first, *tasks, priority=9)
    go.set()
    assert (total.result(timeout=5), order) == (7, [3, 2, 1])


def test_a_failure_reaches_the_tasks_that_need_it(scheduler):
    with pytest.raises(ZeroDivisionError):
        scheduler.submit(str, scheduler.submit(lambda: 1 / 0, priority=0), priority=0).result(timeout=5)


@pytest.mark.parametrize("scheduler", [1, 2, 5], indirect=True)
def test_tasks_may_share_out_work_of_their_own_without_running_out_of_threads(scheduler):
    tasks = [scheduler.submit(lambda: scheduler.map(abs, range(-50, 0)), priority=0) for _ in range(8)]
    assert [task.result(timeout=5) for task in tasks] == [list(range(50, 0, -1))] * 8


def test_overlapping_limits_on_blas_put_back_the_programs_own():
    def limits():
        return {pool["num_threads"] for pool in threadpool_info() if "scipy_openblas" in pool["filepath"]}

    with blas_threads(2):
        own = limits()
        first, second = blas_threads(1), blas_threads(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert limits() <= {1}
        second.__exit__(None, None, None)
        assert limits() == own
