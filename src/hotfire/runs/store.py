"""Runs on disk: `<data>/runs/<id>/` holds run.json, the journal and the whole profile.

The supervisor and the recorder import this, so it must not import numpy.
"""

import errno
import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from hotfire.calibration.curve import Curve
from hotfire.journal.file import HEADER, JournalError, last_record, sync_folder
from hotfire.journal.records import MS, SECOND, Stopped
from hotfire.profile.model import Profile
from hotfire.telemetry.layout import Layout, layout_of

FORMAT = 1
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

RunStatus = Literal["live", "finished", "interrupted"]


class RunError(ValueError):
    """A run cannot be found or read, or was asked for something that it does not have."""


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Manifest(_Versioned, frozen=True, kw_only=True):
    """The content of run.json."""

    profile_name: str
    profile_digest: str
    simulated: bool
    # One instant, on the journal's clock and in UTC.
    started_ns: int
    started_utc_ns: int
    layout: Layout

    def __post_init__(self) -> None:
        if max(abs(self.started_ns), abs(self.started_utc_ns)) >= 2**62:
            raise ValueError("its start time is out of range")


class Progress(NamedTuple):
    status: RunStatus
    duration_s: float


def journal_path(run: Path) -> Path:
    return run / "journal"


def utc_time(utc_ns: int) -> datetime:
    return EPOCH + timedelta(microseconds=utc_ns // 1000)


def create_run(
    data: Path,
    profile: Profile,
    files: dict[str, bytes],
    curves: dict[str, Curve],
    simulated: bool,
    started_ns: int,
    started_utc_ns: int,
) -> Path:
    """Make a run's folder, which appears whole or not at all."""
    manifest = Manifest(
        format=FORMAT,
        profile_name=profile.name,
        profile_digest=profile.digest,
        simulated=simulated,
        started_ns=started_ns,
        started_utc_ns=started_utc_ns,
        layout=layout_of(profile, curves),
    )
    runs = data.absolute() / "runs"
    draft = runs / f".new-{secrets.token_hex(8)}"
    (draft / "profile").mkdir(parents=True)
    try:
        _write(draft / "run.json", msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")
        _write(journal_path(draft), HEADER)
        for name, content in files.items():
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise RunError(f"{name} is outside the profile's folder")
            _write(draft / "profile" / name, content)
        for folder, _, _ in os.walk(draft):
            sync_folder(Path(folder))
        run = _publish(draft, started_utc_ns, simulated)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    for parent in (runs, runs.parent):
        sync_folder(parent)
    return run


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _publish(draft: Path, utc_ns: int, simulated: bool) -> Path:
    """Name a run after its start, or after the first free millisecond from then."""
    while True:
        stamp = f"{utc_time(utc_ns):%Y%m%d-%H%M%S}-{utc_ns // MS % 1000:03}"
        try:
            return draft.rename(draft.with_name(f"{stamp}-sim" if simulated else stamp))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                raise
        utc_ns += MS


def hold_live(run: Path) -> int:
    """A descriptor that marks the run as live until every process that has it has closed it, or died."""
    descriptor = os.open(run, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def _is_live(run: Path) -> bool:
    descriptor = os.open(run, os.O_RDONLY)
    try:
        with (run / "run.json").open("rb") as turn:
            # One asks at a time, or two would take each other for a server.
            fcntl.flock(turn, fcntl.LOCK_EX)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(descriptor, fcntl.LOCK_UN)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # any other is from a file system without locks
    finally:
        os.close(descriptor)
    return False


@contextmanager
def reading(run: Path) -> Iterator[None]:
    """Turns a failure to read a run's files into a RunError."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot read {error.filename or run}: {error.strerror}") from error
    except JournalError as error:
        raise RunError(str(error)) from error


def read_manifest(run: Path) -> Manifest:
    path = run / "run.json"
    with reading(run):
        if not path.exists():
            raise RunError(
                f"{run} is not a run: " + ("it has no run.json" if run.exists() else "no such folder")
            )
        text = path.read_bytes()
    try:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT:
            raise RunError(f"{run} has format {version}, and this hotfire reads {FORMAT}: upgrade hotfire")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise RunError(f"{path} is damaged: {error}") from error


def read_progress(run: Path, manifest: Manifest) -> Progress:
    """Reads only the end of the journal."""
    with reading(run):
        # In this order, so that a run that finishes meanwhile is never called interrupted.
        live = _is_live(run)
        last = last_record(journal_path(run))
    duration_s = max(0, last.time_ns - manifest.started_ns) / SECOND if last else 0.0
    if live:
        return Progress("live", duration_s)
    return Progress("finished" if isinstance(last, Stopped) and last.orderly else "interrupted", duration_s)


def stored_curves(run: Path) -> dict[str, Curve]:
    return {channel.name: channel.curve for channel in read_manifest(run).layout.channels}


def list_runs(data: Path) -> list[Path]:
    """The folders of the runs, readable or not, newest first."""
    runs = data / "runs"
    with reading(runs):
        try:
            entries = sorted(runs.iterdir(), reverse=True)
        except FileNotFoundError:
            return []
        return [entry for entry in entries if entry.is_dir() and not entry.name.startswith(".")]


def find_run(data: Path, run: str) -> Path:
    """The folder of a run that is given by its folder or its id."""
    folders = (Path(run), data / "runs" / run)
    with reading(Path(run)):
        for folder in folders:
            if (folder / "run.json").exists():
                return folder
        if folders[0].exists():
            raise RunError(f"{run} is not a run: it has no run.json")
    raise RunError(f"no run {run!r}, as a folder or in {data / 'runs'}; `hotfire runs` lists the ids")
