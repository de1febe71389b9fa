"""CatBoost, on target-encoded numbers or, many times slower, on its own handling of categories."""

import inspect
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from shared.machine.threads import thread_budget
from train.config.schema import LearnerSettings
from train.learners.booster import Boosted, Booster, Fit

_GPU_MEMORY_SHARE = 0.5  # its default takes 95%, and an extractor may be running
_STAMPS = {"model_guid", "train_finish_time", "training"}  # with these, no two fits would have one model id


def catboost_params(fit: Fit) -> dict[str, Any]:
    params = {"iterations": fit.rounds, "random_seed": fit.seed, "thread_count": fit.threads} | fit.params
    params |= {"allow_writing_files": False, "logging_level": "Silent"}
    if fit.gpu:
        # Its GPU learner cannot sample columns, nor rows under its default bootstrap.
        params = {key: value for key, value in params.items() if key not in ("rsm", "colsample_bylevel")}
        params = {"gpu_ram_part": _GPU_MEMORY_SHARE} | params | {"task_type": "GPU"}
        if "subsample" in params:
            params.setdefault("bootstrap_type", "Bernoulli")
    return params


def _pool(x: Any, y: np.ndarray | None = None) -> Any:
    from catboost import Pool

    categories = list(x.select_dtypes("integer").columns) if isinstance(x, pd.DataFrame) else None
    return Pool(x, y, cat_features=categories, thread_count=1)


class CatBoostModel(Boosted, tag="catboost file"):
    suffix = ".cbm"

    @classmethod
    def fit(cls, fit: Fit) -> Self:
        from catboost import CatBoostRegressor

        model = CatBoostRegressor(**catboost_params(fit))
        watched = _pool(*fit.watched) if fit.watched else None
        model.fit(_pool(fit.x, fit.y), eval_set=watched, early_stopping_rounds=fit.patience)
        for stamp in _STAMPS.intersection(model.get_metadata()):
            del model.get_metadata()[stamp]
        return cls(model, model.tree_count_)

    def predict(self, x: Any) -> np.ndarray:
        return self.model.predict(_pool(x), thread_count=min(thread_budget(), 1 + len(x) // 2_000))

    def write(self, path: Path) -> None:
        self.model.save_model(str(path))

    @classmethod
    def read(cls, path: Path) -> Self:
        from catboost import CatBoostRegressor

        return cls(CatBoostRegressor().load_model(str(path)))


class CatBoost(Booster, tag="catboost"):
    library = CatBoostModel
    rounds_names: ClassVar = {"iterations", "n_estimators", "num_boost_round", "num_trees"}
    reserved: ClassVar = Booster.reserved | {"random_seed", "thread_count", "task_type", "early_stopping_rounds"}

    @classmethod
    def huber_params(cls, bend: float) -> dict[str, Any]:
        return {"loss_function": f"Huber:delta={bend}", "leaf_estimation_method": "Gradient"}

    @classmethod
    def parameter_names(cls) -> Collection[str]:
        from catboost import CatBoostRegressor

        return inspect.signature(CatBoostRegressor).parameters.keys()

    @classmethod
    def view(cls, settings: LearnerSettings) -> str:
        return "trees with categories" if settings.native_categories else "trees"
