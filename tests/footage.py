"""Recordings in the gateway's layout, each frame of which shows its number."""

import json
from fractions import Fraction

import av

from tests.rtsp import picture

RECORDING = "2026-11-07_140321_record"
# 20 s of footage, an outage of 32 s and 10 s more, by a clock that is 2.5 s ahead.
OUTAGE = {
    "version": 1,
    "durationS": 30,
    "clockOffsetMs": 2500,
    "clockUncertaintyMs": 3,
    "pieces": [{"fileS": 0, "wallMs": 1794089001600}, {"fileS": 20, "wallMs": 1794089053600}],
}


def evenly(duration_s, rate=30):
    return [Fraction(number, rate) for number in range(duration_s * rate)]


def timed(start_unix_s, duration_s):
    return {"version": 1, "durationS": duration_s, "pieces": [{"fileS": 0, "wallMs": start_unix_s * 1000}]}


def film(path, times_s, timing=None, codec="libx264", movflags="faststart"):
    """H.264 has frames out of order, as many cameras send them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tick = Fraction(1, 90_000)
    with av.open(path, "w", options={"movflags": movflags}) as container:
        options = {"preset": "superfast", "x264-params": "keyint=60:scenecut=0"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate=30, options=options)
        stream.width, stream.height, stream.codec_context.time_base = 256, 144, tick
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, time_s in enumerate(times_s):
            frame = picture(number, stream.width, stream.height)
            frame.pts, frame.time_base = round(time_s / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    if timing:
        path.with_suffix(".json").write_text(json.dumps(timing))
    return path
