"""The newest recordings in the video folder."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MAX_LISTED = 100


@dataclass(slots=True)
class Recording:
    name: str
    cameras: list[str]
    size_bytes: int


def newest_recordings(video: Path) -> list[Recording]:
    found = []
    for folder in sorted(video.glob("[0-9]*_*_*/"), reverse=True)[:MAX_LISTED]:
        with suppress(FileNotFoundError):  # somebody is moving it
            clips = sorted(folder.glob("[!.]*.mp4"))
            found.append(
                Recording(folder.name, [c.stem for c in clips], sum(c.stat().st_size for c in clips))
            )
    return found
