import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from tests.stores import store_for_town
from tests.train.monitoring.conftest import CONFIG, EARLIER, steady
from train.job import monitor, train
from train.monitor import main

FORMATS = Path(__file__).parents[1] / "model" / "formats"
MARKUP = "<i id=planted>"


def test_the_command(model, monkeypatch, capsys):
    monkeypatch.setattr("train.job.read_model", lambda _: model)
    later = steady(300, 1).assign(buyer_race=[MARKUP, "=1+1"] * 150)
    later.assign(price=later.price * 0.75).rename(columns={"price": "paid"}).to_csv("later.csv", index=False)
    command = ["model", "--listings", "later.csv", "--fail-on-alert"]
    assert main([*command, "--target", "paid", "--group", "buyer_race"]) == 1
    metrics = json.loads(Path("monitor/metrics.json").read_text(), parse_constant=pytest.fail)
    page = Path("monitor/report.html").read_text()
    assert metrics["sales"]["overall"]["bias"] == pytest.approx(1 / 3, abs=0.04)
    assert metrics["alerts"][0] in capsys.readouterr().out and metrics["alerts"][0] in page
    assert MARKUP not in page and "'=1+1" in Path("monitor/groups.csv").read_text()
    assert set(pd.read_csv("monitor/values.csv").model) == {metrics["model"]["id"]} == {model.id}

    Path("monitor/notes.txt").write_text("mine")
    assert main(command) == 0
    assert "name each with --group" in capsys.readouterr().out
    assert Path("monitor/notes.txt").exists() and not Path("monitor/groups.csv").exists()
    assert main([*command, "--out", "."]) == 2


def test_against_names_the_better_model_and_why_values_changed(model):
    misled = EARLIER.assign(price=EARLIER.price * np.where(EARLIER.colour == "red", 1.3, 1))
    later = steady(300, 1)
    worse = train(listings=pd.concat([misled, later[:20]]), config=CONFIG, out=None).model
    contest = monitor(model, later, against=worse, out=None).contest
    assert (contest.better, len(contest.gaps)) == ("new", 280)
    assert contest.changes.reasons[:10].str.startswith("colour -").all()
    assert "Keep that one in use" in monitor(worse, later, against=model, out=None).alerts[-1]
    assert monitor(model, later, against=model, out=None).contest.better is None


def test_photos_drift_by_their_presence_and_their_effect():
    listings, hidden = town_listings(300)
    store_for_town(listings, hidden)
    model = train(listings=listings, config=CONFIG, out=None).model
    drifts = {}
    for first_id, upkeep in ((1_000, 1), (2_000, 0)):
        later, hidden = town_listings(150, first_id=first_id)
        store_for_town(later, hidden.assign(upkeep=hidden.upkeep * upkeep, interior=hidden.interior * upkeep))
        drifts[upkeep] = monitor(model, later.drop(columns="price"), out=None).drift.set_index("input")
    assert not drifts[1].alert.any()
    assert drifts[0].alert["photos"] and drifts[0].moves_average["photos"] < -0.05


@pytest.mark.parametrize("name", ["1-every-learner", "1-local-process-mean"])
def test_a_model_of_format_1(name):
    listings = pd.read_csv(FORMATS / name / "new.csv")
    found = monitor(FORMATS / name / "model", listings.assign(price=3e5, date="2023-06-01"))
    assert found.scorecard.overall["sales"] == len(listings) and len(found.drift) > 1
    if found.promised:
        assert "district" in found.scorecard.tables
        assert found.promised.tables["part of the map"].sales.sum() == len(found.model.promise.actual)
    assert found.model.id in Path("monitor/report.html").read_text()
