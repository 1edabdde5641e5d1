"""The Python client of a running stand; see `hotfire.connect`."""

from hotfire.client.errors import (
    AccessError,
    LinkError,
    NoReadingError,
    NotCommandedError,
    RefusedError,
    StandError,
    UnknownOutcomeError,
)
from hotfire.client.stand import Stand
from hotfire.client.stream import Sample
from hotfire.telemetry.events import LogLine

__all__ = [
    "AccessError",
    "LinkError",
    "LogLine",
    "NoReadingError",
    "NotCommandedError",
    "RefusedError",
    "Sample",
    "Stand",
    "StandError",
    "UnknownOutcomeError",
]
