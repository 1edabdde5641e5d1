"""A camera on loopback: H.264 over RTSP, with the time of each frame written in its picture as a bar code."""

import base64
import contextlib
import itertools
import re
import socket
import struct
import threading
import time
from fractions import Fraction

import av
import numpy as np

BITS = 32
# `number_in`, for a canvas or a video in a browser.
NUMBER_IN = f"""(source) => {{
  const canvas = new OffscreenCanvas({BITS} * 8, 1).getContext("2d");
  canvas.drawImage(source, 0, 0, {BITS} * 8, 1);
  const row = canvas.getImageData(0, 0, {BITS} * 8, 1).data;
  return [...Array({BITS}).keys()].reduce((sum, bit) => sum + (row[bit * 32 + 16] > 127) * 2 ** bit, 0);
}}"""
_SDP = "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n"
_PAYLOAD_BYTES = 1400


def picture(number, width, height):
    """White and black bars, from the lowest bit on the left."""
    bars = np.array([255 * (number >> bit & 1) for bit in range(BITS)], np.uint8)
    return av.VideoFrame.from_ndarray(np.tile(bars.repeat(width // BITS), (height, 1)), "gray")


def number_in(frame):
    row = frame.to_ndarray(format="gray")[frame.height // 2]
    return sum(1 << bit for bit in range(BITS) if row[(2 * bit + 1) * frame.width // (2 * BITS)] > 127)


def filmed_s(number):
    """The Unix time whose milliseconds end in these bits."""
    now_ms = round(time.time() * 1000)
    return (now_ms - (now_ms - number) % 2**BITS) / 1000


def encoder(width, height, rate, **options):
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.gop_size = width, height, "yuv420p", rate
    codec.time_base, codec.thread_count = Fraction(1, rate), 1
    codec.options = {"preset": "ultrafast", "tune": "zerolatency", **options}
    return codec


class Camera:
    """A context manager. Set `plugged` to False to cut it off, or `hung` to True to silence it.

    A `reel` of encoded frames is played in a loop in place of the bar code, which costs no encoding.
    """

    def __init__(self, login=None, size=(256, 64), rate=20, reel=None):
        self.size, self.plugged, self.hung = size, True, False
        self._login, self._rate, self._reel = login, rate, reel
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.1)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.visits = 0
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=self._accept)]

    def __enter__(self):
        self._threads[0].start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        for thread in self._threads:
            thread.join()
        self._listener.close()

    def _accept(self):
        while not self._closing.is_set():
            with contextlib.suppress(TimeoutError):
                self._threads.append(threading.Thread(target=self._serve, args=[self._listener.accept()[0]]))
                self._threads[-1].start()
                self.visits += 1

    def _serve(self, peer):
        peer.settimeout(10)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with peer, peer.makefile("rb") as lines, contextlib.suppress(OSError):
            while self.plugged and (request := b"".join(itertools.takewhile(bytes.strip, lines)).decode()):
                peer.sendall(self._answer(request).encode())
                if request.startswith("PLAY"):
                    return self._play(peer)
        return None

    def _answer(self, request):
        status, header, body = "200 OK", "Session: 1", ""
        if self._login and base64.b64encode(self._login.encode()).decode() not in request:
            status, header = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"'
        elif request.startswith("DESCRIBE"):
            header, body = f"Content-Type: application/sdp\r\nContent-Length: {len(_SDP)}", _SDP
        elif request.startswith("SETUP"):
            header += "\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
        return f"RTSP/1.0 {status}\r\n{re.search(r'CSeq: [0-9]+', request)[0]}\r\n{header}\r\n\r\n{body}"

    def _play(self, peer):
        codec = None if self._reel else encoder(*self.size, self._rate)
        numbers = itertools.count()
        for index in itertools.count():
            time.sleep((1 - time.time() * self._rate % 1) / self._rate)
            if self._closing.is_set() or not self.plugged:
                return
            if self.hung:
                continue
            now_ms = round(time.time() * 1000)
            if codec:
                data = b"".join(map(bytes, codec.encode(picture(now_ms, codec.width, codec.height))))
            else:
                data = self._reel[index % len(self._reel)]
            peer.sendall(b"".join(_interleaved(data, now_ms * 90 % 2**32, numbers)))


def _interleaved(data, stamp, numbers):
    """RTP packets (RFC 6184), each framed for the RTSP connection."""
    payloads = [part for unit in data.split(b"\0\0\1")[1:] for part in _fragments(unit.rstrip(b"\0"))]
    for count, payload in enumerate(payloads, 1):
        head = struct.pack(
            ">BBHII", 0x80, 96 | (count == len(payloads)) << 7, next(numbers) % 2**16, stamp, 1
        )
        yield struct.pack(">cBH", b"$", 0, len(head) + len(payload)) + head + payload


def _fragments(unit):
    if len(unit) <= _PAYLOAD_BYTES:
        yield unit
        return
    for start in range(1, len(unit), _PAYLOAD_BYTES):
        ends = (start == 1) << 7 | (start + _PAYLOAD_BYTES >= len(unit)) << 6
        yield bytes([unit[0] & 0xE0 | 28, ends | unit[0] & 0x1F]) + unit[start : start + _PAYLOAD_BYTES]
