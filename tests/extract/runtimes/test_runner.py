import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from extract.encoders.towers import Network
from extract.runtimes import with_openvino, with_torch
from extract.runtimes.device import Device, choose_device
from extract.runtimes.runner import Mode, Runner
from shared.errors import InputError

ROWS = np.arange(1, 41, dtype=np.float32).reshape(20, 2)


@pytest.fixture
def runner_of(monkeypatch):
    """In float16, as on a GPU."""
    monkeypatch.setattr(with_torch, "half_precision", lambda device: torch.float16 if device.half else None)

    def make(run, half=True, compiled_rows=0):
        network = Network(torch.nn.Linear(1, 1), lambda model, x: run(x.to(model.weight.dtype)))
        return Runner(with_torch.TorchRuntime(network, Device("cpu", half, "test"), compiled_rows))

    return make


def test_the_batch_is_halved_until_it_fits_and_stays_so(runner_of):
    sizes = []

    def run(x):
        sizes.append(len(x))
        if len(x) > 6:
            raise torch.OutOfMemoryError
        return x

    assert runner_of(run, half=False)(ROWS).tolist() == ROWS.tolist()
    assert sizes == [20, 10, 5, 5, 5, 5]


def test_an_overflow_in_half_precision_is_redone_in_float32(runner_of):
    runner = runner_of(lambda x: x * 2048 / 2048)
    assert runner(ROWS).tolist() == ROWS.tolist()
    assert runner.mode.precision == "float16"


def test_what_is_never_finite_is_a_row_of_nan(runner_of):
    vectors = runner_of(lambda x: 1 / (x - 40))(ROWS)
    assert np.isnan(vectors[-1]).all()
    assert np.isfinite(vectors[:-1]).all()


def test_a_model_that_half_precision_spoils_runs_in_float32(runner_of):
    runner = runner_of(lambda x: x + 8192 - 8192 + 0.5)
    assert runner(ROWS).tolist() == (ROWS + 0.5).tolist()
    assert runner.mode.precision == "float32"


@pytest.mark.parametrize(
    ("identity", "offset", "checked_again"), [("known", 0, False), ("", 0, True), ("spoiled", 9, True)]
)
def test_only_a_passed_check_of_a_known_runtime_is_remembered(identity, offset, checked_again):
    prepared = []

    def prepare(offset):
        prepared.append(offset)
        return lambda inputs: inputs[0] - (offset or 0)

    modes = [(Mode("half", "toy"), partial(prepare, offset)), (Mode("exact", "toy"), partial(prepare, None))]
    for _ in range(2):
        prepared.clear()
        assert Runner(SimpleNamespace(identity=identity, modes=lambda: modes))(ROWS).tolist() == ROWS.tolist()
    assert (None in prepared) == checked_again


@pytest.mark.parametrize(("offset", "runtime"), [(0, "torch.compile"), (9, "torch")])
def test_a_compiled_model_gets_batches_of_one_size_and_only_if_it_agrees(runner_of, monkeypatch, offset, runtime):
    sizes = set()
    monkeypatch.setattr(torch, "compile", lambda network, dynamic: lambda x: sizes.add(len(x)) or network(x) - offset)
    runner = runner_of(lambda x: x, compiled_rows=32)
    assert (runner(ROWS).tolist(), runner.mode.runtime, sizes) == (ROWS.tolist(), runtime, {32})


@pytest.mark.parametrize(
    ("native", "precision", "first"),
    [(True, "auto", "bfloat16"), (False, "auto", "float32"), (True, "fp32", "float32")],
)
def test_without_a_gpu_the_cpu_is_used_at_its_best_precision(monkeypatch, native, precision, first):
    for runtime in (with_torch, with_openvino):
        monkeypatch.setattr(runtime, "cpu_has_bfloat16", lambda: native)
    device = choose_device("cuda", precision)
    assert (device.kind, bool(device.why_not_gpu)) == ("cpu", True)
    assert with_torch.TorchRuntime(Network(torch.nn.Linear(1, 1), None), device).modes()[0][0].precision == first
    assert with_openvino.OpenVinoRuntime(None, device).modes()[0][0].precision == first
    with pytest.raises(InputError, match="--require-gpu"):
        choose_device("auto", require_gpu=True)


_FIRST_CALLS_AT_ONCE = """
import sys, threading
import numpy as np
from extract.runtimes.with_openvino import Device, OpenVinoRuntime
from extract.process.streams import in_threads
from openvino import Model, opset13

rows, ready = opset13.parameter([-1, 4], np.float32), threading.Barrier(8)
run = OpenVinoRuntime(Model([opset13.relu(rows)], [rows]), Device("cpu", False, "", threads=8)).modes()[0][1]()
sys.setswitchinterval(1e-6)
print(sum(in_threads(lambda _: (ready.wait(), run([np.ones((2, 4))]).sum())[1], range(8), 8, 8)))
"""


@pytest.mark.skipif(not with_openvino.installed(), reason="OpenVINO is installed on x86-64 Linux only")
def test_lanes_that_make_their_first_call_at_once_do_not_deadlock():
    for _ in range(3):
        assert subprocess.check_output([sys.executable, "-c", _FIRST_CALLS_AT_ONCE], timeout=60, text=True) == "64.0\n"
