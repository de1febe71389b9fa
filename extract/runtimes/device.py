"""Where models run, and in what portions."""

import math
import warnings
from dataclasses import dataclass, field

from shared.errors import InputError, count, first_line
from shared.machine.gpu import gpu_problem
from shared.machine.threads import thread_budget


@dataclass(frozen=True)
class Device:
    kind: str
    half: bool
    """Whether half precision may be used, where the hardware has it."""
    name: str
    why_not_gpu: str = ""
    threads: int = field(default_factory=thread_budget)

    @property
    def lanes(self) -> int:
        """Batches in flight. A GPU copies one while it computes another; on a CPU each core takes its own."""
        return 3 if self.kind == "cuda" else self.threads

    @property
    def most_photos(self) -> int:
        """In one batch. On a CPU, small batches stay in cache."""
        return 128 if self.kind == "cuda" else 4

    def photos_per_batch(self, photos: int) -> int:
        """On a CPU, a few photos are shared out among all the cores."""
        if self.kind == "cuda":
            return self.most_photos
        share = math.ceil(photos / self.lanes)
        return min(self.most_photos, max(1, share))

    @property
    def padding_per_batch(self) -> int:
        """Tokens that cost about as much as starting another batch does."""
        return 16_384 if self.kind == "cuda" else 64

    @property
    def most_texts(self) -> int:
        """For one lane to take at a time: enough to sort into a few full batches."""
        return 8_192 if self.kind == "cuda" else 512

    @property
    def tokens_per_batch(self) -> int:
        return 32_768 if self.kind == "cuda" else 1_024


def choose_device(asked: str, precision: str = "auto", *, require_gpu: bool = False) -> Device:
    name = ""
    problem = ""
    if asked != "cpu":
        name, problem = _usable_gpu()
    if require_gpu and not name:
        cause = problem or "--device cpu was given"
        raise InputError(f"--require-gpu cannot be met: {cause}.", "Leave it out to run on the CPU.")
    half = precision == "auto"
    if name:
        return Device("cuda", half, name)
    return Device("cpu", half, count(thread_budget(), "thread"), problem)


def _usable_gpu() -> tuple[str, str]:
    """Its name, or else why there is none."""
    if problem := gpu_problem():
        return "", problem
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            # Running a kernel also catches a driver or a card that is too old for this torch.
            torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        return "", first_line(error).split(". ")[0]
    return torch.cuda.get_device_name(), ""
