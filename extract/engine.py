"""The encoders of one run. Nothing is downloaded, and torch is not imported, until there is work for it."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from extract.encoders.checkpoint import Checkpoint, Unavailable
from extract.encoders.choice import Choice
from shared.console import Say
from shared.errors import InputError, first_line
from shared.store import Kind

if TYPE_CHECKING:
    from extract.device import Device
    from extract.encoders.towers import Towers


def load_towers(checkpoint: Checkpoint) -> "Towers":
    return import_module(f"extract.encoders.from_{checkpoint.library}").load(checkpoint)


class Engine:
    def __init__(self, choices: Sequence[Choice], device: str, precision: str, *, require_gpu: bool, say: Say) -> None:
        self.choices = {choice.name: choice for choice in choices}
        self.unavailable: dict[str, str] = {}
        self.precisions: dict[str, str] = {}
        """What each encoder that ran really ran in."""
        self._asked = (device, precision, require_gpu)
        self._say = say
        self._checkpoints: dict[str, Checkpoint] = {}
        self._towers: dict[str, Towers] = {}

    def check_demands(self) -> None:
        """Stop now if the GPU or an encoder that the user insists on is not to be had."""
        if self._asked[2]:
            _ = self.device
        for choice in self.choices.values():
            if choice.named:
                self.checkpoint(choice.name, download=True)

    @cached_property
    def device(self) -> "Device":
        from extract.device import choose_device

        asked, precision, require_gpu = self._asked
        device = choose_device(asked, precision, require_gpu=require_gpu)
        if device.why_not_gpu:
            self._say(f"Running on the CPU, as there is no usable GPU: {device.why_not_gpu}.")
        return device

    def names(self, kind: Kind) -> list[str]:
        """The encoders that embed this kind, as far as is known."""
        return [
            name
            for name, choice in self.choices.items()
            if kind in (self._checkpoints.get(name) or choice).kinds and name not in self.unavailable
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

    def towers(self, name: str) -> "Towers | None":
        checkpoint = self.checkpoint(name, download=True)
        if checkpoint and name not in self._towers:
            try:
                self._towers[name] = load_towers(checkpoint)
            except Exception as error:  # each library fails in its own way on a damaged or foreign file
                del self._checkpoints[name]
                self._do_without(name, Unavailable(f"{checkpoint.folder} could not be loaded: {first_line(error)}"))
        return self._towers.get(name)

    def _do_without(self, name: str, error: Unavailable) -> None:
        if self.choices[name].named:
            raise InputError(
                f'The encoder "{name}" is not available: {error}. Leave it out of --encoders, '
                f"or give a folder with its weights as --encoders {name}=FOLDER."
            ) from error
        self.unavailable[name] = str(error)
        self._say(f"Going on without {name}: {error}. A later run fills it in.")
