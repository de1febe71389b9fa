from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from extract.find.photos import apparent_ids, match_by_cells, match_by_name, scan

IDS = ["1", "10", "1_2", "007", "AB-3", "café"]


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("1.jpg", "1"),
        ("10_front.JPG", "10"),
        ("1-back.png", "1"),
        ("1 (2).jpg", "1"),
        ("1_2.jpg", "1_2"),
        ("1_2_garden.jpg", "1_2"),
        ("1_23.jpg", "1"),
        ("11.jpg", None),
        ("1.5.jpg", None),
        ("7.jpg", None),
        ("007.jpg", "007"),
        ("ab-3-1.jpg", "AB-3"),
        ("cafe\u0301.jpg", "café"),
        ("10/1.jpg", "10"),
        ("north/10/inside/a.jpg", "10"),
        ("north/1_a.jpg", "1"),
    ],
)
def test_a_photo_finds_its_listing(name, listing):
    assert match_by_name([name], IDS).get(name) == listing


def test_an_unknown_listings_folder_does_not_give_its_photos_away():
    assert match_by_name(["10/1.jpg", "99/1.jpg"], IDS) == {"10/1.jpg": "10"}


LAYOUTS = {
    "one floor": {"7/1": "7"},
    "floors": {"7/1": "7", "7/2": "7", "north/8/1": "8"},
    "more rooms than homes": {f"{id_}/{room}": id_ for id_ in ("7", "8") for room in range(1, 13)},
    "floors of a home in no table": {"7/1": "7", "9999/1": None},
    "floors of a home numbered like a year": {f"{id_}/1": str(id_) for id_ in range(2000, 2050)},
    "a year": {"2024/7": "7", "8": "8"},
    "one home in two years": {"2023/7": "7", "2024/7": "7"},
    "a batch": {"batch/7": "7", "8": "8"},
    "numbered batches": {f"{1 + id_ // 10}/{id_}": str(id_) for id_ in range(1, 40)},
    "a shard": {"3/1042": "1042"},
    "year and month": {f"2024/{1 + id_ % 12}/{id_}": str(id_) for id_ in range(1, 60)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_of_two_folders_named_as_ids_the_layout_shows_which_is_the_listing(layout):
    matches = match_by_name([f"{folder}/1.jpg" for folder in LAYOUTS[layout]], map(str, range(1, 3000)))
    assert {folder: matches.get(f"{folder}/1.jpg") for folder in LAYOUTS[layout]} == LAYOUTS[layout]


@given(st.sets(st.text("012_-", min_size=1, max_size=4), min_size=1, max_size=12))
def test_ids_never_take_each_others_photos(ids):
    own = {pattern.format(id_): id_ for id_ in ids for pattern in ("{}.jpg", "{}_front.jpg", "{}/1.jpg")}
    assert match_by_name(list(own), ids) == own


def test_a_column_names_photos():
    names = ["a b.jpg", "x/c.png", "x/1.jpg", "y/1.jpg"]
    cells = [("7", "['a b.jpg', 'C.PNG']"), ("8", r"C:\photos\y\1.jpg; a b.jpg"), ("9", "1.jpg")]
    assert match_by_cells(names, cells) == {"a b.jpg": ["7", "8"], "x/c.png": ["7"], "y/1.jpg": ["8"]}


def test_without_a_table_the_name_suggests_the_id():
    uuid = "f9dcbd09-32ac-41d9-a0b1-fdb2793378cf"
    names = ["12_a_b.jpg", "12-a.jpg", "12/a.jpg", "12/1/a.jpg", "2024/batch/12/a.jpg", f"{uuid}.jpg"]
    assert list(apparent_ids(names).values()) == ["12"] * 5 + [uuid]


def test_scanning_goes_by_content_and_passes_over_system_files():
    Path("images/住宅 2").mkdir(parents=True)
    for name in ["1.JPG", "no extension", "住宅 2/a.jpeg", "._1.jpg", ".DS_Store"]:
        Image.new("RGB", (4, 4)).save(Path("images", name), "JPEG")
    for name in ["Thumbs.db", "notes.doc"]:
        Path("images", name).write_text("words")
    Path("images/loop").symlink_to(".")
    assert [photo.name for photo in scan(Path("images"))] == ["1.JPG", "no extension", "住宅 2/a.jpeg"]
