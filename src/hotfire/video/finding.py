"""The footage that shares a run's time. Times that end in `_s` are seconds from the run's start."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from hotfire.runs.location import AnyPath
from hotfire.video.folder import RECORDING, FootageError, named_times_s, recorded_file
from hotfire.video.header import read_header
from hotfire.video.timing import Timing, read_timing

REACH = timedelta(days=1)  # a recording whose name is further than this from the run is not opened
_UNKNOWN_LENGTH_S = 1800  # of a file that cannot be read, to decide which runs are told of it


@dataclass(slots=True)
class ClipPiece:
    file_s: float  # its start in the file
    start_s: float
    end_s: float


@dataclass(slots=True)
class Clip:
    recording: str
    label: str
    stream: str
    codec: str
    pieces: list[ClipPiece]
    approximate: str | None  # why it is placed by its folder's name
    clock_offset_ms: float | None  # the recorder's clock minus the stand's, which the pieces allow for
    clock_uncertainty_ms: float | None
    foreign: bool  # a real camera's, beside a simulated run


@dataclass(slots=True)
class SkippedFile:
    file: str
    reason: str


@dataclass(slots=True)
class Footage:
    clips: list[Clip]
    skipped: list[SkippedFile]


def _reason(error: OSError | FootageError) -> str:
    return f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else str(error)


@dataclass(frozen=True)
class Search:
    video: AnyPath
    zone: ZoneInfo
    zero: float  # the run's start, in Unix time
    start_s: float
    end_s: float
    simulated_run: str | None = None  # the run's name, if it is simulated

    def footage(self) -> Footage:
        found = Footage([], [])
        for recording in self._recordings():
            try:
                names = sorted(path.name for path in (self.video / recording).iterdir())
            except OSError as error:
                self._skip(found, recording, "", _reason(error))
                continue
            clips = [name for name in names if name.endswith(".mp4") and not name.startswith(".")]
            if ".recording.json" in names and not clips:
                self._skip(found, recording, "", "it is still being recorded, or was never finished")
            for name in clips:
                self._add(found, recording, name.removesuffix(".mp4"))
        return found

    def _recordings(self) -> list[str]:
        first, last = (
            f"{datetime.fromtimestamp(self.zero + time_s, self.zone) + reach:%Y-%m-%d_%H%M%S}"
            for time_s, reach in ((self.start_s, -REACH), (self.end_s, REACH))
        )
        names = [path.name for path in self.video.iterdir()] if self.video.exists() else []
        return sorted(name for name in names if first <= name <= last and RECORDING.fullmatch(name))

    def _add(self, found: Footage, recording: str, stream: str) -> None:
        timing = self._timing(recording, stream)
        if isinstance(timing, Timing) and not self._is_for_the_run(timing):
            return
        try:
            clip = self._clip(recording, stream, timing)
        except (OSError, FootageError) as error:
            self._skip(found, recording, f"{stream}.mp4", _reason(error), isinstance(timing, Timing))
        else:
            if self._shares(clip.pieces):
                found.clips.append(clip)

    def _is_for_the_run(self, timing: Timing) -> bool:
        is_anothers = timing.simulated_run not in (None, self.simulated_run)
        return not is_anothers and self._shares(self._timed(timing, timing.duration_s))

    def _skip(self, found: Footage, recording: str, name: str, reason: str, is_ours: bool = False) -> None:
        if is_ours or self._shares(self._named(recording, _UNKNOWN_LENGTH_S)):
            found.skipped.append(SkippedFile(f"{recording}/{name}".encode(errors="replace").decode(), reason))

    def _timing(self, recording: str, stream: str) -> Timing | str:
        """Or why there is none."""
        try:
            return read_timing(recorded_file(self.video, recording, f"{stream}.json"))
        except FileNotFoundError:
            return "it has no timing file"
        except (OSError, FootageError) as error:
            return f"its timing file is not valid ({_reason(error)})"

    def _clip(self, recording: str, stream: str, timing: Timing | str) -> Clip:
        codec, duration_s = read_header(recorded_file(self.video, recording, f"{stream}.mp4"))
        names = (recording, _label(recording), stream, codec)
        if isinstance(timing, Timing):
            pieces = self._timed(timing, min(timing.duration_s, duration_s or timing.duration_s))
            foreign = timing.simulated_run != self.simulated_run
            return Clip(*names, pieces, None, timing.clock_offset_ms, timing.clock_uncertainty_ms, foreign)
        if duration_s is None:
            raise FootageError(f"its header gives no length, and {timing}")
        places = self._named(recording, duration_s)
        doubt = "; the clocks changed in that hour, so it may be an hour out" if len(places) > 1 else ""
        shared = [place for place in places if self._shares([place])]
        why = f"{timing}; the name was read as time in {self.zone}{doubt}"
        return Clip(*names, shared[:1], why, None, None, self.simulated_run is not None)

    def _timed(self, timing: Timing, duration_s: float) -> list[ClipPiece]:
        pieces = [piece for piece in timing.pieces if piece.file_s < duration_s]
        lengths_s = [b - a for a, b in pairwise([*(piece.file_s for piece in pieces), duration_s])]
        starts_s = [(piece.wall_ms - (timing.clock_offset_ms or 0)) / 1000 - self.zero for piece in pieces]
        return [
            ClipPiece(piece.file_s, start_s, start_s + length_s)
            for piece, start_s, length_s in zip(pieces, starts_s, lengths_s, strict=True)
        ]

    def _named(self, recording: str, duration_s: float) -> list[ClipPiece]:
        """Each place that its name may mean. A Record's has the time of its start, any other's of its end."""
        try:
            times_s = [time - self.zero for time in named_times_s(recording, self.zone)]
        except ValueError:  # no such date
            return []
        before_s = 0 if _label(recording) == "record" else duration_s
        return [ClipPiece(0, time_s - before_s, time_s - before_s + duration_s) for time_s in times_s]

    def _shares(self, pieces: list[ClipPiece]) -> bool:
        return any(piece.start_s < self.end_s and piece.end_s > self.start_s for piece in pieces)


def _label(recording: str) -> str:
    return recording.rpartition("_")[2]
