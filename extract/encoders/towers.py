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
_SAME = 0.01  # as a distance between vectors of length 1: a cosine of 0.99995


class Network(torch.nn.Module):
    """A library's model with the function that gets vectors from it."""

    def __init__(self, model: torch.nn.Module, run: Forward) -> None:
        super().__init__()
        self.model = model.eval().requires_grad_(False)
        self.run = run

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.run(self.model, *inputs)


class PhotoNetwork(Network):
    """Takes uint8 pixels, a quarter of the bytes of floats, and normalises them on the model's device."""

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(
        self, model: torch.nn.Module, run: Forward, mean: Sequence[float], std: Sequence[float], view: View
    ) -> None:
        super().__init__(model, run)
        self.register_buffer("mean", 255 * torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("std", 255 * torch.tensor(std, dtype=torch.float32))
        self._keep_pixels_exact(view)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        dtype = next(self.model.parameters()).dtype
        pixels = ((inputs[0].float() - self.mean) / self.std).to(dtype)
        return self.run(self.model, pixels.permute(0, 3, 1, 2))  # which is channels-last as it stands

    @torch.no_grad()
    def _keep_pixels_exact(self, view: View) -> None:
        """Normalise by a whole number and a power of two, which lose nothing in half precision, and leave the rest
        to the first convolution. Rounded pixels tint a white sky, which took CLIP's cosine down to 0.98."""
        stems = [each for each in self.model.modules() if type(each) is torch.nn.Conv2d and each.weight.shape[1] == 3]
        if not stems:
            return
        sample = torch.tensor(view(Image.radial_gradient("L").convert("RGB")))[None]
        stem, expected = stems[0], self(sample)
        before = self.mean, self.std, stem.weight, stem.bias
        mean, std = self.mean.round(), 2 ** self.std.log2().round()
        shift = (stem.weight * ((mean - self.mean) / self.std)[:, None, None]).sum(dim=(1, 2, 3))
        stem.bias = torch.nn.Parameter(shift if stem.bias is None else stem.bias + shift, requires_grad=False)
        stem.weight = torch.nn.Parameter(stem.weight * (std / self.std)[:, None, None], requires_grad=False)
        self.mean, self.std = mean, std
        if not torch.dist(self(sample), expected) < _SAME * expected.norm():  # that layer is not all that reads them
            self.mean, self.std, stem.weight, stem.bias = before


@dataclass(frozen=True)
class PhotoTower:
    network: Network
    view: View
    """The library's own resize and crop, giving height x width x 3 bytes."""
    side: int
    """About how many pixels the view wants on a photo's shorter side."""


@dataclass(frozen=True)
class TextTower:
    network: Network
    """Takes token ids and a mask of the real ones."""
    tokenizer: Tokenizer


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
    network = PhotoNetwork(model, _call, np.ravel(normalize.mean).tolist(), np.ravel(normalize.std).tolist(), view)
    return PhotoTower(network, _framing(geometry) or view, int(np.max(geometry[0].size)))


def _framing(geometry: list[Any]) -> Framing | None:
    """The steps as data, if they are the usual two."""
    steps = [step for step in geometry if type(step).__name__ != "MaybeConvertMode"]
    if [type(step).__name__ for step in steps] != ["Resize", "CenterCrop"]:
        return None
    (side, *other), crops, filter_ = np.ravel(steps[0].size).tolist(), set(steps[1].size), steps[0].interpolation.value
    usual = not other and len(crops) == 1 and max(crops) <= side and filter_ in ("bicubic", "bilinear")
    return Framing(side, max(crops), filter_ == "bicubic") if usual else None


def _call(model: torch.nn.Module, pixels: torch.Tensor) -> torch.Tensor:
    return model(pixels)
