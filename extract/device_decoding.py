"""Decodes and frames whole batches of JPEGs on the model's device. The same code runs on CPU tensors, for tests."""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import torch
from PIL import ExifTags, Image

from extract.framing import Framing
from extract.runtimes.with_torch import uploaded

# A batch is padded to its largest photo, and beyond this the CPU's shrink-while-decoding is cheap.
_LONGEST_SIDE = 1_600
_decoder_turn = threading.Lock()


def suits_device(content: bytes) -> bool:
    """nvJPEG ignores EXIF rotation, is slow on progressive files, and does not notice one that is cut off."""
    try:
        with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
            plain = image.format == "JPEG" and image.mode == "RGB" and not image.info.get("progressive")
            sized = max(image.size) <= min(_LONGEST_SIDE, 4 * min(image.size))
            upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            return (
                plain
                and sized
                and upright
                and image.info.get("adobe_transform", 1) == 1
                and content.endswith(b"\xff\xd9")
            )
    except Exception:  # the CPU's decoder will say what is wrong with it
        return False


@torch.inference_mode()
def framed_on_device(
    contents: Sequence[bytes], framings: Mapping[str, Framing], device: str
) -> dict[str, torch.Tensor]:
    """For each framing, photos x height x width x 3 bytes. One bad file fails the whole batch."""
    images = _decoded(contents, device)
    heights, widths = (np.array([image.shape[axis] for image in images]) for axis in (1, 2))
    dtype = torch.float16 if device == "cuda" else torch.float32
    padded = torch.zeros((len(images), 3, _rounded_up(heights), _rounded_up(widths)), dtype=dtype, device=device)
    for slot, image in zip(padded, images, strict=True):
        slot[:, : image.shape[1], : image.shape[2]] = image
    framed = {}
    # Resizing is two matrix products, so photos of all sizes share a few kernel launches.
    for name, framing in framings.items():
        boxes = np.array(
            [framing.box(width, height) for width, height in zip(widths.tolist(), heights.tolist(), strict=True)]
        )
        across = _weights(framing, boxes[:, 0], boxes[:, 2], widths, padded.shape[3], device).to(dtype)
        down = _weights(framing, boxes[:, 1], boxes[:, 3], heights, padded.shape[2], device).to(dtype)
        narrowed = (padded.flatten(1, 2) @ across.mT).round_().clamp_(0, 255).unflatten(1, (3, -1))
        framed[name] = (
            (down[:, None] @ narrowed).round_().clamp_(0, 255).to(torch.uint8).permute(0, 2, 3, 1).contiguous()
        )
    return framed


def _decoded(contents: Sequence[bytes], device: str) -> list[torch.Tensor]:
    from torchvision.io import ImageReadMode, decode_jpeg

    encoded = [torch.frombuffer(bytearray(content), dtype=torch.uint8) for content in contents]
    with _decoder_turn, warnings.catch_warnings(action="ignore"):  # it is deprecated in favour of torchcodec
        if device == "cpu":
            return list(decode_jpeg(encoded, ImageReadMode.RGB))
        # The decoder writes on a stream of its own into memory that the caller's stream may still be using. On a
        # stream that does nothing else, waiting for that costs nothing and does not stall the models.
        computing, decoding = torch.cuda.current_stream(), _decoding_stream()
        with torch.cuda.stream(decoding):
            decoding.synchronize()
            images = decode_jpeg(encoded, ImageReadMode.RGB, device="cuda")
            decoding.synchronize()
        for image in images:
            image.record_stream(computing)
        return list(images)


@cache
def _decoding_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def _rounded_up(sizes: np.ndarray) -> int:
    return int(-(-sizes.max() // 64) * 64)  # so that few shapes recur, and tensor cores apply


def _weights(
    framing: Framing, starts: np.ndarray, ends: np.ndarray, sizes: np.ndarray, padded: int, device: str
) -> torch.Tensor:
    """Photos x output pixels x input pixels: Pillow's antialiased filter, along one axis."""
    geometry = torch.from_numpy(np.stack([starts, (ends - starts) / framing.crop, sizes]).astype(np.float32))
    start, step, size = (uploaded(geometry) if device == "cuda" else geometry)[..., None, None]
    centres = start + step * (torch.arange(framing.crop, device=device)[:, None] + 0.5)
    pixels = torch.arange(padded, device=device) + 0.5
    x = ((pixels - centres) / step.clamp(min=1)).abs()
    if framing.bicubic:
        weights = torch.where(x < 1, (1.5 * x - 2.5) * x * x + 1, (((2.5 - 0.5 * x) * x - 4) * x + 2) * (x < 2))
    else:
        weights = (1 - x).clamp(min=0)
    weights = weights * (pixels < size)
    return weights / weights.sum(dim=2, keepdim=True)
