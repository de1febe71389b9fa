"""A trained model. It appraises rows and vectors that are held in memory."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from shared.errors import InputError, Option
from shared.store.reader import Fingerprint
from shared.tables.dates import asked_day, iso_date, iso_dates
from shared.tables.listings import Listings
from shared.tables.roles import Column, named
from train.appraisal.adjustments import Adjuster
from train.appraisal.calendar import Calendar
from train.appraisal.comparables import Comparables
from train.appraisal.comparison import Comparison
from train.appraisal.explanation import Explainer, Explanation
from train.appraisal.flags import Flags, say_nothing
from train.appraisal.known_homes import KnownHomes
from train.appraisal.money import Money
from train.appraisal.novelty import Novelty
from train.appraisal.photo_screen import PhotoScreen, without_objections
from train.appraisal.photo_shares import photo_table
from train.appraisal.phrases import Phrases
from train.appraisal.ranges import Estimates, Ranges
from train.appraisal.reasons import Reasons
from train.appraisal.result import Appraisal
from train.appraisal.training_sales import TrainingSales
from train.combiners.choice import AnyCombiner
from train.data.assemble import needed_columns
from train.data.conventions import Conventions
from train.data.media import Media, MemoryMedia
from train.data.parsing import Spelling
from train.data.subjects import InputSchema, read_subjects
from train.features.columns import Levels
from train.features.history import History
from train.features.id_neighbours import IdNeighbours
from train.model.identity import id_when_saved
from train.model.promise import Promise
from train.rows.homes import Homes, Subjects
from train.stack.pipeline import Pipeline
from train.state import Saved

MAX_COMPS = 100


@dataclass(frozen=True)
class Asked:
    """What to say of each home, besides its value."""

    as_of: str | None = None
    coverage: float | None = None
    comps: int = 0
    explain: bool = False

    def __post_init__(self) -> None:
        if self.coverage is not None and not 0 < self.coverage < 1:
            problem = f"The coverage is {self.coverage:g}."
            raise InputError(problem, Option("coverage"), " must lie between 0 and 1, such as 0.9.")
        if not 0 <= self.comps <= MAX_COMPS:
            problem = f"{self.comps} comparables were asked for."
            raise InputError(problem, Option("comps"), f" must be from 0 to {MAX_COMPS}.")
        if self.as_of:
            asked_day(self.as_of)


def scaled_values(pipeline: Pipeline, combiner: AnyCombiner, homes: Homes) -> np.ndarray:
    """Each home's value, on the learners' scale."""
    return pipeline.scale.transform(combiner.predict(pipeline.predict(homes)))


@dataclass
class Model(Saved, tag="model"):
    pipeline: Pipeline
    combiner: AnyCombiner
    ranges: Ranges
    novelty: Novelty
    known: KnownHomes
    reasons: Reasons
    phrases: Phrases
    screen: PhotoScreen | None
    """None if it uses no photos, or is of format 1."""
    sales: TrainingSales
    comparables: Comparables
    conventions: Conventions
    strengths: dict[str, float]
    """How far each column, the location, the market, photos and text typically move a value."""
    promise: Promise | None
    """None for a folder of format 1 that has lost its oof.csv."""
    trained: str | None
    """When, in UTC. Format 1 did not record it."""
    columns: dict[str, Column]
    encoders: dict[str, Fingerprint]
    """Of those that it uses, under "photos/<encoder>" or "texts/<encoder>"."""
    store: Path | None
    """The one that it was trained with."""

    # The folder's manifest holds them, for people and programs to read.
    unsaved = ("id", "trained", "columns", "encoders", "store")

    @cached_property
    def id(self) -> str:
        return id_when_saved(self, self.columns, self.encoders)

    @property
    def cutoff(self) -> str | None:
        """The date of the last sale that it learned from."""
        latest = self.calendar.sales.latest_
        return None if latest is None else iso_date(latest)

    @property
    def target(self) -> str:
        return named(self.columns, "target")[0]

    @property
    def labels(self) -> list[str]:
        """Its categories' levels, by which a short file's encoding can be told."""
        return [label for levels in self.pipeline.features.always(Levels).levels_.values() for label in levels]

    @property
    def calendar(self) -> Calendar:
        return Calendar.of(self.pipeline.features)

    @property
    def money(self) -> Money:
        return Money.of(self.columns, self.conventions.constants, self.sales.currency, self.pipeline.scale)

    def appraise(
        self,
        rows: pd.DataFrame | Listings,
        media: Media | None = None,
        asked: Asked | None = None,
        spelling: Spelling | None = None,
    ) -> Appraisal:
        """Cells may be typed, or spelled as in a file."""
        subjects, notes = self.read(rows, media or MemoryMedia(), spelling or Spelling())
        return replace(self.appraise_subjects(subjects, asked or Asked()), notes=notes)

    def input_schema(self, *, photos_by_id: bool = False) -> InputSchema:
        features = self.pipeline.features
        required = needed_columns(self.columns, self.calendar.sales.meanings) + features.text_columns()
        if features.step(IdNeighbours) or (features.uses_photos and photos_by_id):
            required += named(self.columns, "id") or named(self.columns, "photos")
        if features.step(History):
            required += named(self.columns, "home") or named(self.columns, "id")
        blocks = {block: features.vector_size(block) for block in features.stored_blocks()}
        if self.screen:
            blocks[self.screen.block] = len(self.screen.centre)
        return InputSchema(
            columns=self.columns,
            required=list(dict.fromkeys(required)),
            examples=self.pipeline.imputation.donors,
            conventions=self.conventions,
            blocks=blocks,
            fingerprints=self.encoders,
        )

    def read(self, rows: pd.DataFrame | Listings, media: Media, spelling: Spelling) -> tuple[Subjects, list[str]]:
        """Also gives notes on how the rows were read."""
        listings = rows if isinstance(rows, Listings) else Listings.read([rows], self.columns)
        subjects, notes = read_subjects(self.input_schema(photos_by_id=bool(media.store)), listings, media, spelling)
        homes = subjects.homes
        if named(self.columns, "home"):
            homes = replace(homes, homes=self.known.respelled(homes.homes))
        reused = self.known.reused_ids(homes)
        refused = {}
        if media.store and media.store.resolve() == self.store and not named(self.columns, "home"):
            refused["its id, and so its photos, were another home's in training"] = reused & (homes.photo_sets >= 0)
        homes = replace(homes, homes=np.where(reused, "", homes.homes))
        return replace(subjects, homes=homes, refused=refused), notes + self.pipeline.imputation.notes(homes)

    def screened(self, homes: Homes, said: np.ndarray | int = -1) -> tuple[Homes, pd.DataFrame | None]:
        """The homes with only the photos that count and, if it uses photos, a row for each of those given."""
        if not self.pipeline.features.uses_photos:
            return homes, None
        if not self.screen:
            return homes, photo_table(homes, None)
        looks = self.screen.look(homes, self._keys(homes, said))
        return without_objections(homes, looks), photo_table(homes, looks)

    def appraise_subjects(self, subjects: Subjects, asked: Asked, learners: np.ndarray | None = None) -> Appraisal:
        """`learners` are the pipeline's predictions at the date asked for, if they are at hand."""
        homes, photos = self.screened(subjects.homes, _said_sales(subjects))
        if asked.as_of:
            homes = self.calendar.at(homes, asked_day(asked.as_of))
        scale = self.pipeline.scale
        learners = self.pipeline.predict(homes) if learners is None else learners
        values = scale.transform(self.combiner.predict(learners))
        subjects = replace(subjects, homes=homes)
        flags = self._flags(subjects, photos)
        added_variance = self.calendar.drift(homes) ** 2 + flags.gap_variance(self.reasons.parts, self.strengths)
        estimates = Estimates(homes, scale.transform(learners), values, added_variance, flags.any_unlike)
        interval = self.ranges.interval(estimates, asked.coverage)
        valued = ~flags.any_refused

        def if_valued(figures: np.ndarray) -> np.ndarray:
            return np.where(valued, figures, np.nan)

        comparison = Comparison()
        if asked.comps:
            comparison = self._comparison(subjects, if_valued(scale.inverse(values)), asked.comps)
        flags.noted |= comparison.flags
        explanation = Explanation()
        if asked.explain:
            value = partial(scaled_values, self.pipeline, self.combiner)
            explainer = Explainer(self.pipeline, self.reasons, self.phrases, value)
            explanation = explainer.explain(homes, if_valued(scale.inverse(values)), photos)
        return Appraisal(
            model=self.id,
            ids=subjects.ids,
            value=if_valued(scale.inverse(values)),
            low=if_valued(scale.inverse(interval.low)),
            high=if_valued(scale.inverse(interval.high)),
            fsd=if_valued(interval.deviation * scale.spread).round(4),
            grade=np.where(valued, interval.grade, ""),
            flags=flags.texts(),
            as_of=iso_dates(self.calendar.days(homes)),
            photos_used=homes.photo_counts * self.pipeline.features.uses_photos,
            guess=scale.inverse(np.where(subjects.sound, values, self.reasons.base)),
            comps=comparison.comps,
            grid=comparison.grid,
            earlier_sales=comparison.earlier_sales,
            parcels=subjects.parcels,
            reasons=explanation.reasons,
            photos=explanation.photos,
            phrases=explanation.phrases,
            typical=float(scale.inverse(np.array(self.reasons.base))),
        )

    def _keys(self, homes: Homes, said: np.ndarray | int) -> np.ndarray:
        """A home that has no id takes the key of the sale which it is `said` to be of."""
        return np.where((homes.homes == "") & (said >= 0), self.sales.keys[said], self.known.keys(homes))

    def _flags(self, subjects: Subjects, photos: pd.DataFrame | None) -> Flags:
        homes = subjects.homes
        settings = self.ranges.settings
        flags = Flags.of(homes, self.pipeline, self.novelty, settings)
        if photos is not None:
            flags.add_photos(photos)
        flags.unlike |= subjects.unlike
        flags.noted["was trained on"] = self.known.trained_on(homes, _said_sales(subjects))
        outside = self.novelty.outside_region(homes, self.sales.places, settings.far_km)
        flags.refused = subjects.refused | {
            "cells are shifted into the wrong columns": ~subjects.sound,
            "too little is known of this home": subjects.sound & say_nothing(homes, self.reasons.parts, self.strengths),
            "its coordinates lie far outside the model's region": subjects.sound & outside,
        }
        return flags

    def _comparison(self, subjects: Subjects, values: np.ndarray, count: int) -> Comparison:
        value = partial(scaled_values, self.pipeline, self.combiner)
        adjuster = Adjuster.of(self.sales, self.reasons, self.strengths, self.comparables.traits_, value)
        homes = subjects.homes
        said = _said_sales(subjects)
        keys = self._keys(homes, said)
        return Comparison.of(homes, keys, said, values, count, self.comparables, adjuster, self.pipeline, self.columns)


def _said_sales(subjects: Subjects) -> np.ndarray:
    return np.full(len(subjects.homes), -1) if subjects.sales is None else subjects.sales
