"""A trained model, and the tables that it gives for homes: values, reasons and comparables."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shared.errors import InputError, count
from shared.store.reader import Fingerprint
from shared.tables.dates import iso_date
from shared.tables.roles import Column, named
from train.appraisal.comparables import Comparables
from train.appraisal.flags import find_flags
from train.appraisal.known_homes import KnownHomes
from train.appraisal.novelty import Novelty
from train.appraisal.ranges import Ranges
from train.appraisal.reasons import Reasons
from train.combiners.combiner import Combiner
from train.data.conventions import Conventions
from train.features.dates import SaleDate
from train.features.domain import SaleYear
from train.features.market import Market
from train.homes import Homes, Subjects, any_of
from train.model.pipeline import Pipeline

NO_DATES = "--as-of needs a model that is trained with sale dates. Name their column with --role COLUMN=date."


def stacked(pipeline: Pipeline, combiner: Combiner, homes: Homes) -> np.ndarray:
    """Each home's value, on the learners' scale."""
    return pipeline.scale.transform(combiner.predict(pipeline.predict(homes)))


@dataclass(frozen=True)
class Appraisal:
    """An entry for each subject. One that gets no value has NaN and no grade, and its flags say why."""

    ids: pd.Series
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    photos_used: np.ndarray
    as_of: list[str]
    fsd: np.ndarray
    grade: np.ndarray
    flags: np.ndarray
    guess: np.ndarray
    """The value or, where there is none, a figure for a competition, which needs one on every row."""

    def table(self, target: str) -> pd.DataFrame:
        """The rows of predictions.csv."""
        ours = [
            (name, getattr(self, name)) for name in ("low", "high", "photos_used", "as_of", "fsd", "grade", "flags")
        ]
        return _table((self.ids.name, self.ids.to_numpy()), (target, self.value), *ours)

    def submission(self, target: str) -> pd.DataFrame:
        return _table((self.ids.name, self.ids.to_numpy()), (target, self.guess))

    def notes(self) -> list[str]:
        """Why there is no value, and the commonest flags, as lines to print."""
        lines: list[str] = []
        for label, rows in (("No value for", np.isnan(self.value)), ("Flagged,", ~np.isnan(self.value))):
            flags = pd.Series(self.flags[rows], dtype="str").str.split("; ").explode()
            counts = flags[flags != ""].value_counts()
            lines += [f"{label} {count(number, 'listing')}: {flag}." for flag, number in counts[:5].items()]
        return lines


@dataclass(frozen=True)
class Model:
    pipeline: Pipeline
    combiner: Combiner
    ranges: Ranges
    novelty: Novelty
    known: KnownHomes
    reasons: Reasons
    comparables: Comparables
    conventions: Conventions
    strengths: dict[str, float]
    """How far each column, the location, the market, photos and text typically move a value."""
    columns: dict[str, Column]
    encoders: dict[str, Fingerprint]
    """Of those that it uses, under "photos/<encoder>" or "texts/<encoder>"."""
    store: Path | None
    """The one that it was trained with."""

    @property
    def target(self) -> str:
        return named(self.columns, "target")[0]

    @property
    def uses_photos(self) -> bool:
        return any(name.startswith("photos/") for name in self.encoders)

    def at_date(self, subjects: Subjects, day: float | None) -> Subjects:
        """The subjects as if each were sold on this day."""
        if day is None:
            return subjects
        homes, date = subjects.homes, np.datetime64(int(day), "D").item()
        sale_year = dict(zip(self.pipeline.always(SaleYear).latest_, (date.year, date.month), strict=False))
        if not sale_year and self.pipeline.always(SaleDate).latest_ is None:
            raise InputError(NO_DATES)
        homes = homes.with_numbers({name: np.full(len(homes), float(value)) for name, value in sale_year.items()})
        return replace(subjects, homes=homes.on_days(np.full(len(homes), day)))

    def appraise(
        self, subjects: Subjects, coverage: float | None = None, learners: np.ndarray | None = None
    ) -> Appraisal:
        """`learners` spares asking the pipeline again."""
        homes, scale, size = subjects.homes, self.pipeline.scale, len(subjects.homes)
        learners = self.pipeline.predict(homes) if learners is None else learners
        values = scale.transform(self.combiner.predict(learners))
        flags = find_flags(self, subjects)
        unlike, refused = any_of(flags.unlike.values(), size), any_of(flags.refused.values(), size)
        variance = self.pipeline.drift(homes) ** 2
        for part, rows in flags.missing.items():
            variance += rows * self.strengths[part] ** 2
        deviations = self.ranges.deviations(homes, scale.transform(learners), values, np.sqrt(variance), unlike)
        given = np.where(refused, np.nan, values)
        reach = self.ranges.reach(coverage) * deviations
        return Appraisal(
            ids=subjects.ids,
            value=scale.inverse(given),
            low=scale.inverse(given - reach),
            high=scale.inverse(given + reach),
            photos_used=subjects.photos * self.uses_photos,
            as_of=_dates(self.pipeline.days(homes)),
            fsd=np.where(refused, np.nan, deviations * scale.spread_).round(4),
            grade=np.where(refused, "", self.ranges.grades(deviations, unlike)),
            flags=flags.texts(size),
            guess=scale.inverse(np.where(subjects.sound, values, self.reasons.base_)),
        )

    def explain(self, subjects: Subjects, values: np.ndarray) -> pd.DataFrame:
        """For each subject, the typical home's value and what each part adds to it. A row sums to its `values`."""
        scale, reasons, known = self.pipeline.scale, self.reasons, ~np.isnan(values)
        scaled = scale.transform(np.where(known, values, scale.inverse(np.array(reasons.base_))))
        effects = reasons.effects(subjects.homes, scaled, partial(stacked, self.pipeline, self.combiner))
        typical, total = float(scale.inverse(np.array(reasons.base_))), scaled - reasons.base_
        # In logs the effects multiply. Each gets the same share of the change in money as it has of the change in logs.
        slope = typical if scale.log else scale.spread_
        rate = np.divide(values - typical, total, out=np.where(known, slope, np.nan), where=np.abs(total) > 1e-9)
        parts = ((name, effects[name] * rate) for name in effects.columns)
        return _table(
            (subjects.ids.name, subjects.ids.to_numpy()), ("typical home", np.where(known, typical, np.nan)), *parts
        )

    def comparable_sales(self, subjects: Subjects, values: np.ndarray, count: int) -> pd.DataFrame:
        """The nearest earlier sales of each subject that has a value, indexed by the subject's position."""
        found = self.comparables.nearest(subjects.homes, self.known.keys(subjects.homes), count)
        found = found[~np.isnan(values[found.row])]
        scale, market = self.pipeline.scale, self.pipeline.step(Market)
        days = self.pipeline.always(SaleDate).days(subjects.homes)[found.row]
        moved = market.level(days) - market.level(found.day.to_numpy()) if market else np.zeros(len(found))
        return _table(
            (subjects.ids.name, subjects.ids.to_numpy()[found.row]),
            ("rank", found["rank"].to_numpy()),
            ("comp_id", found.id.to_numpy()),
            ("price", found.price.to_numpy()),
            ("date", _dates(found.day.to_numpy())),
            ("distance_km", found.distance.to_numpy().round(3)),
            ("price_as_of", scale.moved(found.price.to_numpy(), moved)),
        ).set_axis(found.row.to_numpy())


def _dates(days: np.ndarray) -> list[str]:
    return ["" if np.isnan(day) else iso_date(day) for day in days.tolist()]


def _table(*columns: tuple[object, Iterable[Any]]) -> pd.DataFrame:
    """Columns side by side. A user's id or target may share its name with one of ours."""
    return pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis=1)
