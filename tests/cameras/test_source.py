import contextlib
import threading
import time
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice

import av
import pytest

from hotfire.video.source import CameraError, connect
from tests.rtsp import picture


class MotionJpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in ("/video", "/a/k=1@b?token=a%2Fk%3D1%40b"):
            return self.send_error(404)
        codec = av.CodecContext.create("mjpeg", "w")
        codec.width, codec.height, codec.pix_fmt, codec.time_base = 64, 64, "yuvj420p", Fraction(1, 10)
        jpeg = bytes(codec.encode(picture(5, 64, 64))[0])
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
        self.end_headers()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n".encode()
        with contextlib.suppress(OSError):
            return self.wfile.write((head + jpeg + b"\r\n") * 50)


@pytest.fixture
def address():
    with HTTPServer(("127.0.0.1", 0), MotionJpeg) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


def test_the_stamps_that_ffmpeg_invents_for_motion_jpeg_are_not_used(address):
    with connect(f"http://{address}/video") as (head, frames):
        assert head.format.codec == "mjpeg"
        assert [frame.stamp_us for frame in islice(frames, 5)] == [None] * 5


def test_a_failure_names_its_cause_and_not_the_address(address):
    with pytest.raises(CameraError, match=r"^it has no stream at that path$"), connect(f"http://{address}/a"):
        pass


def write_file(path, codec):
    with av.open(path, "w") as output:
        stream = output.add_stream(codec, 10, width=64, height=64)
        for number in range(6):
            output.mux(stream.encode(picture(number, 64, 64)))
        output.mux(stream.encode())
    return f"file:{path}"


def test_a_file_is_read_no_faster_than_it_plays(tmp_path):
    url, start_s = write_file(tmp_path / "a.mp4", "libx264"), time.monotonic()
    with pytest.raises(CameraError, match="closed"), connect(url) as (_, frames):
        list(frames)
    assert time.monotonic() - start_s >= 0.5


def test_a_codec_that_cannot_be_stored_is_named(tmp_path):
    with (
        pytest.raises(CameraError, match="vp8, cannot be stored"),
        connect(write_file(tmp_path / "a.webm", "libvpx")),
    ):
        pass


def test_a_secret_is_escaped_as_its_place_in_the_address_needs(address, monkeypatch):
    monkeypatch.setenv("HOTFIRE_CAMERA_A", "a/k=1@b")
    with connect(f"http://{address}/${{HOTFIRE_CAMERA_A}}?token=${{HOTFIRE_CAMERA_A}}") as (head, _):
        assert head.format.codec == "mjpeg"


def test_a_frame_that_is_too_large_is_dropped(tmp_path, monkeypatch):
    def sizes():
        with connect(url) as (_, frames):
            return [len(frame.data) for frame in islice(frames, 3)]

    url = write_file(tmp_path / "a.mp4", "libx264")
    key, *others = sizes()
    monkeypatch.setattr("hotfire.video.source.MAX_FRAME_BYTES", key - 1)
    assert sizes()[:2] == others
