"""Where models run, in what precision, and in what portions."""

import warnings
from dataclasses import dataclass

import torch

from shared.errors import InputError, first_line
from shared.threads import thread_budget


@dataclass(frozen=True)
class Device:
    kind: str
    dtype: torch.dtype
    name: str
    why_not_gpu: str = ""

    @property
    def lanes(self) -> int:
        """Batches in flight. A GPU copies one while it computes another; on a CPU each core takes its own."""
        return 2 if self.kind == "cuda" else thread_budget()

    @property
    def photos_per_batch(self) -> int:
        """On a CPU, small batches stay in cache."""
        return 128 if self.kind == "cuda" else 8

    @property
    def tokens_per_batch(self) -> int:
        return 32_768 if self.kind == "cuda" else 1_024


def precision_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def choose_device(asked: str, precision: str = "auto", *, require_gpu: bool = False) -> Device:
    problem = "" if asked == "cpu" else _gpu_problem()
    if require_gpu and (problem or asked == "cpu"):
        cause = problem or "--device cpu was given"
        raise InputError(f"--require-gpu cannot be met: {cause}. Leave it out to run on the CPU.")
    if asked != "cpu" and not problem:
        return Device("cuda", torch.float16 if precision == "auto" else torch.float32, torch.cuda.get_device_name())
    dtype = torch.bfloat16 if precision == "auto" and cpu_has_bfloat16() else torch.float32
    return Device("cpu", dtype, f"{thread_budget()} threads", problem)


def cpu_has_bfloat16() -> bool:
    """In hardware. oneDNN also claims support on older AVX-512 chips, where it emulates it, slowly."""
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return bool(native and torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _gpu_problem() -> str:
    if not torch.backends.cuda.is_built():
        return "this build of torch has no CUDA"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            # Running a kernel also catches a driver or a card that is too old for this torch.
            torch.ones(1, device="cuda").add(1).item()
        except (RuntimeError, AssertionError) as error:
            return first_line(error).split(". ")[0]
    return ""
