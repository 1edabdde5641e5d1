"""In a worker: a run's footage, the frames of a clip, and a whole clip."""

from collections.abc import Callable
from pathlib import Path

from hotfire.runs.location import ArchivePath
from hotfire.runs.store import is_live, reading
from hotfire.video.finding import Footage, Search, SkippedFile
from hotfire.video.folder import FootageError, buffer_folder, video_folder, video_zone
from hotfire.web.viewer.clips import clip_path
from hotfire.web.viewer.jobs import Folders, JobError
from hotfire.web.viewer.reading import open_run

_FRAMES_REACH_S = 3
_REORDERING_S = 1  # a frame may be stored this long after one that is shown later
_PART_BYTES = 1024 * 1024
_UNFINISHED = (
    "this run's last footage is not written yet. If its server has gone, start `hotfire serve` on this"
    " data folder with any profile that has a camera; `--sim` will do"
)


def of_run(folders: Folders, run_id: str) -> Footage:
    run, data = open_run(folders, run_id), folders.data
    video = (
        data.archive.footage_of(run.id, run.original_id)
        if isinstance(data, ArchivePath)
        else video_folder(data)
    )
    zero, simulated_run = run.manifest.started_utc_ns / 1e9, run.original_id if run.simulated else None
    try:
        found = Search(video, video_zone(), zero, *run.extent_s, simulated_run).footage()
        if (
            isinstance(video, Path)
            and (buffer := buffer_folder(video, run.id)).exists()
            and not is_live(run.path)
        ):
            found.skipped.append(SkippedFile(str(buffer.relative_to(video)), _UNFINISHED))
    except FootageError as error:
        raise JobError(500, str(error)) from None
    except OSError as error:
        raise JobError(500, f"the video folder cannot be read: {error.strerror}") from None
    return found


def frames(folders: Folders, recording: str, stream: str, around_s: float) -> list[float]:
    import av  # here, so that a run with no footage does not wait for it

    path = clip_path(folders, recording, stream)
    times_s = []
    try:
        with path.open("rb") as file, av.open(file, "r", format="mp4") as container:
            video = container.streams.video[0]
            container.seek(round(max(0, around_s - _FRAMES_REACH_S) * av.time_base))
            for packet in container.demux(video):
                if packet.pts is not None and packet.time_base:
                    times_s.append(float(packet.pts * packet.time_base))
                    if times_s[-1] > around_s + _FRAMES_REACH_S + _REORDERING_S:
                        break
    except (av.FFmpegError, IndexError, OSError):
        raise JobError(409, f"the frames of {recording}/{stream}.mp4 cannot be read") from None
    return sorted(time_s for time_s in times_s if time_s >= 0 and abs(time_s - around_s) <= _FRAMES_REACH_S)


def whole(folders: Folders, send: Callable[[bytes], None], recording: str, stream: str) -> None:
    path = clip_path(folders, recording, stream)
    with reading(path), path.open("rb") as file:
        send(b"")  # an empty file's download begins too
        while part := file.read(_PART_BYTES):
            send(part)
