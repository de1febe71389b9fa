"""A GPU that fails after its probe, and memory that runs out. No test here runs on a GPU."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from extract.cluster.worker import Assignment, Worker
from extract.command import main
from extract.encoders import from_timm, loading
from extract.encoders.choice import Choice
from extract.inference.engine import Hardware
from extract.job import extract
from extract.runtimes import device, with_openvino
from extract.runtimes.runner import Mode, Runner
from extract.serve.metrics import Metrics
from extract.serve.warm_encoders import WarmEncoders
from scripts.town import write_town
from shared.errors import InputError

pytestmark = pytest.mark.usefixtures("toy_defaults")
STORE = Path("embeddings.h5")
ROWS = np.arange(1.0, 9.0).reshape(4, 2)


@pytest.fixture
def failing_gpu(monkeypatch):
    """The probe passes, and torch's CUDA calls then fail, since the tests hide every GPU."""
    monkeypatch.setattr(device, "_usable_gpu", lambda: ("stand-in", ""))
    write_town(Path(), 2)


def test_a_run_whose_gpu_fails_says_so_once_and_reports_the_cpu(failing_gpu):
    said = []
    summary = extract("images", encoders="clip", say=said.append)
    assert sum(line.startswith("The GPU failed: ") for line in said) == 1
    assert summary.device.startswith("cpu, as the GPU failed: ")
    assert {mode.device for mode in summary.modes.values()} == {"cpu"}
    assert summary.photos.done == 2


@pytest.mark.parametrize("encoder", ["resnet50", "minilm"])
def test_require_gpu_refuses_a_gpu_that_fails(failing_gpu, capsys, encoder):
    assert main(["images", "--require-gpu", "--encoders", encoder]) == 2
    assert "--require-gpu cannot be met, as the GPU failed" in capsys.readouterr().err
    assert not STORE.exists()


def test_the_service_knows_before_its_first_request(failing_gpu):
    assert WarmEncoders(STORE, ["resnet50"], Hardware(), Metrics(), print).engine.where.startswith(
        "cpu, as the GPU failed"
    )
    with pytest.raises(InputError, match="the GPU failed"):
        WarmEncoders(STORE, ["resnet50"], Hardware(require_gpu=True), Metrics(), print)


def test_a_ray_worker_reports_the_cpu_or_refuses(failing_gpu, toys):
    checkpoint = Choice("resnet50", str(toys["resnet50"]), True).fetch()
    encoders = {"resnet50": (checkpoint.fingerprint("photos"), checkpoint.source)}
    tasks = [("digest", Path("images/1_front.jpg").read_bytes(), ["resnet50"])]
    assert (
        Worker().encode(Assignment("photos", encoders, Hardware("cuda"), 1), tasks).where.startswith("cpu, as the GPU")
    )
    with pytest.raises(InputError, match="the GPU failed"):
        Worker().load(Assignment("photos", encoders, Hardware("cuda", require_gpu=True), 1))


def test_a_mode_that_loads_and_then_disagrees_is_refused_at_every_batch():
    def refuse(problem):
        raise InputError(problem)

    modes = [
        (Mode("float16", "toy", "elsewhere"), lambda: lambda inputs: -inputs[0]),
        (Mode("float32", "toy", "cpu"), lambda: lambda inputs: inputs[0]),
    ]
    runner = Runner(SimpleNamespace(identity="", modes=lambda: modes), refuse)
    runner.probe([ROWS])
    assert runner.mode.device == "elsewhere"
    for _ in range(2):
        with pytest.raises(InputError, match="differ from the CPU's"):
            runner(ROWS)
    assert runner.mode.device == "cpu"


_OPENVINO = RuntimeError(
    "Exception from src/inference/src/cpp/core.cpp:115:\nFailed to allocate 9437184 bytes of memory"
)


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (with_openvino._Compiled, "_compile", _OPENVINO),
        (Runner, "_in_portions", RuntimeError("DefaultCPUAllocator: can't allocate memory")),
        (loading, "import_module", ImportError("libtorch_cpu.so: failed to map segment from shared object")),
        (from_timm, "load", MemoryError()),
    ],
)
def test_a_lack_of_memory_is_a_memory_error_and_never_a_missing_encoder(monkeypatch, owner, name, error):
    def fail(*arguments):
        raise error

    write_town(Path(), 2)
    runtime = "torch"
    if error is _OPENVINO:
        pytest.importorskip("openvino")
        runtime = "auto"
        extract("images", encoders="resnet50", store="converted.h5")
    monkeypatch.setattr(owner, name, fail)
    with pytest.raises(MemoryError):
        extract("images", runtime=runtime)
    assert not STORE.exists()
