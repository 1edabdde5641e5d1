"""A clip's file, and a part of it. These wait for the disk."""

import re
from functools import lru_cache
from typing import NamedTuple

from hotfire.runs.location import AnyPath, ArchiveError, ArchivePath, data_folder
from hotfire.video.folder import FootageError, recorded_file, video_folder
from hotfire.web.viewer.jobs import Folders, JobError

# A paused video stops reading, and holds its connection until the answer ends. This much fits in the
# browser's own buffer, so the connection is free again at once.
MAX_PART_BYTES = 256 * 1024
_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")


class Part(NamedTuple):
    size: int  # of the whole file
    etag: str
    start: int
    content: bytes  # empty if the file has no such range


def clip_path(folders: Folders, recording: str, stream: str) -> AnyPath:
    try:
        if isinstance(folders.data, ArchivePath):
            return _archived_clip(str(folders.data), recording, stream)
        return recorded_file(video_folder(folders.data), recording, f"{stream}.mp4")
    except (OSError, FootageError):
        raise JobError(404, "there is no such clip in the video folder") from None


@lru_cache(maxsize=8)
def _archived_clip(url: str, recording: str, stream: str) -> AnyPath:
    """Finding one takes the catalog, which is too much for each of its parts."""
    return recorded_file(data_folder(url) / "recordings", recording, f"{stream}.mp4")


def read_part(folders: Folders, recording: str, stream: str, wanted: str) -> Part:
    """The beginning of what a Range header asks for."""
    try:
        path = clip_path(folders, recording, stream)
        with path.open("rb") as file:
            stat = path.stat()
            span = _span(wanted, stat.st_size)[:MAX_PART_BYTES]
            file.seek(span.start)
            return Part(
                stat.st_size, f'"{stat.st_mtime_ns:x}-{stat.st_size:x}"', span.start, file.read(len(span))
            )
    except ArchiveError as error:
        raise JobError(502, str(error)) from None
    except OSError as error:
        _archived_clip.cache_clear()  # it may have been replaced
        raise JobError(500, f"the clip cannot be read: {error.strerror}") from None


def _span(wanted: str, size: int) -> range:
    if not (asked := _RANGE.fullmatch(wanted)):
        return range(0)
    first, last, from_end = asked.groups()
    if from_end:
        return range(max(0, size - int(from_end)), size)
    return range(size)[int(first) : int(last) + 1 if last else None]
