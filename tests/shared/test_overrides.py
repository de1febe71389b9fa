import csv
import warnings
from pathlib import Path

from PIL import Image

from shared.overrides import Override
from shared.photos import decode, is_photo_file
from shared.tables.layout import read_table
from tests.shared.test_photos import HOUSE, huge_png, saved


def test_the_last_to_leave_restores_the_setting():
    before = csv.field_size_limit()
    override = Override(csv.field_size_limit, 7)
    with override:
        with override:
            pass
        assert csv.field_size_limit() == 7
    assert csv.field_size_limit() == before


def test_a_callers_own_limits_neither_bind_homeworth_nor_change(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    before = (csv.field_size_limit(), list(warnings.filters))
    assert decode(saved(HOUSE, "JPEG"), 256).size == HOUSE.size
    assert warnings.filters == before[1]
    Path("huge").write_bytes(huge_png())
    assert is_photo_file("huge")
    Path("long.csv").write_text("id,text\n1," + "a" * 200_000)
    assert len(read_table(Path("long.csv")).cells.text[2]) == 200_000
    assert (Image.MAX_IMAGE_PIXELS, csv.field_size_limit()) == (100, before[0])
