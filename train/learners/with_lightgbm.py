"""LightGBM."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from shared.machine.threads import thread_budget
from train.compute.scheduler import steady_threads
from train.config.schema import LearnerSettings
from train.features.views import PLAIN
from train.learners.booster import Boosted, Booster, Fit


class LightGbmModel(Boosted, tag="lightgbm file"):
    suffix = ".lightgbm.txt"

    @classmethod
    def fit(cls, fit: Fit) -> Self:
        import lightgbm

        # The wheels' GPU learner is the OpenCL one, and it is fastest with few bins.
        device = {"device_type": "gpu", "max_bin": 63} if fit.gpu else {"deterministic": True, "force_col_wise": True}
        params = {"objective": "l2", **device, **fit.params, "seed": fit.seed, "verbosity": -1}
        labels = np.flatnonzero(fit.x.dtypes.map(is_integer_dtype)).tolist() if isinstance(fit.x, pd.DataFrame) else []
        rows = lightgbm.Dataset(np.asarray(fit.x, np.float32), fit.y, categorical_feature=labels or "auto")
        watching: dict[str, Any] = {}
        if fit.watched:
            stop = lightgbm.early_stopping(fit.patience, verbose=False)
            x, y = fit.watched
            watching = {"valid_sets": [rows.create_valid(np.asarray(x, np.float32), y)], "callbacks": [stop]}
        with steady_threads(fit.threads) as threads:
            model = lightgbm.train(params | {"num_threads": threads}, rows, fit.rounds, **watching)
        return cls(model, model.best_iteration)

    def predict(self, x: Any) -> np.ndarray:
        with steady_threads(min(thread_budget(), 1 + len(x) // 2_000)) as threads:
            return self.model.predict(np.asarray(x, np.float32), num_threads=threads)

    def write(self, path: Path) -> None:
        path.write_text(self.model.model_to_string(), encoding="utf-8", newline="\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        import lightgbm

        return cls(lightgbm.Booster(model_str=path.read_text(encoding="utf-8")))


class LightGbm(Booster, tag="lightgbm"):
    library = LightGbmModel
    rounds_names: ClassVar = {
        "n_estimators",
        "num_iterations",
        "num_boost_round",
        "num_trees",
        "num_round",
        "num_rounds",
    }
    reserved: ClassVar = Booster.reserved | {"seed", "num_threads", "device", "device_type", "early_stopping_rounds"}

    @classmethod
    def view(cls, settings: LearnerSettings) -> str:
        return PLAIN if settings.plain else "trees"

    @classmethod
    def huber_params(cls, bend: float) -> dict[str, Any]:
        return {"objective": "huber", "alpha": bend}

    @classmethod
    def parameter_names(cls) -> Collection[str]:
        """Every name and alias. LightGBM has no public list, and only warns of a name that it does not know."""
        return Path(__file__).with_name("lightgbm_params.txt").read_text(encoding="utf-8").split()
