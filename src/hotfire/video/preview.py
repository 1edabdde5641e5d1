"""The live view: JPEG pictures, which any browser shows, whatever the camera's codec."""

import threading
import time
from fractions import Fraction
from typing import cast

import av
from av.video.reformatter import VideoReformatter

from hotfire.video.buffer import US, Format, Frame

_MAX_KEPT_BYTES = 32 * 1024 * 1024
_MAX_KEPT_FRAMES = 2000
_DECODE_S = 0.2  # for one picture; a machine that needs longer shows what it has
_QUANTISER = 5


class Preview:
    """One thread adds frames, and another asks for pictures. Nothing is decoded until it does.

    Only the frames since the last key frame are kept, so a decoder that is too slow skips and never lags.
    """

    def __init__(self, format_: Format) -> None:
        self._lock = threading.Lock()
        self._waiting: list[tuple[Frame, int]] = []
        self._waiting_bytes = 0
        self._needs_key = True
        self._decoder = cast(av.VideoCodecContext, av.CodecContext.create(format_.codec, "r"))
        self._decoder.extradata = format_.extradata or None
        self._decoder.thread_count = 1
        self._scaler = VideoReformatter()

    def add(self, frame: Frame, filmed_us: int) -> None:
        with self._lock:
            is_full = self._waiting_bytes > _MAX_KEPT_BYTES or len(self._waiting) > _MAX_KEPT_FRAMES
            if frame.is_key or is_full:
                self._waiting, self._waiting_bytes, self._needs_key = [], 0, not frame.is_key
            if not self._needs_key:
                self._waiting.append((frame, filmed_us))
                self._waiting_bytes += len(frame.data)

    def picture(self, max_width: int) -> tuple[int, bytes] | None:
        """When the newest was filmed, and its JPEG. None if there is no new one."""
        newest, until_s = None, time.monotonic() + _DECODE_S
        while (newest is None or time.monotonic() < until_s) and (oldest := self._take()):
            frame, filmed_us = oldest
            packet = av.Packet(frame.data)
            packet.pts = filmed_us
            try:
                newest = [newest, *self._decoder.decode(packet)][-1]
            except av.FFmpegError:
                continue  # damaged on its way; the next key frame mends the picture
        if newest is None or newest.pts is None:
            return None
        return newest.pts, self._jpeg(newest, max_width)

    def _take(self) -> tuple[Frame, int] | None:
        with self._lock:
            if not self._waiting:
                return None
            self._waiting_bytes -= len(self._waiting[0][0].data)
            return self._waiting.pop(0)

    def _jpeg(self, image: av.VideoFrame, max_width: int) -> bytes:
        scale = min(1, max_width / max(image.width, image.height))
        encoder = av.CodecContext.create("mjpeg", "w")
        encoder.width, encoder.height = (
            max(2, round(image.width * scale)),
            max(2, round(image.height * scale)),
        )
        encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuvj420p", Fraction(1, US), 1
        encoder.qmin = encoder.qmax = _QUANTISER
        small = self._scaler.reformat(image, encoder.width, encoder.height, "yuvj420p", threads=1)
        return b"".join(map(bytes, encoder.encode(small)))
