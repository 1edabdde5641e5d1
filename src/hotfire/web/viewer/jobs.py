"""What passes between the web process and a worker: one pickled `Job`, answered by frames."""

import struct
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from hotfire.runs.location import AnyPath

HEADER = struct.Struct("!HQ")  # a frame's kind or HTTP status, and its length


class Frame(IntEnum):
    PART = 100
    DONE = 200


@dataclass(frozen=True)
class Folders:
    data: AnyPath
    elodin: Path

    @property
    def local(self) -> Path:
        """The data folder, for whatever changes it."""
        if not isinstance(self.data, Path):
            raise JobError(403, "this is an archive, which is only read")
        return self.data


@dataclass(frozen=True)
class Job:
    """A call of `MODULE.FUNCTION(folders, *arguments)` in this package.

    It goes by name, so that the web process need not import what reads runs. Its answer is what the
    function returns: bytes as they are, anything else as JSON.
    """

    function: str
    folders: Folders
    arguments: tuple[object, ...]
    in_parts: bool = False  # the function's second argument sends a part ahead of the answer


class JobError(Exception):
    """Why a job gave no answer, in words for the user."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status
