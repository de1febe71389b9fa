import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from torchvision.transforms import functional

from extract.encoders.framing import Framing, viewed

sides = st.integers(1, 400)


@given(sides, sides, st.integers(32, 40), st.booleans())
@example(32, 32, 32, True)
@example(33, 32, 32, True)
def test_a_view_has_the_pixels_of_torchvisions_resize_and_crop(width, height, side, bicubic):
    # Pillow takes a very tall photo down first and then across, which shows only where a pass clips.
    levels = (0, 256) if height <= 1.5 * width else (64, 192)
    image = Image.fromarray(np.random.default_rng(width).integers(*levels, (height, width, 3), dtype=np.uint8))
    resized = functional.resize(image, side, Image.Resampling.BICUBIC if bicubic else Image.Resampling.BILINEAR)
    view = viewed(image, {"": Framing(side, 32, bicubic)})[""]
    assert np.abs(view.astype(int) - functional.center_crop(resized, 32)).max() <= 3


@given(sides, sides)
def test_a_whole_frame_has_the_pixels_of_pillows_resize(width, height):
    image = Image.fromarray(np.random.default_rng(width).integers(0, 256, (height, width, 3), dtype=np.uint8))
    view = viewed(image, {"": Framing(32, 32, bicubic=False, whole=True)})[""]
    assert np.abs(view.astype(int) - image.resize((32, 32), Image.Resampling.BILINEAR)).max() <= 3
