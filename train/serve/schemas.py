"""The bodies of requests and answers, as /docs shows them."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from shared.http.bodies import Photo, Text
from shared.http.limits import MAX_PHOTOS
from train.model.model import MAX_COMPS

MAX_HOMES = 2_000
COLUMNS_SCHEMA = "Columns"
Cell = float | str | None


def _whole(value: Any) -> Any:
    """To JSON, 5.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Dated(_Request):
    as_of: Annotated[str, Field(max_length=100, examples=["2025-01-31", "today"])] | None = Field(
        None, description="The date of the values. By default each home's own, else that of the last training sale."
    )
    coverage: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        None, description="How often a price should fall from low to high. By default the model's own."
    )


class Home(_Request):
    columns: Annotated[dict[str, Any], WithJsonSchema({"type": "object", "title": COLUMNS_SCHEMA})] = {}
    photos: list[Photo] = Field([], max_length=MAX_PHOTOS, description="Data URIs: data:image/jpeg;base64,...")
    sale: Annotated[int, Field(ge=0), BeforeValidator(_whole)] | None = Field(
        None, description="The `sale` of /v1/sales that this home is of. It is then known though its cells are edited."
    )


class ValuationsRequest(_Dated):
    homes: list[Home] = Field(min_length=1, max_length=MAX_HOMES)
    comps: Annotated[int, Field(ge=0, le=MAX_COMPS), BeforeValidator(_whole)] = 0
    explain: bool = False


class HomeRequest(_Dated):
    home: Home


class TableRequest(_Dated):
    name: Annotated[Text, Field(max_length=200)] = Field(description="The file's name, whose ending gives its format.")
    content: Annotated[Base64Bytes, Field(strict=False)] = Field(description="The file, in base64.")
    decimal: Literal["point", "comma"] | None = Field(None, description="Settles a number such as 1.234.")
    date_order: Literal["day-first", "month-first"] | None = Field(None, description="Settles a date such as 1/2/2024.")


class Sale(BaseModel):
    """A training sale."""

    id: str
    parcel: str
    address: str
    date: str
    price: float
    latitude: float | None
    longitude: float | None


class Adjustment(BaseModel):
    name: str
    label: str
    columns: list[str] = Field(description="Those of this line of the grid.")
    home: list[Cell] = Field(description="The home's cells in them.")
    comp: list[Cell] = Field(description="The comparable's.")
    amount: float | None


class Comparable(Sale):
    rank: int
    distance_km: float | None
    price_as_of: float | None = Field(description="The price, moved by the market to the date of the value.")
    adjusted_price: float | None = Field(description="The price with all its adjustments.")
    adjustments: list[Adjustment]


class EarlierSale(BaseModel):
    id: str
    date: str
    price: float
    price_as_of: float | None


class Reason(BaseModel):
    name: str
    label: str
    parts: list[str] = Field(description="Its columns, or a word such as location.")
    effect: float


class SeenPhoto(BaseModel):
    photo: int = Field(description="Its position among the home's photos, from 0.")
    room: str
    condition: float | None = Field(description="The percentage of the training photos that look worse.")
    counted: bool
    objection: str = Field(description="Why it does not count.")
    effect: float


class Phrase(BaseModel):
    column: str
    phrase: str
    effect: float


class Valuation(BaseModel):
    id: str | None = Field(description="As given.")
    parcel: str | None = Field(description="As given.")
    value: float | None = Field(description="Null if the home gets none. Its flags then say why.")
    low: float | None
    high: float | None
    fsd: float | None = Field(description="The forecast standard deviation.")
    grade: str | None = Field(description="From A to D.")
    flags: list[str]
    as_of: str | None
    photos_used: int
    rounding: float | None = Field(description="A sensible step to round this home's figures to.")
    comps: list[Comparable] | None = None
    earlier_sales: list[EarlierSale] | None = Field(None, description="The home's own. They come with comparables.")
    reasons: list[Reason] | None = Field(None, description="Largest first. With `typical` they add up to the value.")
    photos: list[SeenPhoto] | None = Field(None, description="With reasons. They add up to the reason `photos`.")
    phrases: list[Phrase] | None = Field(None, description="With reasons: those that moved the value most.")


class Valuations(BaseModel):
    model: str
    typical: float | None = Field(description="The value of a typical home.")
    valuations: list[Valuation]


class DatedValue(BaseModel):
    date: str
    value: float
    low: float
    high: float


class History(BaseModel):
    model: str
    values: list[DatedValue] = Field(description="Empty if the model has no dates, or the home gets no value.")


class ValuedTable(BaseModel):
    model: str
    rows: int
    valued: int
    notes: list[str] = Field(description="On how the table was read, and on its commonest flags.")
    csv: str = Field(description="As train.predict writes it.")
    first: list[Valuation] = Field(description="Of the first few rows.")


class KnownSale(Sale):
    sale: int = Field(description="Its number in this model.")
    columns: dict[str, Cell] = Field(description="To send as a home's `columns`.")


class KnownSales(BaseModel):
    model: str
    sales: list[KnownSale]


class Town(BaseModel):
    name: str
    latitude: float
    longitude: float


class SalesMap(BaseModel):
    """Training sales, or a sample of them, in three lists of one length."""

    model: str
    latitudes: list[float]
    longitudes: list[float]
    percentiles: list[int] = Field(description="Of the price, at the market of the last sale.")
    towns: list[Town] = Field(description="Those of GeoNames among the sales, largest first.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    model: str
