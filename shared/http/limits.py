"""How much a service takes on."""

from dataclasses import dataclass

from shared.errors import InputError

TOKEN_VARIABLE = "HOMEWORTH_TOKEN"
MAX_PHOTOS = 500
"""Of one listing."""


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
