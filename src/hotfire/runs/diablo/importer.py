"""Turning a Diablo recording into a run."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hotfire.runs import catalog, store
from hotfire.runs.diablo import values
from hotfire.runs.diablo.component import Contents
from hotfire.runs.diablo.database import read_database
from hotfire.runs.diablo.events import step_events, tare_events
from hotfire.runs.diablo.export import read_export
from hotfire.runs.diablo.snapshot import Snapshot, read_small, read_snapshot
from hotfire.runs.diablo.sources import TARE_LOG, Earlier, Source, earlier_imports
from hotfire.runs.diablo.tares import read_tares
from hotfire.runs.diablo.tracks import Track, tracks_of
from hotfire.runs.imported import ImportedRun, only_import, relabel
from hotfire.runs.run import Run
from hotfire.runs.sealing import verify
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.samples import Samples

Progress = Callable[[float], None]  # is given the part that is done, from 0 to 1

CONFIG = "config.toml"
_NO_SNAPSHOT = "No config snapshot"
_NO_STATES = "The snapshot lists no states, so their names are a guess"
# Kept with the run, byte for byte: those in a source's folder, and those beside it, which begin with its id.
_FILES_INSIDE = (TARE_LOG, "lc_zero.jsonl", "feed_characterization.jsonl")
_FILES_BESIDE = ("calibration.json", "lc_zero.json")


class Outcome(NamedTuple):
    run: Path
    action: Literal["imported", "replaced", "renamed", "present", "discarded"]


def import_source(source: Source, data: Path, progress: Progress | None = None) -> Path:
    return bring_in(source, data, None, progress).run


def bring_in(source: Source, data: Path, given: Snapshot | None, progress: Progress | None) -> Outcome:
    """Import what is not there yet. `given` stands in for the source's own snapshot."""
    if data.resolve().is_relative_to(source.path):
        raise store.RunError(f"the data folder is inside {source.path}, which is never written to")
    with only_import(data):
        imports = list(earlier_imports(data, source))
        if whole := next((earlier for earlier in imports if _holds_all(earlier, source)), None):
            return Outcome(whole.run, "discarded") if whole.discarded else _name(whole.run, source, given)
        if not imports or imports[0].discarded:
            return Outcome(_write(source, data, given, progress), "imported")
        old = imports[0].run
        fuller = _write(source, data, given or _kept_snapshot(old), progress)
        if description := catalog.summarize(old).description:
            catalog.describe(fuller, description)
        catalog.discard(old)
        return Outcome(fuller, "replaced")


def _holds_all(earlier: Earlier, source: Source) -> bool:
    """Whoever is told so may delete the source, so this reads both as far as it takes to be sure."""
    try:
        if not earlier.complete or verify(earlier.run).problems:
            return False
    except store.RunError:
        return False
    if source.rows <= earlier.sound_rows:
        return True
    contents = _read(source)  # that import met damage which headers do not show, and this copy may have less
    for component in contents.components:
        for _ in component.blocks():
            pass
    return contents.sound_rows <= earlier.sound_rows


def _kept_snapshot(run: Path) -> Snapshot | None:
    path = run / "profile" / CONFIG
    is_sound = path.exists() and not store.changed_files(run, store.read_manifest(run))
    return read_snapshot(path) if is_sound else None


def _name(path: Path, source: Source, given: Snapshot | None) -> Outcome:
    run = Run(path)
    kept = run.profile_files().get(CONFIG)
    snapshot = given or (None if kept else _own_snapshot(source)[0])
    if snapshot is None or snapshot.text is None or snapshot.text == kept:
        return Outcome(run.local_path, "present")
    apply_snapshot(run, snapshot)
    return Outcome(run.local_path, "renamed")


def apply_snapshot(run: Run, snapshot: Snapshot) -> None:
    """Name an imported run's channels, states and events afresh. Its source is not needed."""
    if run.source is None or snapshot.text is None:
        raise store.RunError(f"{run.id} was not imported, and keeps the profile that it was recorded with")
    if run.version:
        raise store.RunError(f"{run.id} is a version, and keeps the names by which it was calibrated")
    channels = snapshot.named(run.channels.stored)
    events: list[LogLine] = []
    for channel in channels:
        if channel.kind != "sensor":
            events += step_events(channel, [run.samples(channel.component)], snapshot)
    for channel in channels:
        events += tare_events(channel, run.channels.tares(channel))
    notes = [note for note in run.source.notes if not note.startswith((_NO_SNAPSHOT, _NO_STATES))]
    relabel(
        run.local_path,
        channels,
        states=snapshot.states,
        events=events,
        files={CONFIG: snapshot.text},
        source=replace(run.source, notes=(*_snapshot_notes(snapshot), *notes)),
    )


def _read(source: Source) -> Contents:
    with store.reading(source.path):
        return (read_database if source.form == "database" else read_export)(source.path)


def _write(source: Source, data: Path, given: Snapshot | None, progress: Progress | None) -> Path:
    snapshot, problem = (given, "") if given else _own_snapshot(source)
    files, notes = _side_files(source)
    contents = _read(source)
    tracks = tracks_of(contents.components, snapshot.loop_floors)
    if not tracks or not source.first_us:
        damage = next(_damage_notes(contents), None)
        raise store.RunError(
            f"{source.path} has no samples" + (f" that can be read. {damage}" if damage else "")
        )
    for track, channel in zip(tracks, snapshot.named(track.channel for track in tracks), strict=True):
        track.channel = channel

    origin = store.Source(source.mark, str(source.path), rows=source.rows, tare_bytes=source.tare_bytes)
    with ImportedRun(
        data,
        origin,
        started_utc_ns=1000 * min(source.first_us, *(t.clock.first_us or source.first_us for t in tracks)),
        simulated=source.simulated,
        profile_name=source.id,
        description=source.description,
    ) as new:
        new.states = snapshot.states
        _add_channels(new, tracks, snapshot, progress or (lambda part: None))
        notes += _add_tares(new, tracks, files.get(TARE_LOG, b""))
        notes += [*_damage_notes(contents), *_track_notes(tracks)]
        new.files = files if snapshot.text is None else {CONFIG: snapshot.text, **files}
        new.source = replace(
            origin, notes=(*_snapshot_notes(snapshot, problem), *notes), sound_rows=contents.sound_rows
        )
    return new.path


def _add_channels(new: ImportedRun, tracks: list[Track], snapshot: Snapshot, progress: Progress) -> None:
    done, total = 0, sum(track.component.rows for track in tracks)

    def counted(track: Track) -> Iterator[Samples]:
        nonlocal done
        for samples in track.samples():
            yield samples
            done += len(samples)
            progress(done / total)

    for track in tracks:
        new.add_channel(track.channel, counted(track))
        if track.channel.kind != "sensor":
            new.add_events(step_events(track.channel, track.samples(), snapshot))
    progress(1.0)


def _add_tares(new: ImportedRun, tracks: list[Track], text: bytes) -> Iterator[str]:
    """Gives a note on each that cannot be applied."""
    log = read_tares(text)
    cells = {t.channel.entity: t.channel for t in tracks if t.channel.unit == "kg"}
    for entity, tares in log.tares.items():
        if cell := cells.get(entity):
            new.set_tares(cell.name, tares)
            new.add_events(list(tare_events(cell, tares)))
        else:
            yield f"{TARE_LOG} has a tare for {entity}, which recorded no force"
    if log.unreadable:
        count = len(log.unreadable)
        more = f", as are {count - 1} more" if count > 1 else ""
        yield f"Line {log.unreadable[0]} of {TARE_LOG} is torn or unreadable{more}"


def _own_snapshot(source: Source) -> tuple[Snapshot, str]:
    """With the reason, if it has one that cannot be used."""
    try:
        return read_snapshot(source.config) if source.config else Snapshot(), ""
    except store.RunError as error:
        return Snapshot(), str(error)


def _side_files(source: Source) -> tuple[dict[str, bytes], list[str]]:
    paths = {name: source.path / name for name in _FILES_INSIDE}
    paths |= {name: source.path.with_name(f"{source.id}.{name}") for name in _FILES_BESIDE}
    files, notes = {}, []
    for name, path in paths.items():
        if os.path.lexists(path):
            try:
                files[name] = read_small(path)
            except store.RunError as error:
                notes.append(f"{name} is left out: {error}")
    return files, notes


def _snapshot_notes(snapshot: Snapshot, problem: str = "") -> Iterator[str]:
    if snapshot.text is None:
        why = f" can be used ({problem})" if problem else ""
        yield f"{_NO_SNAPSHOT}{why}: channels go by their hardware, and state names are a guess"
    elif not snapshot.declared_states:
        yield _NO_STATES


def _damage_notes(contents: Contents) -> Iterator[str]:
    for name, cause in contents.unreadable.items():
        yield f"{name} is left out: {cause}"
    for component in contents.components:
        if component.damage:
            yield f"{component.name} is damaged: {component.damage}"


def _track_notes(tracks: list[Track]) -> Iterator[str]:
    """These name hardware, so that they stay true when channels are renamed."""
    for entity, strays in {t.channel.entity: t.clock.strays for t in tracks if t.clock.strays}.items():
        yield f"{entity} has stamps from another clock: {strays} of its rows are at their write time"
    for track in tracks:
        if track.blanks and track.channel.field == "value":
            share = f"{track.blanks} of {track.component.rows}"
            yield f"{track.channel.component} has no value in {share} samples"
    if any(track.convert is values.coil for track in tracks):
        yield "Coil currents are worked out from the raw bits, since the recorded `current_a` is wrong"
