"""XGBoost."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from shared.machine.threads import thread_budget
from train.learners.booster import Boosted, Booster, Fit


class XgBoostModel(Boosted, tag="xgboost file"):
    suffix = ".ubj"

    @classmethod
    def fit(cls, fit: Fit) -> Self:
        import xgboost

        if fit.gpu and not xgboost.build_info()["USE_CUDA"]:
            raise RuntimeError("this build has no CUDA; on Linux, Homeworth installs one that has from Python 3.12")
        params = fit.params | {
            "seed": fit.seed,
            "nthread": fit.threads,
            "verbosity": 0,
            "device": "cuda" if fit.gpu else "cpu",
        }
        watched = [(xgboost.DMatrix(*fit.watched, nthread=fit.threads), "watched")] if fit.watched else []
        rows = xgboost.DMatrix(fit.x, fit.y, nthread=fit.threads)
        model = xgboost.train(
            params, rows, fit.rounds, evals=watched, early_stopping_rounds=fit.patience, verbose_eval=False
        )
        # Without a GPU it falls back by itself, silently.
        if fit.gpu and not json.loads(model.save_config())["learner"]["generic_param"]["device"].startswith("cuda"):
            raise RuntimeError("it found no GPU")
        model.set_param({"device": "cpu"})
        return cls(model, model.best_iteration + 1 if watched else fit.rounds)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.model.inplace_predict(x)

    def write(self, path: Path) -> None:
        path.write_bytes(self.model.save_raw("ubj"))

    @classmethod
    def read(cls, path: Path) -> Self:
        import xgboost

        return cls(xgboost.Booster({"nthread": thread_budget()}, model_file=bytearray(path.read_bytes())))


class XgBoost(Booster, tag="xgboost"):
    library = XgBoostModel
    rounds_names: ClassVar = {"n_estimators", "num_boost_round"}
    reserved: ClassVar = Booster.reserved | {"seed", "nthread", "device", "early_stopping_rounds"}

    @classmethod
    def huber_params(cls, bend: float) -> dict[str, Any]:
        return {"objective": "reg:pseudohubererror", "huber_slope": bend, "base_score": 0.0}

    @classmethod
    def parameter_names(cls) -> Collection[str]:
        from xgboost import XGBRegressor

        return {
            *XGBRegressor().get_params(),
            *cls.rounds_names,
            "eta",
            "alpha",
            "lambda",
            "huber_slope",
            "quantile_alpha",
        }
