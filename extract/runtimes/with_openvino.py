"""Runs a network in OpenVINO. It is converted once and kept, so later runs embed photos without importing torch."""

import gc
import hashlib
import json
import logging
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
from extract.process.cache import cache_folder, recall, remember
from extract.process.memory import plain_memory_errors
from extract.runtimes.device import Device
from extract.runtimes.runner import Mode, Run, cosines
from shared.atomic import sync
from shared.errors import first_line
from shared.overrides import Override
from shared.store.reader import Fingerprint

if TYPE_CHECKING:
    from extract.encoders.towers import Network, PhotoTower, TextTower

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # or it reports its use on import
_SAME = 0.9999  # both are float32, so any more of a difference is a wrong trace
_RETRY_AFTER_S = 86_400  # a failed conversion costs seconds, and an upgrade of any library may mend it
_REVISION = 3  # raise this when a change to a network should reach the converted copies that users keep
# Each shape of a text batch leaves kernels in a cache. At its default size, a service grows by hundreds of MB.
_SETTINGS = {"ENABLE_HYPER_THREADING": True, "ENABLE_CPU_PINNING": False, "CPU_RUNTIME_CACHE_CAPACITY": "500"}
# OpenVINO's bindings set up NumPy on their first call, and deadlock if two threads make that call at once.
_first_call = threading.Lock()
_called = threading.Event()


class NotConverted(Exception):
    """Why a network cannot run in OpenVINO."""


def _swap_log_level(level: int) -> int:
    logger = logging.getLogger("transformers")
    before = logger.level
    logger.setLevel(level)
    return before


_quiet_transformers = Override(_swap_log_level, logging.ERROR)  # tracing reads every property, and some of them warn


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
        modes: list[tuple[Mode, Callable[[], Run]]] = []
        if self.device.half and cpu_has_bfloat16():
            modes.append((Mode("bfloat16", "OpenVINO"), partial(prepare, "bf16")))
        modes.append((Mode("float32", "OpenVINO"), partial(prepare, "f32")))
        return modes


class _Compiled:
    """Compiled for the usual batch, which is a tenth faster, and for any shape once another comes."""

    def __init__(self, model: Any, lanes: int, usual_rows: int, precision: str) -> None:
        self._model = model
        self._usual_rows = usual_rows
        self._settings = {"INFERENCE_PRECISION_HINT": precision, "NUM_STREAMS": lanes, "INFERENCE_NUM_THREADS": lanes}
        self._by_rows = {usual_rows: self._compile(usual_rows)}
        self._compiling = threading.Lock()
        self._lane = threading.local()

    def _compile(self, rows: int) -> Any:
        model = self._model.clone()
        if rows:
            model.reshape([rows, *list(model.input().partial_shape)[1:]])
        return _core().compile_model(model, "CPU", self._settings | _SETTINGS)

    def __call__(self, inputs: Sequence[Any]) -> np.ndarray:
        """From arrays of shape (rows, ...) to float16 vectors of shape (rows, dim)."""
        with nullcontext() if _called.is_set() else _first_call:
            vectors = self._infer(inputs)
        _called.set()
        return vectors

    def _infer(self, inputs: Sequence[Any]) -> np.ndarray:
        rows = self._usual_rows if len(inputs[0]) == self._usual_rows else 0
        if not hasattr(self._lane, "requests"):
            self._lane.requests = {}
        requests = self._lane.requests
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
        loaded = tower()
        if not loaded or not isinstance(loaded.view, Framing) or not loaded.network.bears_bfloat16:
            return None
        framing = loaded.view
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
    """The converted model. None if there is no source, or the cache cannot be written. May raise `NotConverted`."""
    import openvino

    name = hashlib.sha256(f"{key} {openvino.__version__} {_REVISION}".encode()).hexdigest()[:32]
    folder = cache_folder() / "openvino" / name
    if kept := _read(folder):
        return kept
    failure_key = f"not converted {name}"
    if cause := recall(failure_key, within_s=_RETRY_AFTER_S):
        raise NotConverted(cause)
    with suppress(OSError), FileLock(folder.with_suffix(".lock")):  # workers on one machine convert it once
        if not _read(folder) and (found := source()):
            try:
                _convert(found, folder)
            except NotConverted as cause:
                remember(failure_key, str(cause))
                raise
            finally:
                gc.collect()  # tracing leaves copies of the weights in cycles
    return _read(folder)


def _read(folder: Path) -> _Kept | None:
    with suppress(OSError, ValueError, RuntimeError):
        facts = json.loads((folder / "facts.json").read_bytes())
        processor = [_core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
        return _Kept(_core().read_model(folder / "model.xml"), facts, f"{folder.name} {processor}")
    return None


def _convert(source: _Source, folder: Path) -> None:
    """Fill the folder. A lack of memory or disk leaves it as it was, and says nothing about the network."""
    import openvino

    draft = folder.with_suffix(".tmp")
    try:
        draft.mkdir(exist_ok=True)
        model = _traced(source)
        openvino.save_model(model, draft / "model.xml", compress_to_fp16=False)
        (draft / "facts.json").write_text(json.dumps(source.facts))
        for path in draft.iterdir():
            sync(path)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    except (MemoryError, OSError, RuntimeError):  # the last is how OpenVINO reports a failed write
        return
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _traced(source: _Source) -> Any:
    """The network as an OpenVINO model that gives the same vectors."""
    import openvino
    import torch

    from extract.runtimes.with_torch import run_network

    example, *others = source.batches
    try:
        with plain_memory_errors():
            with torch.no_grad(), warnings.catch_warnings(action="ignore"), _quiet_transformers:
                tensors = tuple(map(torch.from_numpy, example))
                model = openvino.convert_model(source.network.eval(), example_input=tensors, input=source.shapes)
            run = _Compiled(model, 1, source.usual_rows, "f32")
            closeness = [cosines(run(batch), run_network(source.network, "cpu", batch)) for batch in others]
    except (MemoryError, OSError):
        raise
    except Exception as error:  # tracing fails in many ways on an unusual model
        raise NotConverted(first_line(error)) from error
    if not (np.concatenate(closeness) >= _SAME).all():
        raise NotConverted("its vectors differ from torch's")
    return model
