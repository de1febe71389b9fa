"""Runs a network in torch, on a GPU or a CPU."""

import copy
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from extract.encoders.towers import Network
from extract.runtimes.device import Device
from extract.runtimes.runner import Mode, Run

_compiled_turn = threading.Lock()


def half_precision(device: Device) -> torch.dtype | None:
    if not device.half:
        return None
    if device.kind == "cuda":
        return torch.float16
    return torch.bfloat16 if cpu_has_bfloat16() else None


def cpu_has_bfloat16() -> bool:
    """In hardware. oneDNN also claims support on older AVX-512 chips, where it emulates it, slowly."""
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return bool(native and torch.backends.mkldnn.is_available())


@dataclass(frozen=True)
class TorchRuntime:
    network: Network
    device: Device
    compiled_rows: int = 0
    """If the job is long enough to repay `torch.compile`, the size of its batches."""
    identity = ""

    def modes(self) -> list[tuple[Mode, Callable[[], Run]]]:
        half = half_precision(self.device)
        if half == torch.bfloat16 and not self.network.bears_bfloat16:
            half = None
        dtypes = [half] if half else []
        if self.device.kind == "cuda":
            dtypes.append(torch.float32)
        modes: list[tuple[Mode, Callable[[], Run]]] = [
            (Mode(_name(dtype), "torch", self.device.kind), partial(self._prepare, dtype)) for dtype in dtypes
        ]
        if self.compiled_rows:
            dtype = half or torch.float32
            compiled = Mode(_name(dtype), "torch.compile", self.device.kind)
            modes.insert(0, (compiled, partial(self._prepare, dtype, self.compiled_rows)))
        exact = self.network.to(memory_format=torch.channels_last)
        return [*modes, (Mode("float32", "torch", "cpu"), lambda: partial(run_network, exact, "cpu"))]

    def _prepare(self, dtype: torch.dtype, rows: int = 0) -> Run:
        network = copy.deepcopy(self.network)
        network.model.to(dtype)
        network.to(self.device.kind)
        if not rows:
            return partial(run_network, network, self.device.kind)
        compiled = torch.compile(network, dynamic=False)
        return partial(run_network, _padded(compiled, network, rows), self.device.kind)


def _name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _padded(compiled: Callable[..., torch.Tensor], eager: Network, rows: int) -> Callable[..., torch.Tensor]:
    """Every batch is filled up to one size, so that it is compiled once. After running out of memory it is not used."""
    usable = True

    def run(pixels: torch.Tensor) -> torch.Tensor:
        nonlocal usable
        if not usable or len(pixels) > rows:
            return eager(pixels)
        try:
            with _compiled_turn:
                filler = pixels[:1].expand(rows - len(pixels), *pixels.shape[1:])
                vectors = compiled(torch.cat([pixels, filler]))  # (rows, dim)
                return vectors[: len(pixels)]
        except torch.OutOfMemoryError:
            usable = False
            raise

    return run


@torch.inference_mode()
def run_network(network: Callable[..., torch.Tensor], device: str, inputs: Sequence[Any]) -> np.ndarray:
    """From arrays of shape (rows, ...) to float16 vectors of shape (rows, dim)."""
    if torch.get_num_threads() > 1 and threading.current_thread() is not threading.main_thread():
        torch.set_num_threads(1)  # each lane has a core, and never waits for another
    try:
        tensors = [torch.as_tensor(part) for part in inputs]
        if device == "cuda":
            tensors = [_uploaded(tensor) for tensor in tensors]
        return _downloaded(network(*tensors).to(torch.float16))
    except torch.OutOfMemoryError as error:
        raise MemoryError(str(error)) from None


def _uploaded(tensor: torch.Tensor) -> torch.Tensor:
    """Copy from pinned memory on a stream of its own, so that the copy overlaps the other lanes' computing."""
    computing = torch.cuda.current_stream()
    copying = _copy_stream()
    with torch.cuda.stream(copying):
        tensor = tensor.pin_memory().to("cuda", non_blocking=True)
    computing.wait_stream(copying)
    tensor.record_stream(computing)
    return tensor


def _downloaded(vectors: torch.Tensor) -> np.ndarray:
    """Wait for these vectors alone, and not for whatever the other lanes have queued since."""
    if not vectors.is_cuda:
        return vectors.numpy()
    host = vectors.to("cpu", non_blocking=True)
    arrived = torch.cuda.Event(blocking=True)
    arrived.record()
    arrived.synchronize()
    return host.numpy()


@cache
def _copy_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()
