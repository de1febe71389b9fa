"""How much the service takes on."""

from dataclasses import dataclass

from shared.errors import InputError

TOKEN_VARIABLE = "HOMEWORTH_TOKEN"
MAX_INPUTS = 2_048  # as in OpenAI's API
MAX_PHOTOS = 500
MAX_TEXTS = 100
MAX_NAME = 200
"""Characters in an id or a column's name."""


@dataclass(frozen=True)
class Limits:
    body_mib: int = 256
    """Holds fifty photos straight from a phone."""
    queue: int = 64
    """Requests in hand. Together their bodies may be twice the largest one."""
    stall_seconds: float = 30
    """How long a body may stop arriving. A dead client must hold neither a place nor a shutdown."""

    def __post_init__(self) -> None:
        if min(self.body_mib, self.queue) < 1:
            raise InputError("--max-body-mib and --max-queue must be 1 or more.")
