"""The bodies of requests and answers, as /docs shows them."""

import unicodedata
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from extract.serve.limits import MAX_NAME, MAX_TEXTS
from shared.http.bodies import MAX_INPUTS, Photo, Text
from shared.http.limits import MAX_PHOTOS

NAME_PATTERN = r"^[^\x00-\x1f\x7f]*[^\x00-\x20\x7f][^\x00-\x1f\x7f]*$"


def as_in_tables(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip(" "))


Name = Annotated[str, Field(max_length=MAX_NAME, pattern=NAME_PATTERN)]
Input = Annotated[str, Field(min_length=1)]
Inputs = Annotated[list[Input], Field(min_length=1, max_length=MAX_INPUTS)]


class EmbeddingsRequest(BaseModel):
    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [{"model": "clip", "input": "Bright flat"}]})

    model: str = Field(description="An encoder's name, as /v1/models lists them.")
    input: Inputs = Field(description="Texts, or photos as data URIs.")
    encoding_format: Literal["float", "base64"] | None = "float"
    dimensions: int | None = Field(None, ge=1, description="If given, it must be the encoder's own size.")

    @field_validator("input", mode="before", json_schema_input_type=Input | Inputs)
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("dimensions", mode="before")
    @classmethod
    def _whole(cls, value: Any) -> Any:
        """To JSON, 512.0 is an integer."""
        return int(value) if isinstance(value, float) and value.is_integer() else value


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str = Field(description="Of length 1. In base64, it is little-endian float32.")


class Usage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    model: str
    data: list[Embedding]
    usage: Usage


class Model(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[Model]


class Listing(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", json_schema_extra={"examples": [{"photos": [], "texts": {"title": "Bright flat"}}]}
    )

    photos: list[Photo] = Field([], max_length=MAX_PHOTOS, description="Data URIs: data:image/jpeg;base64,...")
    texts: dict[Name, Text | None] = Field(
        {},
        max_length=MAX_TEXTS,
        description="By column of the listings table.",
        json_schema_extra={"additionalProperties": False},
    )


class Stored(BaseModel):
    id: str
    photos: int
    texts: int


class EncoderInfo(BaseModel):
    name: str
    embeds: str
    source: str
    fingerprint: dict[str, str]
    precision: str
    runtime: str
    device: str


class Info(BaseModel):
    store: str
    device: str
    encoders: list[EncoderInfo]
    unavailable: dict[str, str]
    limits: dict[str, float]
    unpublished_changes: int
    last_publish_seconds: float | None
    publish_problem: str | None
