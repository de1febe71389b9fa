import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scripts.town import draw_house
from shared import photos as decoding
from shared.photos import UnreadablePhoto, decode, read_photo

HOUSE = draw_house(0.8, 1)


def saved(image, format, **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def distance(first, second):
    return np.abs(np.asarray(first.resize((64, 48)), float) - np.asarray(second.resize((64, 48)), float)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP"])
def test_a_sideways_photo_comes_out_upright_in_any_format(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = HOUSE if format == "BMP" else HOUSE.transpose(Image.Transpose.ROTATE_90)
    assert distance(decode(saved(stored, format, exif=exif), 256), HOUSE) < 3


@pytest.mark.parametrize(
    ("image", "format", "colour"),
    [
        (Image.new("RGBA", (8, 8), (255, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (8, 8), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("I;16", (8, 8), 32_896), "PNG", (128, 128, 128)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "TIFF", (255, 0, 0)),
    ],
)
def test_colours_are_as_a_person_sees_them(image, format, colour):
    assert decode(saved(image, format), 256).getpixel((4, 4)) == colour


def test_a_200_megapixel_photo_is_shrunk_while_it_is_decoded():
    image = decode(saved(Image.new("L", (16_320, 12_240), 90), "JPEG"), 256)
    assert 768 <= min(image.size) < 1536
    assert image.getpixel((9, 9)) == (90, 90, 90)


def test_a_thin_strip_is_cut_before_any_encoder_scales_it_up():
    assert decode(saved(Image.new("RGB", (60_000, 1)), "PNG"), 256).size == (20, 1)


def huge_png():
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0)) + chunk(b"IDAT")
    )


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not a photo"),
        (saved(HOUSE, "EPS"), "not a photo"),
        (saved(HOUSE, "JPEG")[:3000], "damaged"),
        (huge_png(), "limit of 260 megapixels"),
    ],
    ids=range(5),
)
def test_an_unreadable_photo_gives_its_reason(content, reason):
    with pytest.raises(UnreadablePhoto, match=reason):
        decode(content, 256)


def test_a_huge_file_is_refused_unread_and_heic_names_its_extra(monkeypatch):
    with Path("huge.jpg").open("wb") as stream:
        stream.truncate(decoding.MAX_BYTES + 1)
    with pytest.raises(UnreadablePhoto, match="256 MiB"):
        read_photo(Path("huge.jpg"))
    Path("phone.jpg").write_bytes(b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic")
    monkeypatch.setattr(decoding, "_formats", lambda: ["JPEG"])
    with pytest.raises(UnreadablePhoto, match="pillow-heif"):
        decode(read_photo(Path("phone.jpg")), 256)


def test_real_files_of_every_kind(real_data):
    folder = real_data / "image-formats"
    images = {photo.name: decode(photo.read_bytes(), 256) for photo in folder.glob("*/*.*") if photo.suffix != ".heic"}
    assert all(image.mode == "RGB" and np.ptp(image) > 0 for image in images.values())
    assert max(distance(images[f"Landscape_{turn}.jpg"], images["Landscape_1.jpg"]) for turn in range(9)) < 2
    assert distance(images["flower.webp"], images["flower.jpg"]) < 5
