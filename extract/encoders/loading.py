"""From a checkpoint to a tower that is ready to run."""

from importlib import import_module
from typing import TYPE_CHECKING

from extract.encoders.checkpoint import Checkpoint
from extract.process.memory import plain_memory_errors

if TYPE_CHECKING:
    from extract.encoders.towers import PhotoTower, TextTower, Towers


@plain_memory_errors()
def load_photo_tower(checkpoint: Checkpoint, *, optimised: bool = True) -> "PhotoTower | None":
    from extract.encoders.optimise import keep_pixels_exact, optimise

    tower = _untouched(checkpoint).photos
    if tower and optimised and not optimise(tower, checkpoint.library):
        tower = _untouched(checkpoint).photos
    if tower:
        keep_pixels_exact(tower)
    return tower


@plain_memory_errors()
def load_text_tower(checkpoint: Checkpoint, *, optimised: bool = True) -> "TextTower | None":
    from extract.encoders.optimise import optimise

    tower = _untouched(checkpoint).texts
    if tower and optimised and not optimise(tower, checkpoint.library):
        tower = _untouched(checkpoint).texts
    return tower


def _untouched(checkpoint: Checkpoint) -> "Towers":
    return import_module(f"extract.encoders.from_{checkpoint.library}").load(checkpoint)
