"""One recorded series, whether it is in an Elodin database or in an export of one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BLOCK_ROWS = 65_536
# Write times lie after 1970 began, which an unwritten page does not, and before 2100.
END_OF_TIME_US = 4_102_444_800_000_000


class DamageError(ValueError):
    """A component's file is not as its format says."""


class Block(NamedTuple):
    written_us: NDArray[np.int64]
    values: NDArray[Any]  # a row per sample and a column per element, in the stored type


class Extent(NamedTuple):
    """What a component's headers tell, with no look at its samples."""

    size_bytes: int
    rows: int
    first_us: int
    last_us: int


class Component(ABC):
    def __init__(self, name: str, rows: int, width: int, damage: str | None = None) -> None:
        self.name, self.rows, self.width = name, rows, width
        self.damage = damage  # what was lost; reading may find more
        self.sound_rows = rows  # and so fewer of these

    def blocks(self) -> Iterator[Block]:
        """Its rows, up to the first damage. Only the last block is short, so components pair by block."""
        done, latest_us = 0, 1
        try:
            for written_us, values in self._blocks():
                wrong = (np.diff(written_us, prepend=latest_us) < 0) | (written_us >= END_OF_TIME_US)
                if good := int(wrong.argmax()) if wrong.any() else len(wrong):
                    yield Block(written_us[:good], values[:good])
                done, latest_us = done + good, int(written_us[-1])
                if wrong.any():
                    raise DamageError("a write time is impossible")
        except (DamageError, OSError) as error:
            self.sound_rows = done
            self.damage = f"only {done} of its {self.rows} rows can be read: {cause(error)}"

    @abstractmethod
    def _blocks(self) -> Iterator[Block]: ...


class Contents(NamedTuple):
    components: list[Component]
    unreadable: dict[str, str]  # the cause, by the component's name

    @property
    def sound_rows(self) -> int:
        """As far as they have been read. Rows whose component has lost its name are not sound."""
        return sum(component.sound_rows for component in self.components if not component.name.isdecimal())


def cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror} ({error.filename})" if error.filename else error.strerror
    return " ".join(str(error).split())
