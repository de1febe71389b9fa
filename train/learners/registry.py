"""Every learner, under its `type` in the config."""

from shared.errors import InputError, closest
from train.config.schema import LearnerSettings
from train.learners.forests import GradientBoosting, RandomForest
from train.learners.gp.process import GaussianProcess
from train.learners.learner import Learner
from train.learners.linear import ElasticNet, Ridge
from train.learners.with_catboost import CatBoost
from train.learners.with_lightgbm import LightGbm
from train.learners.with_xgboost import XgBoost

LEARNERS: dict[str, type[Learner]] = {
    "lightgbm": LightGbm,
    "catboost": CatBoost,
    "xgboost": XgBoost,
    "gaussian_process": GaussianProcess,
    "ridge": Ridge,
    "elastic_net": ElasticNet,
    "random_forest": RandomForest,
    "gradient_boosting": GradientBoosting,
}


def check_learners(learners: list[LearnerSettings]) -> None:
    for settings in learners:
        if settings.type not in LEARNERS:
            problem = (
                f'Learner "{settings.name}": there is no type "{settings.type}".{closest(settings.type, LEARNERS)}'
            )
            raise InputError(problem, f"The types are {', '.join(LEARNERS)}.")
        LEARNERS[settings.type].check(settings)
