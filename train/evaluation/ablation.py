"""What each feature group, encoder and learner adds: the run is validated again without it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shared.cli.output import progress
from train.config.schema import Config
from train.evaluation.out_of_sample import Validation
from train.features.embeddings import Embeddings
from train.numerics.metrics import loss, scores
from train.rows.blocks import PHOTOS, TEXTS, BlockKey
from train.rows.homes import Homes
from train.stack.pipeline import Pipeline
from train.stack.training import Trainer


@dataclass(frozen=True)
class Contribution:
    """How much worse the metric is without a part: the mean over folds, and their standard deviation."""

    part: str
    adds: float
    spread: float


def ablate(
    validation: Validation, config: Config, final: Pipeline, learners: np.ndarray, trainer: Trainer, *, shown: bool
) -> list[Contribution]:
    """`learners` are the whole run's out-of-sample predictions."""

    def losses(config: Config, learners: np.ndarray) -> np.ndarray:
        combined = validation.combined(config, learners)
        scored = (split.scored for split in validation.splits)
        return np.array([loss(config.target.metric, validation.y[rows], combined[rows]) for rows in scored])

    variants = list(_variants(validation.homes, config, final))
    without = {}
    with progress("ablation", len(variants), "run", shown=shown) as bar:
        for part, homes, settings in variants:
            folds = trainer.run(settings, replace(validation, homes=homes).jobs(settings))
            without[part] = losses(settings, validation.by_row([fold.learners for fold in folds]))
            bar.update()
    for at, learner in enumerate(config.learners if len(config.learners) > 1 else []):
        others = config.model_copy(update={"learners": [each for each in config.learners if each is not learner]})
        without[f"learner {learner.name}"] = losses(others, np.delete(learners, at, axis=1))
    whole = losses(config, learners)
    return [
        Contribution(part, float(np.mean(worse - whole)), float(np.std(worse - whole)))
        for part, worse in without.items()
    ]


def without_media(
    validation: Validation, config: Config, final: Pipeline, trainer: Trainer, *, shown: bool
) -> dict[str, float] | None:
    """The scores of the same folds on the columns alone. None if the model uses neither photos nor text."""
    if not final.features.always(Embeddings).kept:
        return None
    jobs = replace(validation, homes=replace(_with_only(validation.homes, []), texts={})).jobs(config)
    with progress("columns alone", len(jobs), "fit", shown=shown) as bar:
        folds = trainer.run(config, jobs, bar.update)
    combined = validation.combined(config, validation.by_row([fold.learners for fold in folds]))
    return scores(validation.y[validation.scored], combined[validation.scored])


def _variants(homes: Homes, config: Config, final: Pipeline) -> Iterator[tuple[str, Homes, Config]]:
    for step in final.features.steps:
        if step.switch:
            label = step.switch.removesuffix(".enabled").split(".")[-1].replace("_", " ")
            yield label, homes, _switched_off(config, step.switch)
    blocks = [*(BlockKey.of(PHOTOS, encoder) for encoder in homes.photos.vectors), *homes.vectors]
    for kind in dict.fromkeys(block.kind for block in blocks):
        lesser = _with_only(homes, [block for block in blocks if block.kind != kind])
        yield f"all {kind}", replace(lesser, texts={}) if kind == TEXTS else lesser, config
    for encoder in dict.fromkeys(block.encoder for block in blocks):
        yield f"encoder {encoder}", _with_only(homes, [block for block in blocks if block.encoder != encoder]), config


def _switched_off(config: Config, switch: str) -> Config:
    settings = config.model_dump()
    *sections, key = switch.split(".")
    section = settings["features"]
    for name in sections:
        section = section[name]
    section[key] = {} if isinstance(section[key], dict) else False
    return Config.model_validate(settings)


def _with_only(homes: Homes, blocks: list[BlockKey]) -> Homes:
    photos = {block.encoder: homes.photos.vectors[block.encoder] for block in blocks if block.kind == PHOTOS}
    vectors = {block: homes.vectors[block] for block in blocks if block.kind == TEXTS}
    return replace(homes, photos=replace(homes.photos, vectors=photos), vectors=vectors)
