"""Every setting of a run, as one typed object. The values and their reasons are in presets/default.yaml."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from shared.errors import closest
from shared.tables.dates import DateOrder, asked_day
from shared.tables.numbers import Decimal

_NUMBER = re.compile(r"-?\d{1,12}(\.\d*)?([eE][-+]?\d\d?)?")
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Few = Annotated[int, Field(ge=1, le=1_000)]
Folds = Annotated[int, Field(ge=2, le=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Amount = Annotated[float, Field(ge=0)]
MetricName = Literal["auto", "rmsle", "rmse", "mae", "r2", "mdape", "ppe10"]
CombinerName = Literal["mean", "weighted", "ridge", "triad", "mlp"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = closest(str(key), cls.model_fields) or f" The keys here are {', '.join(cls.model_fields)}."
                raise ValueError(f'there is no key "{key}".{hint}')
        return given


class TargetSettings(Section):
    price: Literal["auto", True, False]
    scale: Literal["auto", "log", "plain"]
    metric: MetricName
    currency: str | None


class CleaningSettings(Section):
    nominal_share: Share
    copy_correlation: Share
    price_correlation: Share
    named_price_correlation: Share
    formula_share: Share
    text_correlation: Share


class ValidationSettings(Section):
    scheme: Literal["auto", "forward", "kfold"]
    folds: Folds
    forward_rows: Count
    forward_folds: Few
    forward_share: Annotated[float, Field(gt=0, lt=1)]
    placeholder_homes: Annotated[int, Field(ge=2)]
    inner_folds: Folds


class RangesSettings(Section):
    coverage: Annotated[float, Field(gt=0, lt=1)]
    grades: Annotated[list[Positive], Field(min_length=3, max_length=3)]
    far_years: Amount
    far_km: Positive


class ComparablesSettings(Section):
    street: Amount
    year: Amount


class DomainSettings(Section):
    enabled: bool
    columns: dict[str, str]


class ColumnsSettings(Section):
    skew: Amount
    rarely_empty: Share


class TargetEncodingSettings(Section):
    enabled: bool
    smoothing: Amount
    least_homes: Annotated[int, Field(ge=3)]


class IdNeighboursSettings(Section):
    enabled: Literal["auto", True, False]
    k: Few
    weights: Literal["plain", "distance"]
    least_z: Amount
    margin: Amount


class EmbeddingsSettings(Section):
    leave_out: list[str]
    photo_components: Few
    text_components: Few
    keep: Few
    whole_components: Annotated[int, Field(ge=0, le=4_096)]
    least_gain: Annotated[float, Field(ge=-1, le=1)]
    agreement: bool


class PolynomialSettings(Section):
    enabled: bool
    columns: Annotated[int, Field(ge=1, le=30)]
    degree: Annotated[int, Field(ge=2, le=3)]


class WildTargetsSettings(Section):
    enabled: bool
    spreads: Positive
    least_error: Amount


class MarketSettings(Section):
    enabled: bool
    least_sales: Count
    trend_years: Positive


class NeighboursSettings(Section):
    enabled: bool
    counts: Annotated[list[Few], Field(min_length=1)]
    streets_a_year: Amount


class HistorySettings(Section):
    enabled: bool
    least_days: Count


class CohortsSettings(Section):
    enabled: bool
    most: Few
    least_gain: Share
    least_z: Amount


class WordsSettings(Section):
    enabled: bool
    terms: Annotated[int, Field(ge=2, le=200_000)]
    components: Few


class FeaturesSettings(Section):
    postcode_areas: bool
    wild_targets: WildTargetsSettings
    market: MarketSettings
    neighbours: NeighboursSettings
    history: HistorySettings
    cohorts: CohortsSettings
    words: WordsSettings
    domain: DomainSettings
    formulas: dict[str, str]
    columns: ColumnsSettings
    target_encoding: TargetEncodingSettings
    id_neighbours: IdNeighboursSettings
    embeddings: EmbeddingsSettings
    polynomial: PolynomialSettings


def with_numbers(settings: dict[Any, Any]) -> dict[Any, Any]:
    """YAML reads 1e-3, like "0.001", as text."""
    read = dict(settings)
    for key, text in settings.items():
        if isinstance(text, str) and _NUMBER.fullmatch(text):
            number = float(text)
            read[key] = int(number) if number.is_integer() and "." not in text else number
    return read


class LearnerSettings(Section):
    name: Annotated[str, Field(min_length=1)]
    type: str
    params: dict[str, Any] = {}
    early_stopping: Count | None = None
    huber: Positive | None = None
    native_categories: bool = False
    plain: bool = False
    weight: Amount = 1

    @field_validator("params")
    @classmethod
    def _numbers(cls, params: dict[str, Any]) -> dict[str, Any]:
        return with_numbers(params)


class RidgeStackSettings(Section):
    alpha: Amount
    positive: bool


class TriadSettings(Section):
    metric: MetricName
    step: Positive
    iterations: Count


class MlpSettings(Section):
    hidden: Few
    alpha: Amount
    iterations: Count


class CombinerSettings(Section):
    type: Literal["auto", CombinerName]
    scale: Literal["log", "price"]
    candidates: Annotated[list[CombinerName], Field(min_length=1)]
    tie: Share
    evidence: Amount
    ridge: RidgeStackSettings
    triad: TriadSettings
    mlp: MlpSettings


class Config(Section):
    roles: dict[str, str]
    decimal: Decimal | None
    date_order: DateOrder | None
    as_of: str | date | None
    until: str | date | None
    target: TargetSettings
    cleaning: CleaningSettings
    seed: Annotated[int, Field(ge=0, le=2**30)]
    seeds: Few
    device: Literal["auto", "cuda", "cpu"]
    gpu_rows: Count
    validation: ValidationSettings
    features: FeaturesSettings
    learners: Annotated[list[LearnerSettings], Field(min_length=1)]
    combiner: CombinerSettings
    ranges: RangesSettings
    comparables: ComparablesSettings

    @property
    def as_of_day(self) -> float | None:
        return asked_day(str(self.as_of)) if self.as_of else None

    @property
    def until_day(self) -> float | None:
        return asked_day(str(self.until)) if self.until else None

    @field_validator("learners")
    @classmethod
    def _with_weight(cls, learners: list[LearnerSettings]) -> list[LearnerSettings]:
        if not any(learner.weight for learner in learners):
            raise ValueError("at least one needs a weight above 0")
        return [learner for learner in learners if learner.weight]

    @model_validator(mode="after")
    def _distinct_learners(self) -> Self:
        names = ["final", *(learner.name for learner in self.learners)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'the learner name "{repeated[0]}" is taken. Give each learner its own.')
        return self
