"""A trained model, and the tables that it gives for homes: values, reasons and comparables."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shared.dates import iso_date
from shared.errors import InputError, count
from shared.roles import Column, named
from shared.store import Fingerprint
from train.appraisal.comparables import Comparables
from train.appraisal.novelty import Novelty
from train.appraisal.ranges import Ranges
from train.appraisal.reasons import Reasons
from train.combiners.combiner import Combiner
from train.data.odd_rows import Bounds
from train.features.dates import YEAR_DAYS, SaleDate
from train.features.domain import SaleYear
from train.features.market import Market
from train.homes import Arrays, Homes, Subjects
from train.pipeline import Pipeline
from train.saving import Saved

NO_DATES = "--as-of needs a model that is trained with sale dates. Name their column with --role COLUMN=date."


@dataclass
class Stack(Saved):
    pipeline: Pipeline
    combiner: Combiner

    def combine(self, learners: np.ndarray) -> np.ndarray:
        """One value from each row of the learners', on their scale."""
        return self.pipeline.scale.transform(self.combiner.predict(learners))

    def value(self, homes: Homes, gappy: list[str] | None = None) -> np.ndarray:
        return self.combine(self.pipeline.predict(homes, gappy))


@dataclass
class Valuer(Saved):
    stack: Stack
    ranges: Ranges
    novelty: Novelty
    reasons: Reasons
    comparables: Comparables
    bounds: Bounds
    strengths: dict[str, float]
    """How far each column, the location, the market, photos and text typically move a value."""


@dataclass(frozen=True)
class Model:
    valuer: Valuer
    columns: dict[str, Column]
    encoders: dict[str, Fingerprint]
    """Of those that it uses, under "photos/<encoder>" or "texts/<encoder>"."""
    store: Path | None
    """The one that it was trained with."""

    @property
    def target(self) -> str:
        return named(self.columns, "target")[0]

    @property
    def pipeline(self) -> Pipeline:
        return self.valuer.stack.pipeline

    def at_date(self, subjects: Subjects, day: float | None) -> Subjects:
        """The subjects as if each were sold on this day."""
        if day is None:
            return subjects
        homes, date = subjects.homes, np.datetime64(int(day), "D").item()
        sale_year = dict(zip(self.pipeline.always(SaleYear).latest_, (date.year, date.month), strict=False))
        if not sale_year and self.pipeline.always(SaleDate).latest_ is None:
            raise InputError(NO_DATES)
        homes = homes.with_numbers({name: np.full(len(homes), float(value)) for name, value in sale_year.items()})
        return replace(subjects, homes=replace(homes, days=np.full(len(homes), day)))

    def values(
        self, subjects: Subjects, coverage: float | None = None, learners: np.ndarray | None = None
    ) -> pd.DataFrame:
        """The rows of predictions.csv. `learners` spares asking the pipeline again."""
        homes, scale, ranges = subjects.homes, self.pipeline.scale, self.valuer.ranges
        learners = self.pipeline.predict(homes) if learners is None else learners
        values = self.valuer.stack.combine(learners)
        days = np.where(np.isnan(homes.days), self.pipeline.always(SaleDate).days(homes), homes.days)
        unlike = self.valuer.novelty.flags(homes)
        if (earliest := self.pipeline.always(SaleDate).earliest_) is not None:
            unlike["the date is far before the training data"] = days < earliest - ranges.settings.far_years * YEAR_DAYS
        unknown = self.pipeline.unknowns_.cells(homes)
        empty = {f"{name} is empty": rows for name, rows in unknown.items()}
        deviations = ranges.deviations(homes, scale.transform(learners), values)
        deviations = np.where(_any(unlike, len(homes)), np.maximum(deviations, ranges.widest_), deviations)
        for part, fields in self.valuer.reasons.parts_.items():  # what a missing part might have added
            missing = _any({key: unknown[key] for _, key in fields if key in unknown}, len(homes))
            deviations = np.hypot(deviations, missing * self.valuer.strengths[part])
        if market := self.pipeline.step(Market):
            deviations = np.hypot(deviations, market.drift(days))
        values = np.where(subjects.sound, values, np.nan)
        flags = (
            unlike
            | self._far_dates(homes, days)
            | empty
            | {"cells are shifted into the wrong columns": ~subjects.sound}
        )
        return _table(
            (subjects.ids.name, subjects.ids.to_numpy()),
            (self.target, scale.inverse(values)),
            ("low", scale.inverse(values - ranges.reach(coverage) * deviations)),
            ("high", scale.inverse(values + ranges.reach(coverage) * deviations)),
            ("photos_used", subjects.photos * any(name.startswith("photos/") for name in self.encoders)),
            ("as_of", _dates(days)),
            ("fsd", np.where(subjects.sound, deviations * scale.spread_, np.nan).round(4)),
            ("grade", np.where(subjects.sound, np.where(_any(unlike, len(homes)), "D", ranges.grades(deviations)), "")),
            ("flags", _joined(flags, len(homes))),
        )

    def reasons(self, subjects: Subjects, values: np.ndarray) -> pd.DataFrame:
        """For each subject, the typical home's value and what each part adds to it. A row sums to its `values`."""
        scale, reasons, known = self.pipeline.scale, self.valuer.reasons, ~np.isnan(values)
        gappy = list(self.pipeline.unknowns_.cells(subjects.homes))
        scaled = scale.transform(np.where(known, values, scale.inverse(np.array(reasons.base_))))
        effects = reasons.effects(subjects.homes, scaled, partial(self.valuer.stack.value, gappy=gappy))
        typical, total = float(scale.inverse(np.array(reasons.base_))), scaled - reasons.base_
        # In logs the effects multiply. Each gets the same share of the change in money as it has of the change in logs.
        slope = typical if scale.log else scale.spread_
        rate = np.divide(values - typical, total, out=np.where(known, slope, np.nan), where=np.abs(total) > 1e-9)
        parts = ((name, effects[name] * rate) for name in effects.columns)
        return _table(
            (subjects.ids.name, subjects.ids.to_numpy()), ("typical home", np.where(known, typical, np.nan)), *parts
        )

    def comparables(self, subjects: Subjects, count: int) -> pd.DataFrame:
        """Each subject's nearest earlier sales, indexed by the subject's position."""
        found = self.valuer.comparables.nearest(subjects.homes, count)
        found = found[subjects.sound[found.row]]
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

    def _far_dates(self, homes: Homes, days: np.ndarray) -> Arrays:
        limit, latest = self.valuer.ranges.settings.far_years, self.pipeline.always(SaleDate).latest_
        far = np.zeros(len(homes), dtype=bool) if latest is None else days > latest + limit * YEAR_DAYS
        for name, year in list(self.pipeline.always(SaleYear).latest_.items())[:1]:
            far |= homes.numbers[name] > year + limit
        return {"the date is far past the training data": far}


def flag_notes(values: pd.DataFrame) -> list[str]:
    """The commonest flags in a table of values, as lines to print."""
    flags = values.iloc[:, -1].str.split("; ").explode().loc[lambda flags: flags != ""].value_counts()
    return [f"Flagged, {count(number, 'listing')}: {flag}." for flag, number in flags[:5].items()]


def _any(flags: Arrays, size: int) -> np.ndarray:
    return np.any([np.zeros(size, dtype=bool), *flags.values()], axis=0)


def _joined(flags: Arrays, size: int) -> np.ndarray:
    joined = np.full(size, "", dtype=object)
    for flag, rows in flags.items():
        joined[rows] += f"; {flag}"
    return np.array([text[2:] for text in joined], dtype=object)


def _dates(days: np.ndarray) -> list[str]:
    return ["" if np.isnan(day) else iso_date(day) for day in days.tolist()]


def _table(*columns: tuple[object, Iterable[Any]]) -> pd.DataFrame:
    """Columns side by side. A user's id or target may share its name with one of ours."""
    return pd.concat([pd.Series(cells, name=name) for name, cells in columns], axis=1)
