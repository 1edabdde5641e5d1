"""Where footage is kept, and what its folders' names say."""

import os
import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hotfire.runs.location import AnyPath, ArchivePath

RECORDING = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{6}_[A-Za-z0-9-]{1,32}")
_FILE = re.compile(r"\w[\w .-]{0,99}")


class FootageError(ValueError):
    """Why a file or a setting is of no use, in words for the user."""


def video_folder(data: Path) -> Path:
    """It holds one folder for each recording."""
    return Path(os.environ.get("WEBVIEWER_VIDEO_DIR") or data / "recordings")


def video_zone() -> ZoneInfo:
    name = os.environ.get("WEBVIEWER_VIDEO_TZ") or "America/Los_Angeles"
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise FootageError(f"WEBVIEWER_VIDEO_TZ is {name!r}, not a zone such as Europe/Oslo") from None


def buffer_folder(video: Path, run: str) -> Path:
    """Inside the video folder, so that a finished recording is moved and not copied."""
    return video / ".buffer" / run


def named_times_s(recording: str, zone: ZoneInfo) -> list[float]:
    """The Unix times that a recording's name may mean: two, in the hour in which the clocks change."""
    moment = datetime.strptime(recording[:17], "%Y-%m-%d_%H%M%S").replace(tzinfo=zone)
    return sorted({moment.replace(fold=fold).timestamp() for fold in (0, 1)})


def recorded_file(video: AnyPath, recording: str, name: str) -> AnyPath:
    """The one way from names to a file, which is inside the video folder."""
    if not (RECORDING.fullmatch(recording) and _FILE.fullmatch(name)):
        raise FootageError("its name is not up to 100 letters, digits, spaces, dots and hyphens")
    if isinstance(video, ArchivePath):
        (video / recording / name).stat()  # to raise as a disk would
        return video / recording / name
    path = Path(os.path.realpath(video / recording / name, strict=True))
    if not path.is_relative_to(video.resolve()):
        raise FootageError("it is a link that leads out of the video folder")
    if not path.is_file():
        raise FootageError("it is not a file")
    return path
