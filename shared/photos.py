"""A photo's bytes to the picture that a person sees: upright, in RGB, with transparency on white."""

import io
import re
import threading
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from shared.errors import first_line
from shared.overrides import Override

MAX_BYTES = 256 << 20
MAX_PIXELS = 260_000_000
_MAX_ASPECT = 20
_LARGE_PIXELS = 30_000_000
_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"]
_HEIC = re.compile(rb"....ftyp(?:....){0,6}he(?:ic|ix|vc|im|is)", re.DOTALL)  # as its main brand, or a compatible one
# A photo is shrunk cheaply only down to this many times an encoder's input. At 2, ResNet's cosine on sharp
# 12-megapixel photos falls to 0.996, which leaves no room for half precision; at 3 it is 0.9995.
_OVERSAMPLING = 3
_one_large_photo = threading.Lock()


class UnreadablePhoto(Exception):
    """Why a photo is skipped."""

    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry
        """Whether the same file might be readable in a later run."""


def _swap_pixel_limit(limit: int | None) -> int | None:
    before = Image.MAX_IMAGE_PIXELS
    Image.MAX_IMAGE_PIXELS = limit
    return before


_our_pixel_limit = Override(_swap_pixel_limit, MAX_PIXELS)  # Pillow's own would refuse 200-megapixel phone photos
_TOO_MANY_PIXELS = (Image.DecompressionBombError, Image.DecompressionBombWarning)


@cache
def _formats() -> list[str]:
    """What Pillow may open; never EPS, which would start Ghostscript."""
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return _FORMATS
    register_heif_opener()
    return [*_FORMATS, "HEIF"]


def is_photo_file(path: str) -> bool:
    """Whether a file with an unusual name starts as a photo does."""
    try:
        with _our_pixel_limit, Image.open(path, formats=_formats()):
            return True
    except Exception as error:  # Pillow's decoders raise a dozen kinds
        return isinstance(error, _TOO_MANY_PIXELS)


def read_photo(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadablePhoto(f"the file is over the limit of {MAX_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise UnreadablePhoto(error.strerror or "could not be read", retry=True) from error


def decode(content: bytes, side: int) -> Image.Image:
    """The photo in RGB, perhaps shrunk, for encoders that need at least `side` pixels each way."""
    if _HEIC.match(content) and "HEIF" not in _formats():
        raise UnreadablePhoto('HEIC needs the extra "heic": run pip install pillow-heif', retry=True)
    try:
        with _our_pixel_limit:
            return _decoded(content, side * _OVERSAMPLING)
    except UnreadablePhoto:
        raise
    except _TOO_MANY_PIXELS as error:
        raise UnreadablePhoto(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise UnreadablePhoto("not a photo in a known format" if content else "the file is empty") from error
    except MemoryError as error:
        raise UnreadablePhoto("there was not enough memory to decode it", retry=True) from error
    except Exception as error:  # Pillow's decoders raise a dozen kinds
        raise UnreadablePhoto(f"damaged: {first_line(error)}") from error


def _decoded(content: bytes, least: int) -> Image.Image:
    image = Image.open(io.BytesIO(content), formats=_formats())
    if image.width * image.height > MAX_PIXELS:  # up to twice its limit, Pillow only warns
        raise UnreadablePhoto(f"{image.width} x {image.height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    image.draft(None, (least, least))
    with _one_large_photo if image.width * image.height > _LARGE_PIXELS else nullcontext():
        return _as_seen(image, least)


def _as_seen(image: Image.Image, least: int) -> Image.Image:
    image.load()
    profile = image.info.get("icc_profile")
    with suppress(Exception):  # a viewer shows a photo whose EXIF data is broken
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    # Encoders see the middle of a strip; scaling all of it up first could take gigabytes.
    width = min(image.width, image.height * _MAX_ASPECT)
    height = min(image.height, image.width * _MAX_ASPECT)
    if (width, height) != image.size:
        left = (image.width - width) // 2
        top = (image.height - height) // 2
        image = image.crop((left, top, left + width, top + height))
    if (factor := min(image.size) // least) > 1:
        image = image.reduce(factor)
    if image.mode == "CMYK" and profile and (transform := _ink_to_srgb(profile)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Deep grey, scaled: Pillow's own conversion clips it to white."""
    levels = np.asarray(image)  # (height, width)
    top = np.nanmax(levels)
    if image.mode == "F" and top <= 1:
        white = 1
    elif image.mode in ("I", "F") and top <= 255:
        white = 255
    else:
        white = 65_535
    rounded = np.nan_to_num(levels * np.float32(255 / white)) + 0.5
    return Image.fromarray(np.clip(rounded, 0, 255).astype(np.uint8))


@lru_cache(maxsize=32)
def _ink_to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """Ink means little without its profile. RGB profiles are ignored, as they were when the encoders were trained."""
    with suppress(OSError, ImageCms.PyCMSError):  # a viewer ignores a profile that does not fit
        ink = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        screen = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(ink, screen, "CMYK", "RGB", flags=ImageCms.Flags.NOCACHE)
    return None
