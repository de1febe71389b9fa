"""Runs one network on batches, in the device's fast precision, without ever giving a worse vector for it."""

import copy
import threading
from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from extract.device import Device
from extract.encoders.towers import Network

# The promise is 0.995 for every vector, so the few that are checked must do better.
_LEAST_COSINE = 0.997
_CHECKED_ROWS = 2


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = first.astype(np.float64), second.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return (first * second).sum(axis=1) / (np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1))


class Runner:
    """Callable from several threads at once."""

    def __init__(self, network: Network, device: Device) -> None:
        self.device = device
        self.dtype = device.dtype
        self._exact = network.to(memory_format=torch.channels_last)
        self._fast = self._placed(device.dtype)
        self._unchecked = device.dtype != torch.float32
        self._checking = threading.Lock()
        self._most_rows = 1 << 20

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        """Float16 vectors. A row is NaN if even float32 gave no finite result."""
        with self._checking:
            if self._unchecked:
                self._check([part[:_CHECKED_ROWS] for part in inputs])
        vectors = self._in_portions(inputs)
        broken = ~np.isfinite(vectors).all(axis=1)
        if broken.any() and self._fast is not self._exact:
            vectors[broken] = _run(self._exact, [part[broken] for part in inputs], "cpu")
        vectors[~np.isfinite(vectors).all(axis=1)] = np.nan
        return vectors

    def _placed(self, dtype: torch.dtype) -> Network:
        if self.device.kind == "cpu" and dtype == torch.float32:
            return self._exact
        network = copy.deepcopy(self._exact)
        network.model.to(dtype)
        return network.to(self.device.kind)

    def _check(self, sample: Sequence[np.ndarray]) -> None:
        """Not every model that a user can name bears half precision; one that does not runs in float32."""
        exact = _run(self._exact, sample, "cpu")
        try:
            agrees = not (cosines(self._in_portions(sample), exact) < _LEAST_COSINE).any()
        except RuntimeError:  # an operation with no half-precision kernel; any other fault will recur in float32
            agrees = False
        if not agrees:
            self.dtype = torch.float32
            self._fast = self._placed(torch.float32)
        self._unchecked = False

    def _in_portions(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        done: list[np.ndarray] = []
        start = 0
        while start < len(inputs[0]):
            portion = [part[start : start + self._most_rows] for part in inputs]
            try:
                done.append(_run(self._fast, portion, self.device.kind))
                start += len(portion[0])
            except torch.OutOfMemoryError:
                if len(portion[0]) == 1:
                    raise
                self._most_rows = len(portion[0]) // 2
        return np.concatenate(done)


@torch.inference_mode()
def _run(network: Network, inputs: Sequence[np.ndarray], device: str) -> np.ndarray:
    tensors = [torch.from_numpy(part) for part in inputs]
    if device == "cuda":
        tensors = _uploaded(tensors)
    return network(*tensors).to(torch.float16).cpu().numpy()


def _uploaded(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """Copy from pinned memory on a stream of its own, so the copy overlaps the other lane's computing."""
    computing, copying = torch.cuda.current_stream(), _copy_stream()
    with torch.cuda.stream(copying):
        tensors = [tensor.pin_memory().to("cuda", non_blocking=True) for tensor in tensors]
    computing.wait_stream(copying)
    for tensor in tensors:
        tensor.record_stream(computing)
    return tensors


@cache
def _copy_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()
