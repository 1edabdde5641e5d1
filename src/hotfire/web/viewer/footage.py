"""In a worker: a run's footage, the frames of a clip, and a whole clip."""

import os
from collections.abc import Callable
from zoneinfo import ZoneInfoNotFoundError

from hotfire.video.finding import Footage, Search
from hotfire.video.folder import video_folder, video_zone
from hotfire.web.viewer.clips import clip_path
from hotfire.web.viewer.jobs import Folders, JobError
from hotfire.web.viewer.reading import open_run

_FRAMES_REACH_S = 3
_REORDERING_S = 1  # a frame may be stored this long after one that is shown later
_PART_BYTES = 1024 * 1024


def of_run(folders: Folders, run_id: str) -> Footage:
    run, video = open_run(folders, run_id), video_folder(folders.data)
    try:
        zone = video_zone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        name = os.environ.get("WEBVIEWER_VIDEO_TZ")
        raise JobError(500, f"WEBVIEWER_VIDEO_TZ is {name!r}, not a zone such as Europe/Oslo") from None
    try:
        return Search(video, zone, run.manifest.started_utc_ns / 1e9, *run.extent_s).footage()
    except OSError as error:
        raise JobError(500, f"the video folder cannot be read: {error.strerror}") from None


def frames(folders: Folders, recording: str, stream: str, around_s: float) -> list[float]:
    import av  # here, so that a run with no footage does not wait for it

    path = clip_path(folders, recording, stream)
    times_s = []
    try:
        with av.open(path, format="mp4") as container:
            video = container.streams.video[0]
            container.seek(round(max(0, around_s - _FRAMES_REACH_S) * av.time_base))
            for packet in container.demux(video):
                if packet.pts is not None and packet.time_base:
                    times_s.append(float(packet.pts * packet.time_base))
                    if times_s[-1] > around_s + _FRAMES_REACH_S + _REORDERING_S:
                        break
    except (av.FFmpegError, IndexError):
        raise JobError(409, f"the frames of {recording}/{stream}.mp4 cannot be read") from None
    return sorted(time_s for time_s in times_s if time_s >= 0 and abs(time_s - around_s) <= _FRAMES_REACH_S)


def whole(folders: Folders, send: Callable[[bytes], None], recording: str, stream: str) -> None:
    with clip_path(folders, recording, stream).open("rb") as file:
        send(b"")  # an empty file's download begins too
        while part := file.read(_PART_BYTES):
            send(part)
