"""Parts of bodies that both services read, and what the one asks of the other."""

import base64
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

MAX_INPUTS = 2_048  # as in OpenAI's API
NEVER_FETCHES = "The service never fetches a URL or opens a path. Send the photo itself, as data:image/jpeg;base64,..."
_DATA_URI = re.compile(r"^data:(?:[A-Za-z]+/[A-Za-z0-9.+*-]+)?[;,]")


def is_data_uri(text: str) -> bool:
    return bool(_DATA_URI.match(text))


def data_uri_content(uri: str) -> bytes | None:
    """None unless it is in base64."""
    head, _, data = uri.partition(",")
    try:
        return base64.b64decode(data) if head.lower().endswith(";base64") else None
    except ValueError:
        return None


def _photo(text: str) -> str:
    if not is_data_uri(text):
        raise PydanticCustomError("photo", NEVER_FETCHES)
    return text


Text = Annotated[str, Field(min_length=0)]  # any bound makes pydantic refuse half of a character, which JSON can spell
Photo = Annotated[Text, Field(json_schema_extra={"pattern": _DATA_URI.pattern}), AfterValidator(_photo)]


class VectorsRequest(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    kind: Literal["photos", "texts", "prompts"]
    encoders: list[Text] = Field(min_length=1, max_length=100)
    inputs: list[Text] = Field(max_length=MAX_INPUTS, description="Data URIs, a table's cells, or phrases.")


class EncoderVectors(BaseModel):
    fingerprint: dict[str, str]
    vectors: list[str] = Field(description='Little-endian float16 in base64, or "" for an input with a problem.')


class Vectors(BaseModel):
    encoders: dict[str, EncoderVectors]
    problems: list[str] = Field(description='Why each input could not be read, or "".')


class Health(BaseModel):
    status: Literal["ok"] = "ok"
