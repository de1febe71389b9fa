"""Runs a photo network in OpenVINO. It is converted once and kept, so later runs start without importing torch."""

import hashlib
import json
import os
import shutil
import threading
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from extract.device import Device
from extract.framing import Framing
from extract.memo import cache_folder
from extract.runner import LEAST_COSINE, Run, Way, cosines
from shared.store import Fingerprint

if TYPE_CHECKING:
    from extract.encoders.towers import PhotoTower

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or it reports its use on import
_REVISION = 2  # raise this when a change to a network should reach the converted copies that users keep


def installed() -> bool:
    return find_spec("openvino") is not None


@cache
def _core() -> Any:
    import openvino

    return openvino.Core()


def cpu_has_bfloat16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


@dataclass(frozen=True)
class OpenVinoRuntime:
    model: Any
    framing: Framing
    device: Device

    @classmethod
    def of(
        cls, fingerprint: Fingerprint, device: Device, tower: Callable[[], "PhotoTower | None"]
    ) -> "OpenVinoRuntime | None":
        """None if the model cannot be converted, or the cache cannot be written. `tower` is loaded only to convert."""
        import openvino

        key = hashlib.sha256(f"{fingerprint} {openvino.__version__} {_REVISION}".encode()).hexdigest()[:32]
        folder = cache_folder() / "openvino" / key
        if runtime := cls._read(folder, device):
            return runtime
        with suppress(OSError), FileLock(folder.with_suffix(".lock")):  # workers on one machine convert it once
            if not cls._read(folder, device) and (loaded := tower()) and isinstance(loaded.view, Framing):
                _convert(loaded, loaded.view, folder)
        return cls._read(folder, device)

    @classmethod
    def _read(cls, folder: Path, device: Device) -> "OpenVinoRuntime | None":
        try:
            framing = Framing(**json.loads((folder / "framing.json").read_bytes()))
            return cls(_core().read_model(folder / "model.xml"), framing, device)
        except (OSError, ValueError, TypeError, RuntimeError):
            return None

    def ways(self) -> list[tuple[Way, Callable[[], Run]]]:
        half = [(Way("bfloat16", "OpenVINO"), partial(_compiled, self.model, "bf16", self.device.lanes))]
        exact = (Way("float32", "OpenVINO"), partial(_compiled, self.model, "f32", self.device.lanes))
        return [*(half if self.device.half and cpu_has_bfloat16() else []), exact]


def _compiled(model: Any, precision: str, lanes: int) -> Run:
    settings = {"INFERENCE_PRECISION_HINT": precision, "NUM_STREAMS": lanes, "INFERENCE_NUM_THREADS": lanes}
    compiled = _core().compile_model(
        model, "CPU", settings | {"ENABLE_HYPER_THREADING": True, "ENABLE_CPU_PINNING": False}
    )
    lane = threading.local()

    def run(inputs: Sequence[Any]) -> np.ndarray:
        if not hasattr(lane, "request"):
            lane.request = compiled.create_infer_request()
        lane.request.start_async(list(inputs))
        lane.request.wait()
        with np.errstate(over="ignore"):
            return lane.request.get_output_tensor().data.astype(np.float16)

    return run


def _convert(tower: "PhotoTower", framing: Framing, folder: Path) -> None:
    """Keep the converted model only if it agrees with torch, on a batch of another size than it was traced with."""
    import openvino
    import torch

    from extract.runtimes.with_torch import run_network
    from shared.atomic import sync

    pixels = np.random.default_rng(0).integers(0, 256, (3, framing.crop, framing.crop, 3), dtype=np.uint8)
    draft = folder.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        draft.mkdir(parents=True)
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            example = torch.from_numpy(pixels[:2])
            model = openvino.convert_model(tower.network.eval(), example_input=example, input=[-1, *pixels.shape[1:]])
        if (
            cosines(_compiled(model, "f32", 1)([pixels]), run_network(tower.network, "cpu", [pixels])) >= LEAST_COSINE
        ).all():
            openvino.save_model(model, draft / "model.xml", compress_to_fp16=False)
            (draft / "framing.json").write_text(json.dumps(asdict(framing)))
            for path in draft.iterdir():
                sync(path)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
    except Exception:  # tracing fails in many ways on an unusual model, which torch then runs instead
        return
    finally:
        shutil.rmtree(draft, ignore_errors=True)
