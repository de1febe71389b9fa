import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.train.conftest import LIGHTGBM, fit, value
from train.compute.scheduler import start_scheduler
from train.config.layers import PRESETS, ConfigLayers
from train.features.feature_set import FeatureSet
from train.learners.booster import Fit
from train.learners.forests import GradientBoosting, RandomForest
from train.learners.learner import Learner
from train.learners.registry import LEARNERS
from train.learners.with_catboost import catboost_params
from train.learners.with_lightgbm import LightGbm, LightGbmModel

X = np.random.default_rng(0).normal(size=(500, 4)).astype(np.float32)
Y = X[:, 0] + (X[:, 1] > 0)
ROUNDS = {"n_estimators": 40, "learning_rate": 0.2}
PARAMS = {"random_forest": {"n_estimators": 10}} | dict.fromkeys(
    ["lightgbm", "catboost", "xgboost", "gradient_boosting"], ROUNDS
)
EVERY = [{"name": type, "type": type, "params": PARAMS.get(type, {})} for type in LEARNERS]
EVERY.append(
    {
        "name": "plain",
        "type": "lightgbm",
        "params": ROUNDS | {"min_data_per_group": 5, "cat_smooth": 1},
        "plain": True,
        "early_stopping": 10,
    }
)
EVERY.append({"name": "native", "type": "catboost", "params": ROUNDS, "native_categories": True, "early_stopping": 10})


@pytest.mark.parametrize("combiner", ["triad", "mlp"])
def test_every_learner_learns_and_reloads_to_the_same_values(town, combiner):
    unsold = town[:6].assign(id=range(900, 906), price=np.nan, district=["Unheard of", "", *town.district[2:6]])
    config = {"learners": EVERY, "seeds": 2, "combiner": {"type": combiner}, "validation": {"folds": 3}}
    outcome = fit(pd.concat([town, unsold]), config)
    assert min(row["r2"] for row in outcome.scores.values()) > 0.7
    Path("model").rename("moved")
    together = value(unsold, "moved").price
    np.testing.assert_allclose(together, outcome.predictions.price, rtol=1e-9)
    np.testing.assert_allclose([value(unsold[at : at + 1], "moved").price[0] for at in range(6)], together, rtol=1e-9)
    assert fit(pd.concat([town, unsold]), config).predictions.equals(outcome.predictions)


@pytest.mark.parametrize("learner", [RandomForest, GradientBoosting])
def test_trees_in_arrays_predict_as_scikit_learn_does(learner):
    fitted = learner.estimator().set_params(n_estimators=8, random_state=0).fit(X[:300], Y[:300])
    np.testing.assert_allclose(learner.trees(fitted).predict(X), fitted.predict(X))


def test_seeds_give_different_models_and_early_stopping_fewer_rounds(town):
    params = {"n_estimators": 2000, "extra_trees": True, "min_child_samples": 3}
    outcome = fit(town, {"seeds": 3, "learners": [LIGHTGBM | {"params": params, "early_stopping": 10}]})
    boosters = [each.model.model for each in outcome.model.pipeline.learners[0].fits]
    assert boosters[0].num_trees() < 500
    assert len({booster.model_to_string().partition("parameters")[0] for booster in boosters}) == 3


def test_a_fit_that_fails_on_the_gpu_is_redone_on_the_cpu(town, monkeypatch):
    config = {"learners": [each for each in EVERY if each["name"] in ("lightgbm", "catboost", "xgboost")]}
    on_cpu, said = fit(town, config), []
    monkeypatch.setattr("train.stack.training.gpu_problem", lambda: "")
    real = LightGbmModel.fit
    monkeypatch.setattr(LightGbmModel, "fit", lambda fit: 1 / 0 if fit.gpu else real(fit))
    assert fit(town, config, device="cuda", say=said.append).oof.equals(on_cpu.oof)
    assert sum("failed on the GPU" in line for line in said) == 3
    assert set(json.loads(Path("model/manifest.json").read_text())["devices"].values()) == {"cpu"}


@pytest.mark.parametrize(
    ("device", "gpu_rows", "used"), [("cuda", 999, "cuda"), ("auto", 999, "cpu"), ("auto", 100, "cuda")]
)
def test_auto_asks_for_the_gpu_only_on_enough_rows(town, monkeypatch, device, gpu_rows, used):
    monkeypatch.setattr("train.stack.training.gpu_problem", lambda: "")
    real = LightGbmModel.fit
    monkeypatch.setattr(LightGbmModel, "fit", lambda fit: real(replace(fit, gpu=False)))  # a mock of a GPU that works
    fit(town, {"gpu_rows": gpu_rows}, device=device)
    assert json.loads(Path("model/manifest.json").read_text())["devices"] == {"lightgbm": used, "ridge": "cpu"}


@pytest.mark.skipif(not Path("/etc/OpenCL/vendors/pocl.icd").exists(), reason="needs Debian's pocl-opencl-icd")
def test_lightgbms_gpu_learner_runs_through_opencl_on_the_cpu():
    model = LightGbmModel.fit(Fit(X, Y, {"learning_rate": 0.2}, 40, 0, 1, gpu=True))
    assert "[device_type: gpu]" in model.model.model_to_string()
    assert np.corrcoef(model.predict(X), Y)[0, 1] > 0.98


def test_catboost_accepts_the_gpu_parameters_of_every_preset():
    """It checks them before it starts CUDA, so with no GPU the only complaint left is about CUDA itself."""
    from catboost import CatBoostError, CatBoostRegressor

    configs = [
        ConfigLayers.read(path.stem, {}).for_rows(rows) for path in PRESETS.glob("*.yaml") for rows in (0, 10**4, 10**6)
    ]
    given = [learner.params for config in configs for learner in config.learners if learner.type == "catboost"]
    for params in [*given, {"subsample": 0.7, "rsm": 0.5}]:
        with pytest.raises(CatBoostError, match=r"(?i)cuda|gpu not found"):
            CatBoostRegressor(**catboost_params(Fit(X, Y, params, 5, 0, 1, gpu=True))).fit(X, Y)
    with pytest.raises(CatBoostError, match="rsm"):
        CatBoostRegressor(task_type="GPU", rsm=0.5, allow_writing_files=False).fit(X, Y)


def test_lightgbm_is_never_given_two_thread_counts_at_once(monkeypatch):
    import lightgbm

    asked, real_train = [], lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda params, *rest: asked.append(params["num_threads"]) or real_train(params, *rest)
    )
    monkeypatch.setattr(lightgbm.Booster, "predict", lambda _, x, num_threads: asked.append(num_threads))
    monkeypatch.setattr("train.learners.with_lightgbm.thread_budget", lambda: 8)
    x = np.random.default_rng(0).random((9_000, 2))
    with start_scheduler() as scheduler:
        model = LightGbmModel.fit(Fit(x, x[:, 0], {}, 1, 0, threads=3))
        model.predict(x)
    model.predict(x)
    assert asked == [scheduler.threads, scheduler.threads, 5]


def test_the_shipped_list_has_all_of_lightgbms_parameters():
    from lightgbm.basic import _ConfigAliases

    assert set(LightGbm.parameter_names()) == {
        name for each in _ConfigAliases._get_all_param_aliases().values() for name in each
    }


@pytest.mark.parametrize(
    ("learner", "broken"),
    [("ridge", "train.learners.linear.Ridge.fit"), ("lightgbm", "train.learners.with_lightgbm.LightGbmModel.fit")],
)
def test_a_fault_of_ours_is_not_blamed_on_the_users_params(town, monkeypatch, learner, broken):
    def fail(*_):
        raise np.linalg.LinAlgError("ours")

    monkeypatch.setattr(broken, fail)
    with pytest.raises(np.linalg.LinAlgError, match="ours"):
        fit(town, {"learners": [each for each in EVERY if each["name"] == learner]})


def test_a_new_learner_is_a_class_and_a_line_and_features_are_made_once_a_split(town, monkeypatch):
    class Nearest(Learner):
        @classmethod
        def parameter_names(cls):
            return []

        @classmethod
        def fit(cls, task):
            given.append(task.x)
            (learner := cls()).task = task
            return learner

        def predict(self, x):
            return self.task.target.y[np.abs(x[:, None] - self.task.x)[..., 0].argmin(axis=1)]

    given, real_fit, made = [], FeatureSet.fit, []
    monkeypatch.setitem(LEARNERS, "nearest", Nearest)
    monkeypatch.setattr(FeatureSet, "fit", lambda *arguments: made.append(1) or real_fit(*arguments))
    outcome = fit(town, {"learners": [{"name": name, "type": "nearest"} for name in "ab"]}, out=None)
    assert outcome.scores["a"]["r2"] > 0.1
    assert (len(made), len(given), len({id(x) for x in given})) == (6, 12, 6)
