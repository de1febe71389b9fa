import os
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import h5py
import pytest
from PIL import Image

from scripts.town import draw_house, town_listings
from tests.stores import store_for_town
from tests.train.conftest import fit, market
from train.valuation import predict

MARKUP = "<b id=planted>x</b>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.attributes = "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def pages():
    listings, hidden = town_listings(200)
    listings = listings.assign(
        title=f"{MARKUP} " + listings.title, **{MARKUP: "same"}, **market(200)[["date", "latitude", "longitude"]]
    )
    listings.loc[3, "price"] = 0
    store_for_town(listings, hidden)
    Path("images").mkdir()
    with h5py.File("embeddings.h5") as store:
        for at, path in enumerate(store["photos/path"].asstr()):
            draw_house(0.5, at, (96, 72)).save(path)
    predict(fit(listings).model, listings, sheets=["150"], as_of="2023-01-01", out="v.csv")
    return Path("model/report.html"), Path("v-150.html")


def test_the_pages_are_whole_offline_and_escaped(pages):
    report, sheet = (Page(page.read_text()) for page in pages)
    expected = [
        "RMSLE",
        "Weight",
        "The market",
        "Where it errs",
        "photos · clip",
        "PRB",
        "Model card",
        "By district",
        "constant",
        "nominal price",
    ]
    assert [phrase for phrase in expected if phrase not in report.text] == []
    assert [
        phrase for phrase in ["A typical home", "photos", "km away", "as of 2023-01-01"] if phrase not in sheet.text
    ] == []
    for page, images in ((report, 5 + 8 + 12), (sheet, 1 + 5)):
        assert MARKUP in page.text
        assert ("id", "planted") not in page.attributes
        assert [link[:11] for name, link in page.attributes if name in ("src", "href")] == ["data:image/"] * images


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_draws_both_pages_and_prints_the_sheet_on_one(pages, tmp_path):
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    command = ["chromium", "--headless", *quiet, "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for page in pages:
        options = [
            "--window-size=1100,1500",
            f"--screenshot={tmp_path / 'page.png'}",
            f"--print-to-pdf={tmp_path / 'page.pdf'}",
        ]
        subprocess.run([*command, *options, page.resolve().as_uri()], check=True, capture_output=True, timeout=90)
        assert len(Image.open("page.png").getcolors(1 << 24)) > 500
    assert Path("page.pdf").read_bytes().count(b"/Type /Page\n") == 1
