"""Runs on disk: `<data>/runs/<id>/` holds run.json, the journal, its pieces and the whole profile.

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
from typing import TYPE_CHECKING, TypeVar, cast
from zlib import crc32

import msgspec

from hotfire.calibration.curve import Curve
from hotfire.disk import replace_file, sync_folder, sync_tree
from hotfire.journal.file import HEADER, JournalError
from hotfire.journal.records import MS
from hotfire.profile.model import Profile
from hotfire.runs.location import AnyPath, ArchivePath
from hotfire.runs.version import Version
from hotfire.telemetry.layout import Layout, layout_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FORMAT = 1
MAX_FILE_BYTES = 64 * 2**20  # of one that is read whole
PARTS = (
    "run.json", "journal", "profile", "samples", "index", "events.parquet", "channels.parquet",
    "channels.json", "description.txt", "checkout",
)  # fmt: skip
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_Time = TypeVar("_Time", int, "NDArray[np.int64]")
_Path = TypeVar("_Path", bound=AnyPath)


class RunError(ValueError):
    """A run cannot be found or read, or was asked for something that it does not have."""


class Source(msgspec.Struct, frozen=True):
    """Where an imported run came from."""

    id: str
    path: str
    notes: tuple[str, ...] = ()
    # How much it had, by which a fuller copy is known.
    rows: int = 0  # by its headers
    sound_rows: int = 0
    tare_bytes: int = 0


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Manifest(_Versioned, frozen=True, kw_only=True):
    """The content of run.json."""

    profile_name: str
    profile_digest: str
    stand: str = ""  # if the profile names it
    simulated: bool
    # One instant, on the journal's clock and in UTC.
    started_ns: int
    started_utc_ns: int
    layout: Layout
    checksums: dict[str, int] = {}  # of the profile's files, and under "" of all the rest of this
    source: Source | None = None
    imported_ns: int = 0  # its length
    imported_pieces: int = 0
    version: Version | None = None

    def __post_init__(self) -> None:
        if max(abs(self.started_ns), abs(self.started_utc_ns)) >= 2**62:
            raise ValueError("its start time is out of range")

    @property
    def stand_name(self) -> str:
        """An import has no profile name to stand in: it goes by its own id."""
        return self.stand or ("imported" if self.source else self.profile_name)

    def to_utc(self, time_ns: _Time) -> _Time:
        """In whole microseconds, so that a time survives a trip through a datetime, a float or a CSV."""
        return self.started_utc_ns // 1000 * 1000 + (time_ns - self.started_ns) // 1000 * 1000


def journal_path(run: _Path) -> _Path:
    return cast(_Path, run / "journal")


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
        stand=profile.stand,
        simulated=simulated,
        started_ns=started_ns,
        started_utc_ns=started_utc_ns,
        layout=layout_of(profile, curves),
        checksums=checksums_of(files),
    )
    draft = new_draft(data, ".new")
    try:
        write_manifest(draft, manifest)
        replace_file(journal_path(draft), HEADER)
        write_profile(draft, files)
        return publish(draft, manifest)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise


def new_draft(data: Path, prefix: str) -> Path:
    draft = data.absolute() / "runs" / f"{prefix}-{secrets.token_hex(8)}"
    (draft / "profile").mkdir(parents=True)
    return draft


def write_manifest(run: Path, manifest: Manifest) -> None:
    unsigned = msgspec.structs.replace(manifest, checksums=manifest.checksums | {"": 0})
    text = msgspec.json.format(msgspec.json.encode(unsigned), indent=1) + b"\n"
    replace_file(run / "run.json", text.replace(b'"": 0', b'"": %d' % crc32(text), 1))


def write_profile(run: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise RunError(f"{name} is outside the profile's folder")
        path = run / "profile" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)


def checksums_of(files: dict[str, bytes]) -> dict[str, int]:
    return {name: crc32(content) for name, content in files.items()}


def changed_files(run: AnyPath, manifest: Manifest) -> list[str]:
    """What is wrong with run.json and the profile's files."""
    problems = []
    for name, crc in manifest.checksums.items():
        label = f"profile/{name}" if name else "run.json"
        try:
            content = read_whole(run / label)
        except OSError as error:
            problems.append(f"{label} cannot be read: {error.strerror}")
            continue
        if crc32(content if name else content.replace(b'"": %d' % crc, b'"": 0', 1)) != crc:
            problems.append(f"{label} has changed since it was written")
    return problems


def publish(draft: Path, manifest: Manifest) -> Path:
    sync_tree(draft)
    run = _rename(draft, manifest.started_utc_ns, manifest.simulated)
    for parent in run.parents[:2]:
        sync_folder(parent)
    return run


def _rename(draft: Path, utc_ns: int, simulated: bool) -> Path:
    """Name a run after its start, or after the first free millisecond from then."""
    while True:
        stamp = f"{utc_time(utc_ns):%Y%m%d-%H%M%S}-{utc_ns // MS % 1000:03}"
        name = f"{stamp}-sim" if simulated else stamp
        try:
            if not (draft.parents[1] / "discarded" / name).exists():
                return draft.rename(draft.with_name(name))
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                raise
        utc_ns += MS


def hold_live(run: Path) -> int:
    """A descriptor that marks the run as live until every process that has it has closed it, or died."""
    descriptor = os.open(run, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def is_live(run: AnyPath) -> bool:
    if isinstance(run, ArchivePath):
        return False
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
def reading(run: AnyPath) -> Iterator[None]:
    """Turns a failure to read a run's files into a RunError."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot read {error.filename or run}: {error.strerror}") from error
    except JournalError as error:
        raise RunError(str(error)) from error


@contextmanager
def writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot write in {place}: {error.strerror or error}") from error
    except JournalError as error:
        raise RunError(str(error)) from error


def read_whole(path: AnyPath, limit: int = MAX_FILE_BYTES) -> bytes:
    """A run may have come from anywhere. A file that is too large fails as one that cannot be read."""
    if path.stat().st_size > limit:
        raise OSError(errno.EFBIG, f"it is over {limit >> 20} MiB", str(path))
    return path.read_bytes()


def read_manifest(run: AnyPath) -> Manifest:
    path = run / "run.json"
    with reading(run):
        if not path.exists():
            raise RunError(
                f"{run} is not a run: " + ("it has no run.json" if run.exists() else "no such folder")
            )
        text = read_whole(path)
    try:
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT:
            raise RunError(f"{run} has format {version}, and this hotfire reads {FORMAT}: upgrade hotfire")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RunError(f"{path} is damaged: {error}") from error
