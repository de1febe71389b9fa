"""The page in Chromium, against the real service."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.train.serve.conftest import MARKUP, TOKEN, values

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, service):
    """Fails if a script or the policy complains, if markup became an element, or if anything came from outside."""
    page = browser.new_page(locale="en-US")
    complaints, requested = [], []
    page.on("pageerror", complaints.append)
    page.on("console", lambda line: line.type == "error" and "status of 4" not in line.text and complaints.append(line))
    page.on("request", lambda request: requested.append(request.url))
    page.goto(service.url)
    page.get_by_label("Token", exact=True).fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_text("What is this home worth?")).to_be_visible()
    yield page
    assert complaints == []
    assert [frame.locator("#planted").count() for frame in page.frames] == [0, 0]
    assert [url for url in requested if not url.startswith((service.url, "data:", "blob:"))] == []
    page.close()


def figure(page):
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    return float(re.sub(r"\D", "", page.locator("#figure").inner_text()))


def test_a_broker_finds_a_parcel_edits_it_and_prints_by_keyboard(page, client):
    page.get_by_role("combobox", name="Find a known sale").fill(f"{MARKUP} 0-1")
    expect(page.locator("#found [aria-selected=true]")).to_contain_text(MARKUP)
    page.keyboard.press("Enter")
    home = client.get("/v1/sales", params={"q": f"{MARKUP} 0-1"}).json()["sales"][0]["columns"]
    before = figure(page)
    assert before == pytest.approx(values(client, pd.DataFrame([home]))[0], abs=500)
    expect(page.locator("#comps-map .marker")).to_have_count(6)
    expect(page.locator("#grid")).to_contain_text(MARKUP)
    expect(page.locator("#history .sold")).to_have_count(2)

    area = page.get_by_label("Area", exact=True)
    area.fill("huge")
    expect(area).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#value")).to_contain_text("Area must be a number")
    area.fill("5000")
    after = figure(page)
    expect(page.locator(".change")).to_have_text(f"+${after - before:,.0f} · Area {home['area']:.0f} → 5000")
    expect(page.locator(".flags")).to_contain_text("Area is beyond the known sales")

    page.locator("#place-map canvas").press("ArrowUp")
    expect(page.locator(".change")).to_contain_text("Moved on the map")
    assert float(page.get_by_label("Latitude").input_value()) > home["latitude"]

    shown = figure(page)
    page.get_by_role("button", name="Print the sheet").press("Enter")
    sheet = page.frame_locator("#sheet-frame").locator("body")
    expect(sheet).to_contain_text(f"{shown:,.0f}")
    expect(sheet).to_contain_text(MARKUP)


def test_on_a_phone_nothing_runs_off_the_screen_and_a_table_is_valued(page, client, new):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_role("button", name="Typical home").click()
    expect(page.locator("#glance")).to_contain_text(f"{figure(page):,.0f}")
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360

    new.to_csv("new homes.csv", index=False)
    page.get_by_label("Many homes").check()
    page.locator("#table-file").set_input_files(Path("new homes.csv").resolve())
    with page.expect_download() as saving:
        page.get_by_role("button", name="Download the values").click()
    assert saving.value.suggested_filename == "new homes-values.csv"
    assert pd.read_csv(saving.value.path()).price.tolist() == pytest.approx(values(client, new))
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
