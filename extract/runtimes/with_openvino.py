"""Runs a network in OpenVINO. It is converted once and kept, so later runs embed photos without importing torch."""

import gc
import hashlib
import json
import os
import shutil
import threading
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
from extract.runner import Run, Way, cosines
from shared.atomic import sync
from shared.store import Fingerprint

if TYPE_CHECKING:
    from extract.encoders.towers import Network, PhotoTower, TextTower

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or it reports its use on import
_SAME = 0.9999  # both are float32, so any more of a difference is a wrong trace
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
    device: Device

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


@dataclass(frozen=True)
class _Source:
    """What a conversion needs."""

    network: "Network"
    batches: list[list[np.ndarray]]
    """It is traced on the first. The others, of other shapes, must then give what torch gives."""
    shapes: list[list[int]]
    facts: dict[str, Any]
    """To keep beside it."""


def for_photos(
    fingerprint: Fingerprint, device: Device, tower: Callable[[], "PhotoTower | None"]
) -> tuple[Framing, OpenVinoRuntime] | None:
    """`tower` is loaded only to convert it."""

    def source() -> _Source | None:
        if not (loaded := tower()) or not isinstance(framing := loaded.view, Framing):
            return None
        pixels = np.random.default_rng(0).integers(0, 256, (3, framing.crop, framing.crop, 3), dtype=np.uint8)
        return _Source(loaded.network, [[pixels[:2]], [pixels]], [[-1, *pixels.shape[1:]]], asdict(framing))

    kept = _kept(f"photos {fingerprint}", source)
    return kept and (Framing(**kept[1]), OpenVinoRuntime(kept[0], device))


def for_texts(fingerprint: Fingerprint, device: Device, tower: "TextTower") -> OpenVinoRuntime | None:
    def source() -> _Source:
        short, middling, longest = tower.tokenizer.samples()
        batches = [[short, middling], [short], [middling, short, middling], [longest]]
        return _Source(tower.network, [tower.tokenizer.padded(rows) for rows in batches], [[-1, -1]] * 2, {})

    kept = _kept(f"texts {fingerprint}", source)
    return kept and OpenVinoRuntime(kept[0], device)


def _kept(key: str, source: Callable[[], _Source | None]) -> tuple[Any, dict[str, Any]] | None:
    """The converted model and its facts. None if it cannot be converted, or the cache cannot be written."""
    import openvino

    name = hashlib.sha256(f"{key} {openvino.__version__} {_REVISION}".encode()).hexdigest()[:32]
    folder = cache_folder() / "openvino" / name
    if kept := _read(folder):
        return kept
    with suppress(OSError), FileLock(folder.with_suffix(".lock")):  # workers on one machine convert it once
        if not _read(folder) and (found := source()):
            _convert(found, folder)
            gc.collect()  # tracing leaves copies of the weights in cycles
    return _read(folder)


def _read(folder: Path) -> tuple[Any, dict[str, Any]] | None:
    with suppress(OSError, ValueError, RuntimeError):
        facts = json.loads((folder / "facts.json").read_bytes())
        return _core().read_model(folder / "model.xml"), facts
    return None


def _convert(source: _Source, folder: Path) -> None:
    import openvino
    import torch

    from extract.runtimes.with_torch import run_network

    draft, (example, *others) = folder.with_suffix(".tmp"), source.batches
    try:
        draft.mkdir(exist_ok=True)
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            traced = tuple(map(torch.from_numpy, example))
            model = openvino.convert_model(source.network.eval(), example_input=traced, input=source.shapes)
        run = _compiled(model, "f32", 1)
        if all(cosines(run(batch), run_network(source.network, "cpu", batch)).min() >= _SAME for batch in others):
            openvino.save_model(model, draft / "model.xml", compress_to_fp16=False)
            (draft / "facts.json").write_text(json.dumps(source.facts))
            for path in draft.iterdir():
                sync(path)
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
    except Exception:  # tracing fails in many ways on an unusual model, which torch then runs instead
        return
    finally:
        shutil.rmtree(draft, ignore_errors=True)
