"""Each run's digest is worked out once. It is kept outside the run, and may be deleted at any time.

A kept digest is used only while the run's files and the code that analysed them are as they were.
"""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec
import platformdirs

from hotfire.campaign.model import Digest
from hotfire.disk import write_whole
from hotfire.runs import store
from hotfire.runs.finding import list_and_read_ahead
from hotfire.runs.location import AnyPath, ArchivePath

_ANALYSIS = (
    "runs/**/*.py", "telemetry/*.py", "calibration/*.py", "checkout/*.py", "core/*.py", "journal/*.py",
    "profile/*.py", "script/*.py", "wire/**/*.py",
    "campaign/model.py", "campaign/digest.py", "campaign/firings.py", "campaign/observing.py",
)  # fmt: skip
_LIVE = "live"
_LIVE_S = 30
_TROUBLED_S = 600  # what looked like damage may have been a loose cable


class _Kept(msgspec.Struct):
    stamp: str
    made_s: float
    digest: Digest


class Survey(NamedTuple):
    digests: list[Digest]  # newest first
    pending: list[AnyPath]  # the runs that have none yet


_read_kept = msgspec.json.Decoder(_Kept).decode
_read_digest = msgspec.json.Decoder(Digest).decode


@cache
def analysis_version() -> str:
    """From the code itself, so that nobody has to remember to raise a number."""
    package = Path(__file__).parents[1]
    files = sorted(path for pattern in _ANALYSIS for path in package.glob(pattern))
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def survey(data: AnyPath) -> Survey:
    """It reads no samples."""
    found, shelf = Survey([], []), Shelf(data)
    for run in list_and_read_ahead(data):
        if digest := shelf.known(run):
            found.digests.append(digest)
        else:
            found.pending.append(run)
    return found


def digest_of(run: AnyPath) -> Digest:
    """Of a run anywhere. It answers even where nothing can be kept."""
    shelf = Shelf(run.parent.parent if run.parent.name == "runs" else run.parent, run.parent.name == "runs")
    return shelf.known(run) or shelf.work_out(run, must_keep=False)


def packed(run: Path) -> bytes:
    """For an archive to carry, so that its readers need no samples."""
    return msgspec.json.encode(digest_of(run))


class Shelf:
    """In the data folder's `cache`, or where that cannot be written, in the user's."""

    def __init__(self, data: AnyPath, is_data_folder: bool = True) -> None:
        place = sha256(os.fsencode(str(data.resolve()))).hexdigest()[:16]
        self._folders = [platformdirs.user_cache_path("hotfire") / "figures" / place]
        if isinstance(data, Path) and is_data_folder:
            self._folders.insert(0, data / "cache" / "figures")

    def known(self, run: AnyPath) -> Digest | None:
        if isinstance(run, ArchivePath) and (carried := _carried(run)):
            return carried
        stamp = _stamp(run)
        for folder in self._folders:
            with suppress(OSError, ValueError, msgspec.DecodeError):
                kept = _read_kept((folder / f"{run.name}.json").read_bytes())
                if (kept.stamp, kept.digest.analysis) == (stamp, analysis_version()) and _is_fresh(kept):
                    return kept.digest
        return None

    def work_out(self, run: AnyPath, must_keep: bool) -> Digest:
        from hotfire.campaign.digest import work_out  # which a table of known runs need not wait for

        stamp = _stamp(run)  # first, so that a change meanwhile shows afterwards
        digest = work_out(run, analysis_version())
        content = msgspec.json.encode(_Kept(stamp, time.time(), digest))
        if not any(_wrote(folder / f"{run.name}.json", content) for folder in self._folders) and must_keep:
            raise store.RunError(f"the figures cannot be kept in {' or '.join(map(str, self._folders))}")
        return digest


def _is_fresh(kept: _Kept) -> bool:
    limit_s = _LIVE_S if kept.stamp == _LIVE else _TROUBLED_S if _is_troubled(kept.digest) else math.inf
    return abs(time.time() - kept.made_s) < limit_s


def _is_troubled(digest: Digest) -> bool:
    return bool(digest.problem or digest.damage)


def _carried(run: ArchivePath) -> Digest | None:
    with suppress(ValueError, msgspec.DecodeError):  # a damaged entry is named when it is worked out
        entry = run.archive.entry(run.name)
        digest = _read_digest(entry.figures)
        if (digest.analysis, digest.run.id) == (analysis_version(), run.name) and not digest.problem:
            digest.run.description = entry.summary.description
            return digest
    return None


def _stamp(run: AnyPath) -> str:
    if isinstance(run, ArchivePath):
        return run.archive.stamp(run.name)
    try:
        if store.is_live(run):
            return _LIVE
        return sha256(msgspec.msgpack.encode(sorted(_files(os.fsencode(run))))).hexdigest()[:32]
    except OSError as error:
        return f"unreadable: {error.errno}"


def _files(folder: bytes) -> Iterator[tuple[bytes, int, int, int]]:
    """The time of the last change counts too, since a copy can bring its old time of writing along."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files(entry.path)
            else:
                stat = entry.stat(follow_symlinks=False)
                yield entry.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _wrote(path: Path, content: bytes) -> bool:
    """With no wait for the disk: one that a power cut tears is worked out again."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content, synced=False)
    except OSError:
        return False
    return True
