"""The GPU's decoding and resizing, run on CPU tensors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision import transforms

from extract import device_decoding
from extract.device_decoding import framed_on_device, suits_device
from extract.encoders.choice import Choice
from extract.engine import Engine, Hardware
from extract.framing import Framing
from extract.pipeline import PhotoPipeline
from extract.runner import cosines
from scripts.town import draw_house
from shared.decoding import decode
from tests.shared.test_decoding import HOUSE, saved

SIZES = st.tuples(st.integers(30, 300), st.integers(30, 300))
SIDEWAYS = Image.Exif()
SIDEWAYS[0x0112] = 6
AWKWARD = {
    "sideways": saved(HOUSE, "JPEG", exif=SIDEWAYS),
    "progressive": saved(HOUSE, "JPEG", progressive=True),
    "cmyk": saved(HOUSE.convert("CMYK"), "JPEG"),
    "png": saved(HOUSE, "PNG"),
    "large": saved(HOUSE.resize((2000, 1500)), "JPEG"),
    "cut off": saved(HOUSE, "JPEG")[:3000],
}


@given(st.lists(SIZES, min_size=1, max_size=3), st.booleans())
def test_torchvision_pillow_and_the_device_frame_a_photo_alike(sizes, bicubic):
    contents, framing = [saved(draw_house(0.3, 1, size), "JPEG") for size in sizes], Framing(56, 48, bicubic)
    resize = transforms.Resize(56, transforms.InterpolationMode("bicubic" if bicubic else "bilinear"))
    on_device = framed_on_device(contents, {"x": framing}, "cpu")["x"].numpy()
    for content, pixels in zip(contents, on_device, strict=True):
        exact = np.asarray(transforms.CenterCrop(48)(resize(decode(content, 999))), dtype=int)
        # Rounding and clipping between the two passes move single pixels at sharp edges. A frame that is off by
        # one pixel moves the mean far more.
        for ours in (framing(decode(content, 999)), pixels):
            assert np.abs(ours - exact).mean() < 0.4 < np.abs(np.roll(ours, 1, axis=1) - exact).mean()


def test_only_plain_jpegs_go_to_the_device():
    assert suits_device(saved(HOUSE, "JPEG"))
    assert [name for name, content in AWKWARD.items() if suits_device(content)] == []


@pytest.mark.parametrize("decoder", ["sound", "swaps colours", "fails"])
def test_the_device_path_gives_the_plain_paths_vectors_or_steps_back(toys, monkeypatch, decoder):
    real = device_decoding._decoded

    def faulty(contents, device):
        if decoder == "fails":
            raise RuntimeError("nvjpeg")
        return [255 - image.flip(0) for image in real(contents, device)]

    if decoder != "sound":
        monkeypatch.setattr(device_decoding, "_decoded", faulty)
    names = ["resnet50", "clip"]
    engine = Engine([Choice(name, str(toys[name]), True) for name in names], Hardware("cpu", "fp32", "torch"), print)
    plain = engine.photo_pipeline(names, 0)
    tuned = PhotoPipeline(plain.encoders, engine.device, decode_on_device=True)
    contents = AWKWARD | {str(at): saved(draw_house(at / 12, at, (200 + 9 * at, 180)), "JPEG") for at in range(12)}
    tasks = [(key, content, names[: 1 + at % 2]) for at, (key, content) in enumerate(contents.items())]

    def vectors(pipeline):
        batches = list(pipeline.run(tasks, len(tasks)))
        assert [key for batch in batches for key in batch.failures] == ["cut off"]
        return {
            (name, key): row
            for batch in batches
            for name, pair in batch.vectors.items()
            for key, row in zip(*pair, strict=True)
        }

    exact, found = vectors(plain), vectors(tuned)
    assert found.keys() == exact.keys()
    assert (
        cosines(
            np.stack([np.resize(found[key], 24) for key in exact]),
            np.stack([np.resize(row, 24) for row in exact.values()]),
        ).min()
        > 0.9999
    )
    assert tuned.decodes_on_device == (decoder != "swaps colours")
