"""The newest recordings in the video folder."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hotfire.video.folder import named_times_s, video_zone

MAX_LISTED = 100


@dataclass(slots=True)
class Recording:
    name: str
    utc_ms: int  # the time in its name
    cameras: list[str]
    size_bytes: int


def newest_recordings(video: Path) -> list[Recording]:
    found = []
    for folder in sorted(video.glob("[0-9]*_*_*/"), reverse=True)[:MAX_LISTED]:
        with suppress(FileNotFoundError, ValueError):  # it is being moved, or is not a recording
            clips = sorted(folder.glob("[!.]*.mp4"))
            found.append(
                Recording(
                    folder.name,
                    round(named_times_s(folder.name, video_zone())[0] * 1000),
                    [c.stem for c in clips],
                    sum(c.stat().st_size for c in clips),
                )
            )
    return found
