"""What the report takes from the profile that a run holds.

The files are not loaded as a profile. Only these few keys are read, so that neither a Diablo snapshot nor a
run from before some rule was added can be refused.
"""

import tomllib
from typing import TypeVar

import msgspec
from msgspec import Struct, field

from hotfire.runs.run import Run
from hotfire.runs.store import checksums_of


class StateKeys(Struct):
    name: str = ""
    is_flow: bool = False


class RedlineKeys(Struct):
    sensor: str
    above: float | None = None
    below: float | None = None
    states: list[str] | None = None
    after_ms: float = 0


class Config(Struct):
    states: list[StateKeys] = []
    redlines: list[RedlineKeys] = []


class Liquid(Struct):
    kind: str = "inert"
    density_kg_m3: float | None = None


class Tank(Struct):
    liquid: str = ""


class Chamber(Struct):
    throat_mm2: float | None = None


class Link(Struct):
    inlet: str = field(name="from")
    to: str


class Plumbing(Struct):
    junctions: list[str] = []
    liquids: dict[str, Liquid] = {}
    tanks: dict[str, Tank] = {}
    chamber: Chamber = field(default_factory=Chamber)
    valves: dict[str, Link] = {}
    orifices: dict[str, Link] = {}
    sensors: dict[str, str] = {}


File = TypeVar("File", Config, Plumbing)


class StoredProfile:
    """A file that is absent, unreadable or not as it was recorded counts as empty."""

    def __init__(self, run: Run) -> None:
        self._files, self._checksums = run.profile_files(), run.manifest.checksums
        self.problems: list[str] = []
        self.config = self._read("config.toml", Config)
        self.plumbing = self._read("plumbing.toml", Plumbing)

    def _read(self, name: str, kind: type[File]) -> File:
        if self._checksums.get(name) != checksums_of(self._files).get(name):
            self.problems.append(f"The run's {name} is not as it was recorded, so nothing is taken from it.")
            return kind()
        try:
            return msgspec.convert(tomllib.loads(self._files.get(name, b"").decode("utf-8-sig")), kind)
        except (ValueError, msgspec.ValidationError, RecursionError) as error:
            self.problems.append(f"The run's {name} cannot be read, so nothing is taken from it: {error}")
            return kind()
