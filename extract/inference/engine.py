"""The encoders of one run. Nothing is downloaded, and torch is not imported, until there is work for it."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PIL import Image

from extract.encoders.checkpoint import Checkpoint, Unavailable
from extract.encoders.choice import Choice
from extract.encoders.framing import View
from extract.encoders.loading import load_photo_tower, load_text_tower
from extract.inference.photos import PhotoEncoder, PhotoPipeline
from extract.inference.texts import TextPipeline
from extract.process.memory import plain_memory_errors
from extract.process.stopwatch import timed
from extract.runtimes import with_openvino
from extract.runtimes.device import Device, choose_device
from extract.runtimes.runner import Mode, Runner, Runtime
from shared.cli.output import Say
from shared.errors import InputError, Option, first_line
from shared.store.reader import Kind

if TYPE_CHECKING:
    from extract.encoders.towers import PhotoTower, TextTower

Tower = TypeVar("Tower")

# An estimate of where compiling repays: it costs minutes for three encoders, and saves under a millisecond a photo.
COMPILE_FROM_PHOTOS = 500_000


@dataclass(frozen=True)
class Hardware:
    """What the user asked for."""

    device: str = "auto"
    precision: str = "auto"
    runtime: str = "auto"
    require_gpu: bool = False


def no_encoder(problem: str) -> InputError:
    return InputError(
        problem,
        "Connect to huggingface.co once and name them with ",
        Option("encoders"),
        ", or give folders with their weights as ",
        Option("encoders", "NAME=FOLDER"),
        ".",
    )


class Engine:
    def __init__(self, choices: Sequence[Choice], hardware: Hardware, say: Say) -> None:
        self.choices = {choice.name: choice for choice in choices}
        self.unavailable: dict[str, str] = {}
        self._released: dict[str, Mode] = {}
        self._runners: dict[str, Runner] = {}
        self._hardware = hardware
        self._say = say
        self._gpu_problem = ""
        self._checkpoints: dict[str, Checkpoint] = {}

    def check_demands(self) -> None:
        """Stop now if the GPU or an encoder that the user insists on is not to be had."""
        if self._hardware.require_gpu:
            _ = self.device
        for choice in self.choices.values():
            if choice.named:
                self.checkpoint(choice.name, download=True)

    @cached_property
    def device(self) -> Device:
        device = choose_device(self._hardware.device, self._hardware.precision, require_gpu=self._hardware.require_gpu)
        if device.why_not_gpu:
            self._say(f"Running on the CPU, as there is no usable GPU: {device.why_not_gpu}.")
        return device

    @property
    def where(self) -> str:
        """Where the encoders really run."""
        device = f"{self.device.kind} ({self.device.name})"
        fallen = [name for name, mode in self.modes.items() if mode.device != self.device.kind]
        if not fallen:
            return device
        cause = f"as the GPU failed: {self._gpu_problem}"
        if len(fallen) == len(self.modes):
            return f"cpu, {cause}"
        return f"{device}, but cpu for {', '.join(fallen)}, {cause}"

    def _gpu_failed(self, problem: str) -> None:
        if self._hardware.require_gpu:
            raise InputError(
                f"--require-gpu cannot be met, as the GPU failed: {problem}.", "Leave it out to use the CPU."
            )
        if not self._gpu_problem:
            self._gpu_problem = problem
            self._say(f"The GPU failed: {problem}. What fails there runs on the CPU; --device cpu does that faster.")

    @property
    def modes(self) -> dict[str, Mode]:
        """How the encoders run or ran, under names such as "clip on photos"."""
        return self._released | {name: runner.mode for name, runner in self._runners.items()}

    def names(self, kind: Kind) -> list[str]:
        """The encoders that embed this kind, as far as is known."""
        return [
            name
            for name, choice in self.choices.items()
            if kind in choice.kinds
            and kind in self._checkpoints.get(name, choice).kinds
            and name not in self.unavailable
        ]

    def checkpoint(self, name: str, *, download: bool) -> Checkpoint | None:
        if name not in self._checkpoints and name not in self.unavailable:
            try:
                checkpoint = self.choices[name].fetch() if download else self.choices[name].on_disk()
                if checkpoint and checkpoint.kinds:
                    self._checkpoints[name] = checkpoint
            except Unavailable as error:
                self._do_without(name, error)
        return self._checkpoints.get(name)

    @plain_memory_errors()
    def photo_pipeline(self, names: Iterable[str], photos: int) -> PhotoPipeline | None:
        """For those of these encoders that load, and a job of about so many photos, or 0 if that is not known."""
        with timed("load models"):
            # All are converted before any is compiled, so that the two peaks of memory do not add up.
            found = {name: parts for name in names if (parts := self._photo_runtime(name, photos))}
            encoders = {
                name: PhotoEncoder(view, side, Runner(runtime, self._gpu_failed))
                for name, (view, side, runtime) in found.items()
            }
            if self.device.kind == "cuda":
                for encoder in encoders.values():
                    blank = Image.new("RGB", (encoder.side, encoder.side))
                    encoder.runner.probe([np.stack([encoder.view(blank)])])
        self._runners |= {f"{name} on photos": encoder.runner for name, encoder in encoders.items()}
        return PhotoPipeline(encoders, self.device) if encoders else None

    def release(self) -> None:
        """Note how the pipelines handed out so far have run, and let their models go."""
        self._released = self.modes
        if self._runners:
            self._runners.clear()
            gc.collect()

    @plain_memory_errors()
    def text_pipeline(self, name: str) -> TextPipeline | None:
        with timed("load models"):
            device = self.device
            tower = self._loaded(name, load_text_tower)
            if not tower:
                return None
            runner = Runner(self._text_runtime(name, tower), self._gpu_failed)
            # Half precision can fail on length or on padding alone, which the first real batch may lack.
            runner.choose(tower.tokenizer.padded(tower.tokenizer.samples()[1:]))
        self._runners[f"{name} on texts"] = runner
        return TextPipeline(name, tower.tokenizer, runner, device, self._checkpoints[name].halvings)

    @plain_memory_errors()
    def prompt_pipeline(self, name: str) -> TextPipeline | None:
        """In torch's float32 on the CPU: a few phrases would not repay converting a text tower, or a copy of it."""
        with timed("load models"):
            tower = self._loaded(name, load_text_tower)
            if not tower:
                return None
            from extract.runtimes.with_torch import TorchRuntime

            device = replace(self.device, kind="cpu", half=False)
            return TextPipeline(name, tower.tokenizer, Runner(TorchRuntime(tower.network, device)), device, 0)

    @property
    def _tuned(self) -> bool:
        """Whether models may be rewritten, converted and compiled."""
        return self._hardware.runtime == "auto"

    @property
    def _converts(self) -> bool:
        return self._tuned and self.device.kind == "cpu" and with_openvino.installed()

    def _text_runtime(self, name: str, tower: "TextTower") -> Runtime:
        from extract.runtimes.with_torch import TorchRuntime

        if self._converts:
            fingerprint = self._checkpoints[name].network_fingerprint("texts")
            with self._or_in_torch(name):
                if converted := with_openvino.for_texts(fingerprint, self.device, tower):
                    return converted
        return TorchRuntime(tower.network, self.device)

    def _photo_runtime(self, name: str, photos: int) -> tuple[View, int, Runtime] | None:
        """The encoder's view, the shorter side that the view wants, and its runtime."""

        @cache
        def tower() -> "PhotoTower | None":
            return self._loaded(name, load_photo_tower)

        device = self.device
        checkpoint = self.checkpoint(name, download=True)
        if not checkpoint or "photos" not in checkpoint.kinds:
            return None
        rows = device.photos_per_batch(photos) if photos else device.most_photos
        if self._converts:
            with self._or_in_torch(name):
                if converted := with_openvino.for_photos(checkpoint.fingerprint("photos"), device, tower, rows):
                    framing, runtime = converted
                    return framing, framing.shorter_side, runtime
        loaded = tower()
        if not loaded:
            return None
        from extract.runtimes.with_torch import TorchRuntime

        compiled = self._tuned and device.kind == "cuda" and photos >= COMPILE_FROM_PHOTOS
        return loaded.view, loaded.side, TorchRuntime(loaded.network, device, rows if compiled else 0)

    @contextmanager
    def _or_in_torch(self, name: str) -> Iterator[None]:
        try:
            yield
        except with_openvino.NotConverted as cause:
            self._say(f"{name} runs in torch, as OpenVINO could not convert it: {cause}.")

    def _loaded(self, name: str, load: Callable[..., Tower | None]) -> Tower | None:
        checkpoint = self.checkpoint(name, download=True)
        if checkpoint:
            try:
                return load(checkpoint, optimised=self._tuned)
            except MemoryError:  # the weights are sound, so the run must not go on without them
                raise
            except Exception as error:  # each library fails in its own way on a damaged or foreign file
                del self._checkpoints[name]
                self._do_without(name, Unavailable(f"{checkpoint.folder} could not be loaded: {first_line(error)}"))
        return None

    def _do_without(self, name: str, error: Unavailable) -> None:
        if self.choices[name].named:
            raise InputError(
                f'The encoder "{name}" is not available: {error}.',
                "Leave it out of ",
                Option("encoders"),
                ", or give a folder with its weights as ",
                Option("encoders", f"{name}=FOLDER"),
                ".",
            ) from error
        self.unavailable[name] = str(error)
        self._say(f"Going on without {name}: {error}. A later run fills it in.")
