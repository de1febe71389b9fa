"""What every library's model is turned into: a tower for photos, a tower for texts, or both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image

from extract.encoders.framing import Framing, View
from extract.encoders.tokenizer import Tokenizer

Forward = Callable[..., torch.Tensor]


class Network(torch.nn.Module):
    """A library's model with the function that gets vectors from it."""

    def __init__(self, model: torch.nn.Module, run: Forward) -> None:
        super().__init__()
        self.model = model.eval().requires_grad_(False)
        self.run = run
        self.bears_bfloat16 = True
        """False if rare inputs are known to suffer, which a check of the first few would not show."""

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.run(self.model, *inputs)


class PhotoNetwork(Network):
    """Takes uint8 pixels, a quarter of the bytes of floats, and normalises them on the model's device."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, model: torch.nn.Module, run: Forward, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__(model, run)
        self.register_buffer("mean", 255 * torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("std", 255 * torch.tensor(std, dtype=torch.float32))

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        """(photos, height, width, 3) to (photos, dim)."""
        dtype = next(self.model.parameters()).dtype
        pixels = ((inputs[0].float() - self.mean) / self.std).to(dtype)
        return self.run(self.model, pixels.permute(0, 3, 1, 2))  # which is channels-last as it stands


@dataclass(frozen=True)
class PhotoTower:
    network: PhotoNetwork
    view: View
    """The library's own resize and crop, giving height x width x 3 bytes."""
    side: int
    """About how many pixels the view wants on a photo's shorter side."""

    def sample(self) -> list[torch.Tensor]:
        """Inputs to compare two forms of the network on: pixels of shape (1, height, width, 3)."""
        return [torch.tensor(self.view(Image.radial_gradient("L").convert("RGB")))[None]]


@dataclass(frozen=True)
class TextTower:
    network: Network
    """Takes token ids and a mask of the real ones."""
    tokenizer: Tokenizer

    def sample(self) -> list[torch.Tensor]:
        """Inputs to compare two forms of the network on: ids and a mask, each of shape (2, length)."""
        return [torch.from_numpy(part) for part in self.tokenizer.padded(self.tokenizer.samples()[:2])]


@dataclass(frozen=True)
class Towers:
    photos: PhotoTower | None = None
    texts: TextTower | None = None


def tower_from_transform(model: torch.nn.Module, transform: Any) -> PhotoTower:
    """Split a torchvision `Compose` at its ToTensor: geometry stays on pictures, the rest goes to the device."""
    steps = transform.transforms
    geometry = steps[: next(at for at, step in enumerate(steps) if "ToTensor" in type(step).__name__)]

    def view(image: Image.Image) -> np.ndarray:
        for step in geometry:
            image = step(image)
        return np.asarray(image)

    normalize = steps[-1]
    network = PhotoNetwork(model, _call, np.ravel(normalize.mean).tolist(), np.ravel(normalize.std).tolist())
    return PhotoTower(network, _framing(geometry) or view, int(np.max(geometry[0].size)))


def _framing(geometry: list[Any]) -> Framing | None:
    """The steps as data, if they are the usual two."""
    steps = [step for step in geometry if type(step).__name__ != "MaybeConvertMode"]
    if [type(step).__name__ for step in steps] != ["Resize", "CenterCrop"]:
        return None
    resize, centre_crop = steps
    sides = np.ravel(resize.size).tolist()
    crops = set(centre_crop.size)
    interpolation = resize.interpolation.value
    if len(sides) > 1 or len(crops) > 1 or max(crops) > sides[0] or interpolation not in ("bicubic", "bilinear"):
        return None
    return Framing(sides[0], max(crops), interpolation == "bicubic")


def _call(model: torch.nn.Module, pixels: torch.Tensor) -> torch.Tensor:
    return model(pixels)
