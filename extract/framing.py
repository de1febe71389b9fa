"""The usual way to fit a photo to a model: scale it, then take the middle. As data, so that no torch is needed."""

from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Framing:
    shorter_side: int
    crop: int
    bicubic: bool
    """Otherwise bilinear."""

    def box(self, width: int, height: int) -> tuple[float, float, float, float]:
        """The part of the photo that is kept, rounded just as torchvision's Resize and CenterCrop round it."""
        edges = []
        for size in (width, height):
            scaled = int(self.shorter_side * size / min(width, height))
            start = round((scaled - self.crop) / 2)
            edges.append((start * size / scaled, (start + self.crop) * size / scaled))
        return edges[0][0], edges[1][0], edges[0][1], edges[1][1]

    def __call__(self, image: Image.Image) -> np.ndarray:
        """Height x width x 3 bytes. Only the pixels that are kept are computed."""
        resampling = Image.Resampling.BICUBIC if self.bicubic else Image.Resampling.BILINEAR
        return np.asarray(image.resize((self.crop, self.crop), resampling, self.box(*image.size)))
