"""Finding the Diablo stack's runs, and telling from their headers alone what they are."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from hotfire.runs import store
from hotfire.runs.catalog import one_line
from hotfire.runs.diablo.database import database_extents, is_database
from hotfire.runs.diablo.export import export_extents, is_export
from hotfire.runs.finding import list_runs

TARE_LOG = "lc_tare.jsonl"
_RUN_ID = re.compile(r"daq_(sim_)?\d{8}_\d{6}")
_MARK = re.compile(r"(.*) \((?:database|export), (\d+)-(\d+)\)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Source:
    id: str  # the folder's name
    path: Path
    form: Literal["database", "export"]
    first_us: int  # of its write times; both are 0 if it has no samples
    last_us: int
    started: datetime
    size_bytes: int  # in use, which is far less than a database's files claim
    rows: int
    tare_bytes: int
    description: str
    config: Path | None

    @property
    def duration_s(self) -> float:
        return (self.last_us - self.first_us) / 1e6

    @property
    def simulated(self) -> bool:
        return self.id.startswith("daq_sim")

    @property
    def mark(self) -> str:
        """What a run keeps of its source, by which to know it again in either form and under any name."""
        return f"{self.id} ({self.form}, {self.first_us}-{self.last_us})"


class Earlier(NamedTuple):
    """A run that a source has been imported as."""

    run: Path
    discarded: bool
    complete: bool  # else the source's headers show more than that import's did
    sound_rows: int


def source_folders(path: Path) -> list[Path]:
    """The run at `path`, or else those in it."""
    path = path.resolve()
    with store.reading(path):
        if is_database(path):
            return [path]
        inside = [entry for entry in sorted(path.iterdir()) if _is_source(entry)]
        return inside or ([path] if is_export(path) else [])


def list_sources(folder: Path) -> list[Source]:
    """Newest first. What cannot be read is left out, for `hotfire import` to report."""
    sources = []
    with suppress(store.RunError):
        for path in source_folders(folder):
            with suppress(store.RunError):
                sources.append(read_source(path))
    return sorted(sources, key=lambda source: source.started, reverse=True)


def read_source(path: Path) -> Source:
    with store.reading(path):
        exported = not is_database(path)
        extents = list(export_extents(path) if exported else database_extents(path))
        first_us = min((extent.first_us for extent in extents), default=0)
        config, tares = path.with_name(f"{path.name}.toml"), path / TARE_LOG
        return Source(
            id=path.name,
            path=path,
            form="export" if exported else "database",
            first_us=first_us,
            last_us=max((extent.last_us for extent in extents), default=0),
            started=store.utc_time(first_us * 1000 or path.stat().st_mtime_ns),
            size_bytes=sum(extent.size_bytes for extent in extents),
            rows=sum(extent.rows for extent in extents),
            tare_bytes=tares.stat().st_size if tares.is_file() else 0,
            description=_description(path),
            config=config if config.is_file() else None,
        )


def imported_as(data: Path, source: Source) -> str | None:
    """The id of the run that holds all of a source, as far as headers can tell."""
    return next((earlier.run.name for earlier in earlier_imports(data, source) if earlier.complete), None)


def earlier_imports(data: Path, source: Source) -> Iterator[Earlier]:
    """The discarded ones come last."""
    for discarded in (False, True):
        for run in list_runs(data, discarded):
            origin = _origin(run)
            if origin is None or not (mark := _MARK.fullmatch(origin.id)):
                continue
            name, first_us, last_us = mark.groups()
            if _is_same_recording(source, name, int(first_us)):
                has_more = (
                    source.last_us > int(last_us)
                    or source.rows > origin.rows
                    or source.tare_bytes > origin.tare_bytes
                )
                yield Earlier(run, discarded, not has_more, origin.sound_rows)


def _origin(run: Path) -> store.Source | None:
    """None for a run that was not itself imported, or is unreadable and so may be imported again."""
    try:
        return _stored_origin(run, (run / "run.json").stat().st_ctime_ns)
    except (OSError, store.RunError):
        return None


@lru_cache(maxsize=4096)  # a list of sources asks of every run once for each source
def _stored_origin(run: Path, _changed_ns: int) -> store.Source | None:
    manifest = store.read_manifest(run)
    return None if manifest.version else manifest.source


def _is_same_recording(source: Source, name: str, first_us: int) -> bool:
    """A name that a person chose tells nothing: two stands may each have a `daq_live`."""
    if _RUN_ID.fullmatch(source.id) and _RUN_ID.fullmatch(name):
        return source.id == name
    return source.first_us == first_us


def _is_source(path: Path) -> bool:
    if path.name.startswith("."):
        return False
    try:
        return path.is_dir() and bool(_RUN_ID.fullmatch(path.name) or is_database(path) or is_export(path))
    except PermissionError:
        return path.name.startswith("daq")  # so that it is reported, and lost+found is not


def _description(path: Path) -> str:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        text = json.loads(store.read_whole(path.with_name("run_descriptions.json")))["runs"][path.name][
            "text"
        ]
        if isinstance(text, str):
            return one_line(text)
    return ""
