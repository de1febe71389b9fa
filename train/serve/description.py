"""What GET /v1/model says of a model, and the schema of its columns."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from shared.tables.dates import iso_date
from shared.tables.roles import LONGITUDE_FIRST, PLACE_ROLES, named
from train.appraisal.parts import is_place
from train.model.guide import column_guides, readable
from train.model.model import Model
from train.serve.cells import MAX_CELL, address_columns
from train.serve.schemas import COLUMNS_SCHEMA, Cell

_LEVELS_IN_SCHEMA = 50


class ColumnDescription(BaseModel):
    name: str
    label: str
    role: str = Field(description="As in the model's manifest.")
    kind: Literal["number", "yes or no", "date", "category", "text", "name"]
    levels: list[str] = Field([], description="Commonest first. Another is valued, and may be flagged.")
    typical: Cell = None
    usual: tuple[Cell, Cell] | None = Field(None, description="Nine training sales in ten lie in this range.")
    limits: tuple[Cell, Cell] | None = Field(None, description="Beyond these a value is flagged.")
    whole: bool = False
    empty_share: float = 0
    strength: float = Field(0, description="How far it typically moves a value, on the learners' scale.")
    area: bool = Field(False, description="Whether it names where the home is, as a postcode does.")


class Place(BaseModel):
    columns: list[str] = Field(description="The latitude and the longitude, or one that holds both.")
    longitude_first: bool
    degrees: bool = Field(description="Otherwise they are north and east on a grid.")


class ModelDescription(BaseModel):
    id: str
    trained: str | None
    target: str
    label: str
    currency: str
    period: str = Field(description='Of a rent: "month" or "week".')
    sales: int
    first_sale: str | None
    cutoff: str | None = Field(description="The date of the last training sale.")
    coverage: float = Field(description="The default.")
    validation: dict[str, Any] | None = Field(description="Its scheme, sales, scores and coverage.")
    uses_photos: bool
    place: Place | None
    columns: list[ColumnDescription] = Field(description="Those that matter most come first.")
    ignored: list[str] = Field(description="These may be sent, and are not used.")


def describe(model: Model) -> ModelDescription:
    columns = _columns(model)
    first = model.calendar.sales.earliest_
    return ModelDescription(
        id=model.id,
        trained=model.trained,
        target=model.target,
        label=readable(model.target),
        currency=model.money.currency,
        period=model.money.period,
        sales=len(model.sales),
        first_sale=None if first is None else iso_date(first),
        cutoff=model.cutoff,
        coverage=model.ranges.settings.coverage,
        validation=model.promise.summary() if model.promise else None,
        uses_photos=model.pipeline.features.uses_photos,
        place=_place(model),
        columns=columns,
        ignored=[name for name in model.columns if name not in {column.name for column in columns}],
    )


def _columns(model: Model) -> list[ColumnDescription]:
    def described(name: str, **facts: Any) -> ColumnDescription:
        role = model.columns[name].role
        facts.setdefault("label", readable(role if role in PLACE_ROLES else name))
        return ColumnDescription(name=name, role=role, **facts)

    fields = ColumnDescription.model_fields
    columns = [
        described(name, area=is_place(name), **{key: value for key, value in vars(guide).items() if key in fields})
        for name, guide in column_guides(model).items()
    ]
    others = dict.fromkeys(model.pipeline.features.text_columns(), "text")
    others |= dict.fromkeys(named(model.columns, "latitude", "longitude", "year", "month", "quarter"), "number")
    others |= dict.fromkeys([*address_columns(model), *named(model.columns, "place", "id", "home")], "name")
    others |= dict.fromkeys(named(model.columns, "date"), "date")
    listed = {column.name for column in columns}
    return columns + [described(name, kind=kind) for name, kind in others.items() if name not in listed]


def _place(model: Model) -> Place | None:
    chart = model.comparables.map_
    columns = [name for role in PLACE_ROLES for name in named(model.columns, role)]
    if chart is None or not columns or np.isnan(model.sales.places).all():
        return None
    longitude_first = model.columns[columns[0]].unit == LONGITUDE_FIRST
    return Place(columns=columns, longitude_first=longitude_first, degrees=chart.degrees)


def columns_schema(description: ModelDescription) -> dict[str, Any]:
    """As JSON Schema. Any cell may be typed or spelled, so levels and ranges are told and not enforced."""
    cell = {"type": ["number", "string", "boolean", "null"], "maxLength": MAX_CELL}
    properties = {column.name: cell | _column_schema(column) for column in description.columns}
    properties |= {name: cell | {"description": "Not used."} for name in description.ignored}
    typical = {column.name: column.typical for column in description.columns if column.typical not in (None, "")}
    return {
        "title": COLUMNS_SCHEMA,
        "description": "Typed, or spelled as in the training file. A column that is left out is empty.",
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "examples": [typical],
    }


def _column_schema(column: ColumnDescription) -> dict[str, Any]:
    words = f"{column.kind.capitalize()}."
    if column.usual:
        low, high = (f"{end:.10g}" if isinstance(end, float) else end for end in column.usual)
        words += f" Usually from {low} to {high}."
    schema: dict[str, Any] = {"title": column.label, "description": words}
    if examples := [*column.levels[:_LEVELS_IN_SCHEMA], *(column.usual or ())]:
        schema["examples"] = examples
    return schema
