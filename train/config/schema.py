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
LearnerType = Literal[
    "gaussian_process", "lightgbm", "catboost", "xgboost", "ridge", "elastic_net", "random_forest", "gradient_boosting"
]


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


class Target(Section):
    price: Literal["auto", True, False]
    scale: Literal["auto", "log", "plain"]
    metric: MetricName


class Cleaning(Section):
    nominal_share: Share
    copy_correlation: Share
    price_correlation: Share
    named_price_correlation: Share


class Validation(Section):
    scheme: Literal["auto", "forward", "kfold"]
    folds: Folds
    forward_rows: Count
    forward_folds: Few
    forward_share: Annotated[float, Field(gt=0, lt=1)]
    placeholder_homes: Annotated[int, Field(ge=2)]
    inner_folds: Folds


class Ranges(Section):
    coverage: Annotated[float, Field(gt=0, lt=1)]
    grades: Annotated[list[Positive], Field(min_length=3, max_length=3)]
    far_years: Amount
    far_km: Positive


class Comparables(Section):
    street: Amount
    year: Amount


class Domain(Section):
    enabled: bool
    columns: dict[str, str]


class Columns(Section):
    skew: Amount
    rarely_empty: Share


class TargetEncoding(Section):
    enabled: bool
    smoothing: Amount
    least_homes: Annotated[int, Field(ge=3)]


class IdNeighbours(Section):
    enabled: Literal["auto", True, False]
    k: Few
    weights: Literal["plain", "distance"]
    least_z: Amount
    margin: Amount


class Embeddings(Section):
    leave_out: list[str]
    photo_components: Few
    text_components: Few
    keep: Few
    whole_components: Annotated[int, Field(ge=0, le=4_096)]
    least_gain: Annotated[float, Field(ge=-1, le=1)]
    agreement: bool


class Polynomial(Section):
    enabled: bool
    columns: Annotated[int, Field(ge=1, le=30)]
    degree: Annotated[int, Field(ge=2, le=3)]


class WildTargets(Section):
    enabled: bool
    spreads: Positive
    least_error: Amount


class Market(Section):
    enabled: bool
    least_sales: Count
    trend_years: Positive


class Neighbours(Section):
    enabled: bool
    counts: Annotated[list[Few], Field(min_length=1)]
    streets_a_year: Amount


class History(Section):
    enabled: bool
    least_days: Count


class Words(Section):
    enabled: bool
    terms: Annotated[int, Field(ge=2, le=200_000)]
    components: Few


class Features(Section):
    postcode_areas: bool
    wild_targets: WildTargets
    market: Market
    neighbours: Neighbours
    history: History
    words: Words
    domain: Domain
    formulas: dict[str, str]
    columns: Columns
    target_encoding: TargetEncoding
    id_neighbours: IdNeighbours
    embeddings: Embeddings
    polynomial: Polynomial


class Learner(Section):
    name: Annotated[str, Field(min_length=1)]
    type: LearnerType
    params: dict[str, Any] = {}
    early_stopping: Count | None = None
    huber: Positive | None = None
    native_categories: bool = False

    @field_validator("params")
    @classmethod
    def _numbers(cls, params: dict[str, Any]) -> dict[str, Any]:
        """YAML reads 1e-3, like "0.001", as text."""
        numeric = {
            key: float(value) for key, value in params.items() if isinstance(value, str) and _NUMBER.fullmatch(value)
        }
        return params | {
            key: int(value) if value.is_integer() and "." not in params[key] else value
            for key, value in numeric.items()
        }


class RidgeStack(Section):
    alpha: Amount
    positive: bool


class Triad(Section):
    metric: MetricName
    step: Positive
    iterations: Count


class Mlp(Section):
    hidden: Few
    alpha: Amount
    iterations: Count


class Combiner(Section):
    type: Literal["auto", CombinerName]
    scale: Literal["log", "price"]
    candidates: Annotated[list[CombinerName], Field(min_length=1)]
    tie: Share
    evidence: Amount
    ridge: RidgeStack
    triad: Triad
    mlp: Mlp


class Config(Section):
    roles: dict[str, str]
    decimal: Decimal | None
    date_order: DateOrder | None
    as_of: str | date | None
    until: str | date | None
    target: Target
    cleaning: Cleaning
    seed: Annotated[int, Field(ge=0, le=2**30)]
    seeds: Few
    device: Literal["auto", "cuda", "cpu"]
    gpu_rows: Count
    validation: Validation
    features: Features
    learners: Annotated[list[Learner], Field(min_length=1)]
    combiner: Combiner
    ranges: Ranges
    comparables: Comparables

    @property
    def as_of_day(self) -> float | None:
        return asked_day(str(self.as_of)) if self.as_of else None

    @property
    def until_day(self) -> float | None:
        return asked_day(str(self.until)) if self.until else None

    @model_validator(mode="after")
    def _distinct_learners(self) -> Self:
        names = ["final", *(learner.name for learner in self.learners)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f'the learner name "{repeated[0]}" is taken. Give each learner its own.')
        return self
