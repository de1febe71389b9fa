"""Fits pipelines as one flat set of tasks: features once for each, and then a fit for each learner and seed."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from shared.cli.output import Say
from shared.machine.gpu import gpu_problem
from train.compute.on_ray import Cluster, on_ray
from train.compute.scheduler import Scheduler, start_scheduler
from train.config.schema import Config, LearnerSettings
from train.data.meanings import sale_time_columns
from train.features.feature_set import FeatureSet, TrainingDesign
from train.features.imputation import Imputation
from train.features.step import Target
from train.features.target_scale import TargetScale
from train.features.views import PLAIN
from train.learners.learner import Learner, Task
from train.learners.registry import LEARNERS
from train.rows.homes import Homes, group_folds
from train.stack.pipeline import Bag, Pipeline

_FIRST = 1e18  # the priority of tasks that others wait for, or that free memory


@dataclass(frozen=True)
class Job:
    """One pipeline to fit. It is shown the `training` rows and no others."""

    homes: Homes
    y: np.ndarray
    training: np.ndarray | None = None
    """None for all."""
    then: Callable[[Pipeline], Any] = lambda pipeline: pipeline
    """What to make of the fitted pipeline. On a cluster, only that comes back."""

    @property
    def rows(self) -> int:
        return len(self.y if self.training is None else self.training)


@dataclass(frozen=True)
class Trainer:
    scheduler: Scheduler
    cluster: Cluster | None = None

    def run(self, config: Config, jobs: Sequence[Job], one_done: Callable[[], object] = lambda: None) -> list[Any]:
        """What each job's `then` gives. The first failure ends the run."""
        if self.cluster:
            return self.cluster([partial(_alone, config, job) for job in jobs], one_done)
        by_size = sorted(range(len(jobs)), key=lambda at: -jobs[at].rows)
        tasks = {at: _submit(config, jobs[at], self.scheduler) for at in by_size}
        results = [tasks[at][-1] for at in range(len(jobs))]
        for task in as_completed([task for each in tasks.values() for task in each]):
            task.result()
            if task in results:
                one_done()
        return [result.result() for result in results]


def wants_gpu(config: Config, rows: int) -> bool:
    return config.device == "cuda" or (config.device == "auto" and rows >= config.gpu_rows)


@contextmanager
def start_trainer(config: Config, *, pipelines: int, rows: int, ray: str | bool, say: Say) -> Iterator[Trainer]:
    fits = max(1, config.seeds * sum(LEARNERS[learner.type].seeded for learner in config.learners))
    gpu = wants_gpu(config, rows)
    if gpu and not ray and (problem := gpu_problem()):
        gpu = False
        if config.device == "cuda":
            say(f"Running on the CPU, as there is no usable GPU: {problem}.")
    with (
        on_ray(ray, pipelines=pipelines, fits=fits, rows=rows, gpu=gpu, say=say) if ray else nullcontext() as cluster,
        start_scheduler(fits=pipelines * fits, rows=rows, gpu=gpu, say=say) as scheduler,
    ):
        yield Trainer(scheduler, cluster)


def _alone(config: Config, job: Job, scheduler: Scheduler) -> Any:
    return Trainer(scheduler).run(config, [job])[0]


def _submit(config: Config, job: Job, scheduler: Scheduler) -> list[Future[Any]]:
    """The job's tasks. The last gives its result."""
    prepared = scheduler.submit(partial(_prepare, config, job), priority=_FIRST)
    fits: list[Future[Any]] = []
    owners: list[str] = []
    for settings in config.learners:
        learner = LEARNERS[settings.type]
        task = scheduler.submit(partial(_tuned_task, settings, config.seed, scheduler), prepared, priority=_FIRST)
        for seed in range(config.seed, config.seed + (config.seeds if learner.seeded else 1)):
            fits.append(scheduler.submit(partial(_fit, seed), task, priority=learner.cost * job.rows))
            owners.append(settings.name)

    def finish(prepared: tuple[Pipeline, TrainingDesign], *fitted: Learner | None) -> Any:
        pipeline = prepared[0]
        for bag in pipeline.learners:
            bag.fits = [fit for fit, owner in zip(fitted, owners, strict=True) if fit and owner == bag.name]
        return job.then(pipeline)

    return [*fits, scheduler.submit(finish, prepared, *fits, priority=_FIRST)]


def _prepare(config: Config, job: Job) -> tuple[Pipeline, TrainingDesign]:
    """A pipeline that lacks only its learners' fits, and the design that they share."""
    homes = job.homes if job.training is None else job.homes.take(job.training)
    y = job.y if job.training is None else job.y[job.training]
    scale = TargetScale.of(y, log=config.target.scale == "log")
    target = Target(scale.transform(y), group_folds(homes.groups, config.validation.inner_folds, config.seed))
    sale_time = sale_time_columns(homes.numbers, config.features.domain.columns)
    imputation = Imputation.of(homes, sale_time, config.features.columns.rarely_empty)
    bags = [Bag(settings.name, LEARNERS[settings.type].view(settings), []) for settings in config.learners]
    features, design = FeatureSet.fit(config.features, homes, target, [bag.view for bag in bags])
    return Pipeline(scale, imputation, features, bags), design


def _tuned_task(
    settings: LearnerSettings, seed: int, scheduler: Scheduler, prepared: tuple[Pipeline, TrainingDesign]
) -> Task | None:
    learner = LEARNERS[settings.type]
    design = prepared[1]
    if not design.informative:
        return None
    view = learner.view(settings)
    target = replace(design.target, y=design.target.y + design.market) if view == PLAIN else design.target
    task = Task(settings, design.views[view], target, design.residuals, seed, scheduler)
    return replace(task, settings=learner.tuned(task))


def _fit(seed: int, task: Task | None) -> Learner | None:
    return LEARNERS[task.settings.type].fit(replace(task, seed=seed)) if task else None
