"""Where footage is kept, and the time zone of its folders' names."""

import os
from pathlib import Path
from zoneinfo import ZoneInfo


def video_folder(data: Path) -> Path:
    """It holds one folder for each recording."""
    return Path(os.environ.get("WEBVIEWER_VIDEO_DIR") or data / "recordings")


def video_zone() -> ZoneInfo:
    return ZoneInfo(os.environ.get("WEBVIEWER_VIDEO_TZ") or "America/Los_Angeles")


def buffer_folder(video: Path, run: str) -> Path:
    """Inside the video folder, so that a finished recording is moved and not copied."""
    return video / ".buffer" / run
