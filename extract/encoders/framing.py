"""The usual way to fit a photo to a model: scale it, then take the middle. As data, so that no torch is needed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

try:
    import cykooz_resizer as simd
except ImportError:  # it is installed only on x86-64 Linux
    simd = None  # type: ignore[assignment]

View = Callable[[Image.Image], np.ndarray]


@dataclass(frozen=True)
class Framing:
    shorter_side: int
    crop: int
    bicubic: bool
    """Otherwise bilinear."""
    whole: bool = False
    """Whether all of the photo is squeezed into the square instead."""

    def box(self, width: int, height: int) -> tuple[float, float, float, float]:
        """The part of the photo that is kept, rounded just as torchvision's Resize and CenterCrop round it."""
        if self.whole:
            return 0, 0, width, height
        left, right = self._span(width, min(width, height))
        top, bottom = self._span(height, min(width, height))
        return left, top, right, bottom

    def _span(self, size: int, shorter: int) -> tuple[float, float]:
        """Where the crop starts and ends along one side, in the photo's own pixels."""
        scaled = int(self.shorter_side * size / shorter)
        start = round((scaled - self.crop) / 2)
        return start * size / scaled, (start + self.crop) * size / scaled

    def __call__(self, image: Image.Image) -> np.ndarray:
        """Height x width x 3 bytes. Only the pixels that are kept are computed."""
        resampling = Image.Resampling.BICUBIC if self.bicubic else Image.Resampling.BILINEAR
        return np.asarray(image.resize((self.crop, self.crop), resampling, self.box(*image.size)))


def viewed(image: Image.Image, views: Mapping[str, View]) -> dict[str, np.ndarray]:
    """Each view of an RGB photo. A `Framing` takes a third of Pillow's time, for the same pixels to within rounding."""
    pixels = simd and simd.ImageData(image.width, image.height, simd.PixelType.U8x3, image.tobytes())
    return {
        name: _framed(pixels, view) if pixels and isinstance(view, Framing) else view(image)
        for name, view in views.items()
    }


def _framed(pixels: Any, framing: Framing) -> np.ndarray:
    """As `Framing` gives it: uint8, of shape (crop, crop, 3)."""
    left, top, right, bottom = framing.box(pixels.width, pixels.height)
    filter_ = simd.ResizeAlg.convolution(simd.FilterType.catmull_rom if framing.bicubic else simd.FilterType.bilinear)
    # Across and then down, as Pillow does. The library's own order clips otherwise, for a CLIP cosine of 0.9977.
    for height, box in (
        (pixels.height, simd.CropBox(left, 0, right - left, pixels.height)),
        (framing.crop, simd.CropBox(0, top, framing.crop, bottom - top)),
    ):
        resized = simd.ImageData(framing.crop, height, simd.PixelType.U8x3)
        simd.Resizer().resize(pixels, resized, simd.ResizeOptions(resize_alg=filter_, crop_box=box))
        pixels = resized
    return np.frombuffer(pixels.get_buffer(), np.uint8).reshape(framing.crop, framing.crop, 3)
