"""Runs a network in OpenVINO. It is converted once and kept, so later runs embed photos without importing torch."""

import gc
import hashlib
import json
import os
import shutil
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from extract.encoders.framing import Framing
from extract.process.cache import cache_folder
from extract.runtimes.device import Device
from extract.runtimes.runner import Mode, Run, cosines
from shared.atomic import sync
from shared.store.reader import Fingerprint

if TYPE_CHECKING:
    from extract.encoders.towers import Network, PhotoTower, TextTower

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or it reports its use on import
_SAME = 0.9999  # both are float32, so any more of a difference is a wrong trace
_REVISION = 3  # raise this when a change to a network should reach the converted copies that users keep
# Each shape of a text batch leaves kernels in a cache. At its default size, a service grows by hundreds of MB.
_SETTINGS = {"ENABLE_HYPER_THREADING": True, "ENABLE_CPU_PINNING": False, "CPU_RUNTIME_CACHE_CAPACITY": "500"}
# OpenVINO's bindings set up NumPy on their first call, and deadlock if two threads make that call at once.
_first_call, _called = threading.Lock(), threading.Event()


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
    identity: str = ""
    usual_rows: int = 0
    """The size of most batches, if nothing else about their shape varies."""

    def modes(self) -> list[tuple[Mode, Callable[[], Run]]]:
        prepare = partial(_Compiled, self.model, self.device.lanes, self.usual_rows)
        half = [(Mode("bfloat16", "OpenVINO"), partial(prepare, "bf16"))]
        exact = (Mode("float32", "OpenVINO"), partial(prepare, "f32"))
        return [*(half if self.device.half and cpu_has_bfloat16() else []), exact]


class _Compiled:
    """Compiled for the usual batch, which is a tenth faster, and for any shape once another comes."""

    def __init__(self, model: Any, lanes: int, usual_rows: int, precision: str) -> None:
        self._model, self._usual_rows = model, usual_rows
        self._settings = {"INFERENCE_PRECISION_HINT": precision, "NUM_STREAMS": lanes, "INFERENCE_NUM_THREADS": lanes}
        self._by_rows = {usual_rows: self._compile(usual_rows)}
        self._compiling, self._lane = threading.Lock(), threading.local()

    def _compile(self, rows: int) -> Any:
        model = self._model.clone()
        if rows:
            model.reshape([rows, *list(model.input().partial_shape)[1:]])
        return _core().compile_model(model, "CPU", self._settings | _SETTINGS)

    def __call__(self, inputs: Sequence[Any]) -> np.ndarray:
        with nullcontext() if _called.is_set() else _first_call:
            vectors = self._infer(inputs)
        _called.set()
        return vectors

    def _infer(self, inputs: Sequence[Any]) -> np.ndarray:
        rows = self._usual_rows if len(inputs[0]) == self._usual_rows else 0
        requests = vars(self._lane).setdefault("requests", {})
        if rows not in requests:
            with self._compiling:
                if rows not in self._by_rows:
                    self._by_rows[rows] = self._compile(rows)
            requests[rows] = self._by_rows[rows].create_infer_request()
        requests[rows].start_async(list(inputs))
        requests[rows].wait()
        with np.errstate(over="ignore"):
            return requests[rows].get_output_tensor().data.astype(np.float16)


@dataclass(frozen=True)
class _Source:
    """What a conversion needs."""

    network: "Network"
    batches: list[list[np.ndarray]]
    """It is traced on the first. The others, of other shapes, must then give what torch gives."""
    shapes: list[list[int]]
    facts: dict[str, Any]
    """To keep beside it."""
    usual_rows: int = 0


@dataclass(frozen=True)
class _Kept:
    model: Any
    facts: dict[str, Any]
    identity: str


def for_photos(
    fingerprint: Fingerprint, device: Device, tower: Callable[[], "PhotoTower | None"], usual_rows: int
) -> tuple[Framing, OpenVinoRuntime] | None:
    """`tower` is loaded only to convert it."""

    def source() -> _Source | None:
        if not (loaded := tower()) or not isinstance(framing := loaded.view, Framing):
            return None
        pixels = np.random.default_rng(0).integers(0, 256, (3, framing.crop, framing.crop, 3), dtype=np.uint8)
        batches = [[pixels[:2]], [pixels], [pixels[:1]]]
        return _Source(loaded.network, batches, [[-1, *pixels.shape[1:]]], asdict(framing), usual_rows=3)

    if not (kept := _kept(f"photos {fingerprint}", source)):
        return None
    return Framing(**kept.facts), OpenVinoRuntime(kept.model, device, kept.identity, usual_rows)


def for_texts(fingerprint: Fingerprint, device: Device, tower: "TextTower") -> OpenVinoRuntime | None:
    def source() -> _Source:
        short, middling, longest = tower.tokenizer.samples()
        batches = [[short, middling], [short], [middling, short, middling], [longest]]
        return _Source(tower.network, [tower.tokenizer.padded(rows) for rows in batches], [[-1, -1]] * 2, {})

    kept = _kept(f"texts {fingerprint}", source)
    return OpenVinoRuntime(kept.model, device, kept.identity) if kept else None


def _kept(key: str, source: Callable[[], _Source | None]) -> _Kept | None:
    """The converted model. None if it cannot be converted, or the cache cannot be written."""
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


def _read(folder: Path) -> _Kept | None:
    with suppress(OSError, ValueError, RuntimeError):
        facts = json.loads((folder / "facts.json").read_bytes())
        processor = [_core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        return _Kept(_core().read_model(folder / "model.xml"), facts, f"{folder.name} {processor}")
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
        run = _Compiled(model, 1, source.usual_rows, "f32")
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
