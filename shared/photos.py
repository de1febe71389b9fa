"""A photo's bytes to the picture that a person sees: upright, in RGB, with transparency on white."""

import io
import re
import threading
import warnings
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from shared.errors import first_line

MAX_BYTES = 256 << 20
MAX_PIXELS = 260_000_000
_MAX_ASPECT = 20
_LARGE_PIXELS = 30_000_000
_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"]
_HEIC = re.compile(rb"....ftyp(?:....){0,6}he(?:ic|ix|vc|im|is)", re.DOTALL)  # as its main brand, or a compatible one
# A photo is shrunk cheaply only down to this many times an encoder's input. At 2, ResNet's cosine on sharp
# 12-megapixel photos fell to 0.996, which leaves no room for half precision; at 3 it is 0.9995.
_OVERSAMPLING = 3
_one_large_photo = threading.Lock()


class UnreadablePhoto(Exception):
    """Why a photo is skipped."""

    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.retry = retry
        """Whether the same file might be readable in a later run."""


@cache
def _formats() -> list[str]:
    """What Pillow may open; never EPS, which would start Ghostscript."""
    Image.MAX_IMAGE_PIXELS = None  # our own limit admits 200-megapixel phone photos
    warnings.filterwarnings("ignore", module=r"PIL\.")  # odd EXIF data is not the user's concern
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return _FORMATS
    register_heif_opener()
    return [*_FORMATS, "HEIF"]


def is_photo_file(path: str) -> bool:
    """Whether a file with an unusual name starts as a photo does."""
    with suppress(Exception), Image.open(path, formats=_formats()):
        return True
    return False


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
        image = Image.open(io.BytesIO(content), formats=_formats())
        if image.width * image.height > MAX_PIXELS:
            raise UnreadablePhoto(
                f"{image.width} x {image.height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
            )
        least = side * _OVERSAMPLING
        image.draft(None, (least, least))
        with _one_large_photo if image.width * image.height > _LARGE_PIXELS else nullcontext():
            return _as_seen(image, least)
    except UnreadablePhoto:
        raise
    except UnidentifiedImageError as error:
        raise UnreadablePhoto("not a photo in a known format" if content else "the file is empty") from error
    except MemoryError as error:
        raise UnreadablePhoto("there was not enough memory to decode it", retry=True) from error
    except Exception as error:  # Pillow's decoders raise a dozen kinds
        raise UnreadablePhoto(f"damaged: {first_line(error)}") from error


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
    width, height = min(image.width, image.height * _MAX_ASPECT), min(image.height, image.width * _MAX_ASPECT)
    if (width, height) != image.size:
        left, top = (image.width - width) // 2, (image.height - height) // 2
        image = image.crop((left, top, left + width, top + height))
    if (factor := min(image.size) // least) > 1:
        image = image.reduce(factor)
    if image.mode == "CMYK" and profile and (transform := _ink_to_srgb(profile)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Deep grey, scaled: Pillow's own conversion clips it to white."""
    levels = np.asarray(image)
    top = np.nanmax(levels)
    white = 1 if image.mode == "F" and top <= 1 else 255 if image.mode in ("I", "F") and top <= 255 else 65_535
    return Image.fromarray(np.clip(np.nan_to_num(levels * np.float32(255 / white)) + 0.5, 0, 255).astype(np.uint8))


@lru_cache(maxsize=32)
def _ink_to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """Ink means little without its profile. RGB profiles are ignored, as they were when the encoders were trained."""
    with suppress(OSError, ImageCms.PyCMSError):  # a viewer ignores a profile that does not fit
        ink, screen = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(ink, screen, "CMYK", "RGB", flags=ImageCms.Flags.NOCACHE)
    return None
