import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from tests.train.conftest import fit, market, value
from train.model.folder import read_model

FORMAT_1 = Path(__file__).parent / "formats" / "1-every-learner"
BOOSTERS = [{"name": kind, "type": kind, "params": {"n_estimators": 5}} for kind in ("lightgbm", "catboost", "xgboost")]


def test_a_model_has_one_id_in_memory_and_wherever_it_is_moved():
    sales = market(120)
    outcome = fit(sales, {"learners": BOOSTERS, "validation": {"forward_folds": 1}})
    moved = read_model(shutil.move("model", "elsewhere"))
    manifest = json.loads(Path("elsewhere/manifest.json").read_text())
    for name in ("id", "trained", "cutoff"):
        assert getattr(outcome.model, name) == getattr(moved, name) == manifest[name]
    assert moved.cutoff == str(sales.date.max().date())
    assert (datetime.now(UTC) - datetime.fromisoformat(moved.trained)).days == 0
    assert moved.promise.scores == outcome.scores["final"]
    assert 0.6 < moved.promise.coverage == outcome.model.promise.coverage
    assert value(sales[:2], "elsewhere").iloc[:, -1].tolist() == [moved.id] * 2


def test_the_id_follows_the_contents(town):
    first, again = (fit(town, out=None).model.id for _ in range(2))
    assert first == again != fit(town[1:], out=None).model.id


def test_format_1_has_an_id_for_good_and_the_promise_of_its_files():
    model = read_model(FORMAT_1 / "model")
    oof = pd.read_csv(FORMAT_1 / "model" / "oof.csv")
    assert (model.id, model.trained, model.promise.coverage) == ("m-cc520e5f7cef", None, None)
    assert model.promise.scores["mae"] == pytest.approx((oof.actual - oof.predicted).abs().mean())
