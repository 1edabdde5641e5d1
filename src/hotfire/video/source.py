"""Reading a camera. FFmpeg's messages quote the address with its password, so none of them is passed on."""

import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple, cast
from urllib.parse import quote

import av

from hotfire.profile.cameras import SECRET
from hotfire.video.buffer import MAX_FRAME_BYTES, US, Format, Head

SILENCE_S = 5
_OPEN_S = 10
_NO_STAMPS = cast(int, av.format.Flags.no_timestamps.value)
_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # which loses no packets
    "allowed_media_types": "video",
    "fpsprobesize": "0",  # nothing needs the frame rate, and measuring it holds back the first picture
}
_UP_TO_A_PATH = re.compile(r"[^/]*//[^/?]*/[^?]*")
_PLAIN_IN_A_PATH = "/:@!$&'()*+,;="  # RFC 3986; few cameras undo an escape there
_SILENT = "it does not answer, or has stopped sending"
_CAUSES = {
    av.error.ExitError: _SILENT,
    av.error.HTTPUnauthorizedError: "it refused the user name or password",
    av.error.HTTPNotFoundError: "it has no stream at that path",
    av.error.InvalidDataError: "what it sends is not video",
}


class CameraError(Exception):
    """Why there is no picture, in words that are safe to show."""


class Coded(NamedTuple):
    stamp_us: int | None  # None if the camera gives none
    is_key: bool
    data: bytes
    held_us: int = 0  # since it began to arrive


Connection = tuple[Head, Iterator[Coded]]


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """It ends only with a `CameraError`, or when the caller has had enough."""
    address = SECRET.sub(_escaped_secret, url)
    try:
        with av.open(address, "r", timeout=(_OPEN_S, SILENCE_S), container_options=_OPTIONS) as container:
            if not container.streams.video:
                raise CameraError("it sends no video")
            stream = container.streams.video[0]
            yield head_of(stream), _with_stamps(_read(container, stream))
    except av.FFmpegError as error:
        raise CameraError(_CAUSES.get(type(error)) or str(error.strerror).lower()) from None


def head_of(stream: av.VideoStream) -> Head:
    codec = stream.codec_context
    if codec is None or not codec.width:
        raise CameraError("it sends no picture that can be read")
    name = codec.codec.canonical_name
    template = io.BytesIO()
    with av.open(io.BytesIO(), "w", "mp4") as trial:
        try:
            trial.add_mux_stream(name)
        except ValueError:
            raise CameraError(f"its codec, {name}, cannot be stored in MP4; set it to H.264") from None
    with av.open(template, "w", "nut") as output:
        filler = av.Packet(bytes(1))  # FFmpeg opens no file without a frame
        filler.stream, filler.pts, filler.dts = output.add_stream_from_template(stream, opaque=True), 0, 0
        output.mux(filler)
    format_ = Format(name, codec.width, codec.height, codec.pix_fmt, codec.extradata or b"")
    return Head(format_, template.getvalue())


def _escaped_secret(found: re.Match[str]) -> str:
    variable, is_in_path = found[1], _UP_TO_A_PATH.fullmatch(found.string, 0, found.start())
    if variable not in os.environ:
        raise CameraError(f"the environment variable {variable} is not set")
    return quote(os.environ[variable], safe=_PLAIN_IN_A_PATH if is_in_path else "")


def _read(container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[Coded]:
    # For Motion JPEG over HTTP and the like, FFmpeg makes stamps up.
    has_stamps = not container.format.flags & _NO_STAMPS
    # In these, FFmpeg gives out a frame only when the next one begins.
    is_held = container.format.name in ("rtsp", "rtp", "mpegts") and stream.codec_context.name in (
        "h264",
        "hevc",
    )
    began_s = heard_s = time.monotonic()
    for packet in container.demux():
        if packet.stream_index == stream.index and 0 < packet.size <= MAX_FRAME_BYTES:
            stamp_us = None if packet.pts is None else round(packet.pts * packet.time_base * US)
            if container.duration and stamp_us is not None:  # a file, which would come all at once
                due_s = began_s + (stamp_us - (container.start_time or 0)) / US
                time.sleep(min(max(0, due_s - time.monotonic()), SILENCE_S))
            held_us = round((time.monotonic() - heard_s) * US) if is_held else 0
            yield Coded(stamp_us if has_stamps else None, packet.is_keyframe, bytes(packet), held_us)
            heard_s = time.monotonic()
        elif time.monotonic() - heard_s > SILENCE_S:
            raise CameraError(_SILENT)
    raise CameraError(_SILENT if time.monotonic() - heard_s >= SILENCE_S else "it closed the connection")


def _with_stamps(frames: Iterator[Coded]) -> Iterator[Coded]:
    """FFmpeg drops the stamp of an RTSP stream's first frame. One that is missing follows from the others."""
    first, second, third = islice(frames, 3)
    if second.stamp_us is None or third.stamp_us is None:
        yield from chain((first, second, third), frames)
        return
    step_us = abs(third.stamp_us - second.stamp_us)
    stamp_us = second.stamp_us - 2 * step_us
    for frame in chain((first, second, third), frames):
        stamp_us = stamp_us + step_us if frame.stamp_us is None else frame.stamp_us
        yield frame._replace(stamp_us=stamp_us)
