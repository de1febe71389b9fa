import time

import numpy as np
import pytest
import torch

from extract.device import Device, choose_device
from extract.encoders.towers import Network
from extract.runner import Runner
from extract.stages import in_threads
from shared.errors import InputError

FULL, HALF = Device("cpu", torch.float32, "test"), Device("cpu", torch.float16, "test")
ROWS = np.arange(1, 41, dtype=np.float32).reshape(20, 2)


def network(run):
    return Network(torch.nn.Linear(1, 1), lambda model, x: run(x.to(model.weight.dtype)))


def test_the_batch_is_halved_until_it_fits_and_stays_so():
    sizes = []

    def run(x):
        sizes.append(len(x))
        if len(x) > 6:
            raise torch.OutOfMemoryError
        return x

    assert Runner(network(run), FULL)(ROWS).tolist() == ROWS.tolist()
    assert sizes == [20, 10, 5, 5, 5, 5]


def test_an_overflow_in_half_precision_is_redone_in_float32():
    runner = Runner(network(lambda x: x * 2048 / 2048), HALF)
    assert runner(ROWS).tolist() == ROWS.tolist()
    assert runner.dtype == torch.float16


def test_what_is_never_finite_is_a_row_of_nan():
    vectors = Runner(network(lambda x: 1 / (x - 40)), HALF)(ROWS)
    assert np.isnan(vectors[-1]).all()
    assert np.isfinite(vectors[:-1]).all()


def test_a_model_that_half_precision_spoils_runs_in_float32():
    runner = Runner(network(lambda x: x + 8192 - 8192 + 0.5), HALF)
    assert runner(ROWS).tolist() == (ROWS + 0.5).tolist()
    assert runner.dtype == torch.float32


@pytest.mark.parametrize(
    ("native", "precision", "dtype"),
    [(True, "auto", torch.bfloat16), (False, "auto", torch.float32), (True, "fp32", torch.float32)],
)
def test_without_a_gpu_the_cpu_is_used_at_its_best_precision(monkeypatch, native, precision, dtype):
    monkeypatch.setattr("extract.device.cpu_has_bfloat16", lambda: native)
    device = choose_device("cuda", precision)
    assert (device.kind, device.dtype, bool(device.why_not_gpu)) == ("cpu", dtype, True)
    with pytest.raises(InputError, match="--require-gpu"):
        choose_device("auto", require_gpu=True)


def test_a_stage_keeps_order_and_takes_only_a_few_items_ahead():
    taken = []
    results = in_threads(
        lambda at: time.sleep(at % 3 / 1000) or at, (taken.append(at) or at for at in range(50)), 3, ahead=4
    )
    for at, result in enumerate(results):
        assert result == at
        assert len(taken) <= at + 4
    assert len(taken) == 50
