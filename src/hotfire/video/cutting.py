"""From the buffer to a recording, without re-encoding."""

import io
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import count, islice
from pathlib import Path

import av
import msgspec
from msgspec.structs import replace

from hotfire.disk import replace_file, sync_folder
from hotfire.video.buffer import US, Frame, Head, Segment, segments, sync_file
from hotfire.video.folder import video_zone
from hotfire.video.placing import Arrival, place
from hotfire.video.plan import Order
from hotfire.video.timing import Timing

_TICK = Fraction(1, 90_000)
# The index goes first, so that a browser fetches only what it shows.
_MP4 = {"movflags": "+faststart", "movie_timescale": "90000"}


@dataclass
class _Clip:
    head: Head
    arrivals: list[Arrival] = field(default_factory=list)
    spans: list[tuple[Segment, int, int]] = field(default_factory=list)  # which frames of each

    def frames(self, pause: Callable[[], None]) -> Iterator[Frame]:
        for segment, start, stop in self.spans:
            pause()
            yield from islice(segment.read()[1], start, stop)


def wanted_segments(buffer: Path, order: Order) -> dict[str, list[Segment]]:
    """By camera."""
    return {
        folder.name: [each for each in segments(folder) if each.overlaps(order.start_us, order.end_us)]
        for folder in sorted(buffer.glob("[!.]*/"))
    }


def cut(buffer: Path, order: Order, video: Path, pause: Callable[[], None]) -> tuple[list[str], list[str]]:
    """Returns the recordings' names, and the cameras of which FFmpeg refused something.

    A camera whose codec or size changed has a clip for each, and so there is more than one recording.
    Each appears whole or not at all.
    """
    drafts, refused = buffer / ".drafts", []
    shutil.rmtree(drafts, ignore_errors=True)
    timings: dict[Path, list[Timing]] = {}
    for camera, wanted in wanted_segments(buffer, order).items():
        for number, clip in enumerate(_clips(wanted, order, pause)):
            draft = drafts / str(number)
            try:
                timing = _write(clip, draft / f"{camera}.mp4", pause)
            except (av.FFmpegError, ValueError) as error:
                if isinstance(error, OSError):
                    raise
                (draft / f"{camera}.mp4").unlink(missing_ok=True)
                refused.append(camera)
            else:
                timings.setdefault(draft, []).append(timing)
    names = [_publish(draft, video, order.label, each) for draft, each in timings.items()]
    sync_folder(video)
    return names, refused


def _clips(wanted: list[Segment], order: Order, pause: Callable[[], None]) -> list[_Clip]:
    clips: list[_Clip] = []
    last_us = None
    for segment in wanted:
        pause()
        head, content = segment.read()
        frames = list(content)
        if head is None or not frames or frames[-1].seen_us < order.start_us:
            continue
        resumes = last_us is None or head.follows != last_us
        start = next((i for i, frame in enumerate(frames) if frame.is_key or not resumes), len(frames))
        if start == len(frames):
            continue
        if not clips or clips[-1].head.format != head.format:
            clips.append(_Clip(head))
        clips[-1].spans.append((segment, start, len(frames)))
        clips[-1].arrivals += [
            Arrival(frame.stamp_us, frame.seen_us, frame.is_key, resumes and index == 0)
            for index, frame in enumerate(frames[start:])
        ]
        last_us = segment.start_us
    return clips


def _write(clip: _Clip, path: Path, pause: Callable[[], None]) -> Timing:
    places, timing = place(clip.arrivals)
    timing = replace(timing, simulated_run=clip.head.simulated_run)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(io.BytesIO(clip.head.template), "r") as template, av.open(path, "w", options=_MP4) as output:
        stream = output.add_stream_from_template(template.streams.video[0], opaque=True)
        stream.time_base = _TICK
        if clip.head.format.pixels:
            stream.pix_fmt = clip.head.format.pixels
        if clip.head.format.codec == "hevc":
            stream.codec_context.codec_tag = "hvc1"  # the only kind that Safari plays
        for frame, at in zip(clip.frames(pause), places, strict=True):
            packet = av.Packet(frame.data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, US), frame.is_key
            packet.dts, packet.pts, packet.duration = at
            output.mux(packet)
    sync_file(path)
    replace_file(path.with_suffix(".json"), msgspec.json.encode(timing))
    return timing


def _publish(draft: Path, video: Path, label: str, timings: list[Timing]) -> str:
    """The name of a Record has the time of its start, and any other that of its end."""
    if label == "record":
        time_s = min(timing.pieces[0].wall_ms for timing in timings) / 1000
    else:
        time_s = max(t.pieces[-1].wall_ms / 1000 + t.duration_s - t.pieces[-1].file_s for t in timings)
    moment = datetime.fromtimestamp(time_s, video_zone())
    names = (f"{moment + timedelta(seconds=later):%Y-%m-%d_%H%M%S}_{label}" for later in count())
    return draft.rename(next(video / name for name in names if not (video / name).exists())).name
