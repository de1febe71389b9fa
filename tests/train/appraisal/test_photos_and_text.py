"""What photos and text are said to have shown, and what cannot be had by tampering with them."""

import re

import numpy as np
import pandas as pd
import pytest

from shared.store.prompts import LOOKS, NOT_HOMES, PROMPTS, ROOMS
from tests.stores import write_store
from tests.train.conftest import QUICK, fit, valuation_sheet
from train.data.media import MemoryMedia
from train.job import train
from train.model.folder import read_model
from train.model.model import Asked
from train.report.console import outcome_lines
from train.valuation import predict

SIZE = 96
HOMES = 300
AXES = np.eye(SIZE)
HOMELY = AXES[-1]
FILLERS = [f"word{number}" for number in range(60)]


def axis(phrase):
    return AXES[PROMPTS.index(phrase)]


def photo(seed, upkeep=0.0, room="kitchen"):
    noise = np.random.default_rng(seed).normal(0, 0.06, SIZE) * (np.arange(SIZE) >= len(PROMPTS))
    return HOMELY + 0.5 * axis(ROOMS[room]) + 0.1 * upkeep * axis(LOOKS["condition"][0]) + noise


def text(seed, *phrases):
    words = list(np.random.default_rng(seed).choice(FILLERS, 10))
    return " ".join([*words[:5], *phrases, *words[5:]])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Upkeep shows in the photos, and a sea view or a busy road in the text."""
    random = np.random.default_rng(0)
    area, upkeep = random.lognormal(4.8, 0.3, HOMES).round(2), random.normal(size=HOMES)
    sea, road = random.random((2, HOMES)) < 0.25
    worth = 0.7 * np.log(area) + 0.15 * upkeep + 0.3 * sea - 0.2 * road + random.normal(0, 0.03, HOMES)
    texts = [text(at, *["sea view"] * int(sea[at]), *["busy road"] * int(road[at])) for at in range(HOMES)]
    sales = pd.DataFrame({"id": range(HOMES), "area": area, "title": texts, "price": (1e4 * np.exp(worth)).round()})
    photos = [
        (at, (at, room), photo(2 * at + number, upkeep[at], room))
        for at in range(HOMES)
        for number, room in enumerate(["kitchen", "bathroom"])
    ]
    photos.append((1, "copy of the first", photos[0][2] + random.normal(0, 0.005, SIZE)))
    folder = tmp_path_factory.mktemp("media")
    sales.to_csv(folder / "listings.csv", index=False)
    write_store(photos=photos, prompts=AXES, seen=sales.id, path=folder / "embeddings.h5")
    outcome = train(store=folder / "embeddings.h5", roles={"title": "text"}, config=QUICK, out=folder / "model")
    return outcome, read_model(folder / "model"), sales, upkeep


def appraise(trained, photos=None, title=None, **cells):
    row = pd.DataFrame([{"id": 999, "area": 121.5, "title": text(999) if title is None else title} | cells])
    vectors = np.reshape([photo(9001)] if photos is None else photos, (-1, SIZE))
    return trained[1].appraise(row, MemoryMedia({"clip": [vectors]}), Asked(explain=True))


def test_training_says_what_they_added(trained):
    outcome = trained[0]
    assert outcome.scores["final"]["rmsle"] < 0.4 * outcome.columns_alone["rmsle"]
    assert f"with photos and text, and {outcome.columns_alone['rmsle']:.4f} without" in " ".join(
        outcome_lines(outcome, "")
    )
    raising, lowering = outcome.highlights.photos
    assert trained[3][raising.id.astype(int)].min() > 1 > -1 > trained[3][lowering.id.astype(int)].max()
    report = (outcome.model.store.parent / "model/report.html").read_text()
    assert report.index("raise a value most</th>") < report.index("sea view<") < report.index("lower a value most</th>")


def test_near_copies_share_a_fold(trained):
    folds = trained[0].oof.set_index("id").fold
    groups = trained[0].data.subjects.homes.groups
    assert groups[0] != groups[1] and folds["0"] == folds["1"]


def test_each_photo_has_its_room_its_condition_and_its_share(trained):
    plan = axis(NOT_HOMES["floor plan"]) + HOMELY
    found = appraise(trained, [photo(9001, 2), plan, photo(9002, -1, "bathroom")])
    photos = found.photos
    assert photos.room.tolist() == ["kitchen", "floor plan", "bathroom"]
    assert photos.condition.iloc[0] > 90 and photos.condition.iloc[2] < 25
    assert photos.effect.iloc[0] > 0 == photos.effect.iloc[1] > photos.effect.iloc[2]
    assert photos.effect.sum() == pytest.approx(found.reasons.photos[0])
    assert found.value == appraise(trained, [photo(9001, 2), photo(9002, -1, "bathroom")]).value
    assert (found.photos_used[0], found.flags[0]) == (2, "")


def test_the_phrases_that_moved_the_value_are_named(trained):
    phrases = appraise(trained, title=text(5000, "sea view", "word1", "busy road")).phrases
    assert "sea view" in phrases.phrase.iloc[0] and phrases.effect.iloc[0] > 20_000
    assert "busy road" in phrases.phrase.iloc[-1] and phrases.effect.iloc[-1] < -15_000
    repeated = appraise(trained, title=" ".join([text(5000, "sea view")] * 20)).phrases
    assert repeated.effect.iloc[0] > 20_000


def test_they_are_in_the_files_and_on_the_sheet(trained):
    _, model, sales, _ = trained
    home = sales[sales.title.str.contains("sea view")][2:3]
    found = predict(model, home, explain=True, out="values.csv")
    photos, phrases = (pd.read_csv(f"values-{name}.csv") for name in ("photos", "phrases"))
    assert sorted(photos.room) == ["bathroom", "kitchen"] and photos.path.str.startswith("images/").all()
    assert photos.effect.sum() == pytest.approx(found.reasons.photos[0], abs=0.1)
    assert "sea view" in phrases.phrase[0]
    sheet = valuation_sheet(model, home, MemoryMedia({"clip": [np.array([photo(9001, 3)])]}))
    assert re.search(r"Kitchen, condition (9\d|100) of 100 <b>\+", sheet)
    assert f"“{phrases.phrase[0]}” <b>+" in sheet


@pytest.mark.parametrize("noise", [0, 0.015])
def test_another_homes_photo_does_not_count(trained, noise):
    _, _, sales, upkeep = trained
    best = int(upkeep.argmax())
    copy = photo(2 * best, upkeep[best]) + np.random.default_rng(1).normal(0, noise, SIZE) * (np.arange(SIZE) > 30)
    honest, stolen = appraise(trained), appraise(trained, [photo(9001), copy])
    assert stolen.value == honest.value and stolen.fsd > honest.fsd
    assert "copy of another property's" in stolen.flags[0]
    for same_home in ({"id": best}, {}):  # listed again, perhaps under a new id
        assert appraise(trained, [copy], area=sales.area[best], **same_home).photos.counted.all()


def test_a_photo_unlike_any_in_training_does_not_count(trained):
    strange = appraise(trained, [AXES[50] + 0.3 * axis(LOOKS["condition"][0]) + 0.1 * axis(ROOMS["kitchen"])])
    assert strange.value == appraise(trained, []).value
    assert strange.flags[0] == "none of its photos counts; a photo is unlike those in training and does not count"


def test_gibberish_counts_for_nothing(trained):
    found = appraise(trained, title="xq zzv sea view kkjh wwp qqq rrt yyu iio ppl mmn bbv ccx")
    assert found.value == pytest.approx(appraise(trained, title="").value)
    assert "title is unlike the training texts" in found.flags[0]
    assert found.fsd > appraise(trained).fsd


def test_a_text_thick_with_praise_counts_for_nothing(trained):
    assert appraise(trained, title=text(999, "stunning sea view")).flags[0] == ""
    found = appraise(
        trained, title=text(999, "stunning exquisite luxury dream, a magnificent masterpiece with sea view")
    )
    assert found.value == pytest.approx(appraise(trained, title="").value)
    assert "title is unlike the training texts" in found.flags[0]


def test_what_they_add_is_bounded_by_what_they_were_seen_to_add(trained):
    seen = trained[1].sales.effects
    plain = appraise(trained, [], "").value
    assert np.log(appraise(trained, [], "sea view").value / plain) < 1.1 * seen["text"].max()
    assert np.log(appraise(trained, [photo(9001, 5)], "").value / plain) < 1.1 * seen["photos"].max()


def test_a_home_said_to_be_damaged_is_valued_as_the_worst_described_were(trained):
    found = appraise(trained, [photo(9001, 2)], text(999, "sea view", "fire damaged"))
    assert found.value < 1.03 * appraise(trained, [], text(999, "busy road")).value
    assert (found.flags[0], found.grade[0]) == ("the listing tells of damage", "D")


def test_a_model_of_floor_plans_that_many_homes_share_still_learns_from_them():
    layout = np.arange(200) % 10
    plans = np.random.default_rng(0).normal(0, 0.06, (10, SIZE)) + axis(NOT_HOMES["floor plan"])
    noise = np.random.default_rng(1).normal(0, 0.001, (200, SIZE))
    write_store(photos=[(at, at, plans[layout[at]] + noise[at]) for at in range(200)], prompts=AXES)
    sales = pd.DataFrame({"id": range(200), "floor": np.arange(200) % 7, "price": 1e5 * (3 + layout) + np.arange(200)})
    outcome = fit(sales)
    assert outcome.scores["final"]["rmsle"] < 0.3 * outcome.columns_alone["rmsle"]
