"""What each feature group, encoder and learner adds: the run is validated again without it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shared.cli.output import progress
from train.compute.scheduler import Workers
from train.config.schema import Config
from train.data.store_join import block_parts
from train.evaluation.out_of_sample import Validation
from train.model.pipeline import Pipeline
from train.numerics.metrics import loss


@dataclass(frozen=True)
class Contribution:
    """How much worse the metric is without a part: the mean over folds, and their standard deviation."""

    part: str
    adds: float
    spread: float


def ablate(
    validation: Validation, config: Config, final: Pipeline, predictions: np.ndarray, workers: Workers, *, shown: bool
) -> list[Contribution]:
    def losses(config: Config, predictions: np.ndarray) -> np.ndarray:
        combined = validation.combined(config, predictions)
        scored = (split.scored for split in validation.splits)
        return np.array([loss(config.target.metric, validation.y[rows], combined[rows]) for rows in scored])

    variants = list(_variants(validation, config, final))
    without = {}
    with progress("ablation", len(variants), "run", shown=shown) as bar:
        for part, lesser, settings in variants:
            without[part] = losses(settings, lesser.predict(settings, workers).learners)
            bar.update()
    for at, learner in enumerate(config.learners if len(config.learners) > 1 else []):
        without[f"learner {learner.name}"] = losses(config, np.delete(predictions, at, axis=1))
    whole = losses(config, predictions)
    return [
        Contribution(part, float(np.mean(worse - whole)), float(np.std(worse - whole)))
        for part, worse in without.items()
    ]


def _variants(validation: Validation, config: Config, final: Pipeline) -> Iterator[tuple[str, Validation, Config]]:
    for step in final.steps:
        if switch := step.switch():
            settings = config.model_dump()
            *sections, key = switch.split(".")
            section = settings["features"]
            for name in sections:
                section = section[name]
            section[key] = {} if isinstance(section[key], dict) else False
            yield (
                switch.removesuffix(".enabled").split(".")[-1].replace("_", " "),
                validation,
                Config.model_validate(settings),
            )
    homes = validation.homes
    for at, label in ((0, "all"), (1, "encoder")):
        for name in dict.fromkeys(block_parts(block)[at] for block in homes.vectors):
            rest = {block: values for block, values in homes.vectors.items() if block_parts(block)[at] != name}
            lesser = replace(homes, vectors=rest, texts={} if (label, name) == ("all", "texts") else homes.texts)
            yield f"{label} {name}", replace(validation, homes=lesser), config
