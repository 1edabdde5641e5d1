"""Video in the viewer: the bytes that one frame costs, and finding footage among many recordings.

python -m benchmarks.video
"""

import json
import os
import tempfile
import time
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import psutil
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import report
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from tests.browser.chromium import launch
from tests.diablo.recordings import START_US, hot_fire
from tests.footage import RECORDING, evenly, film, timed
from tests.rtsp import NUMBER_IN
from tests.web.clients import operator
from tests.web.viewing import Viewer

LENGTH_S, FRAME_BYTES = 400, 16_700  # 4 Mbit/s, as a 1080p camera sends
END_S = 9  # of the clip, in the run
RECORDINGS = 5000


def large_clip(path, scratch):
    """Frames that show their numbers, brought up to size with H.264's filler."""
    path.parent.mkdir(parents=True)
    with (
        av.open(film(scratch, evenly(LENGTH_S))) as source,
        av.open(path, "w", options={"movflags": "faststart"}) as output,
    ):
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                filler = b"\x0c" + b"\xff" * (FRAME_BYTES - packet.size) + b"\x80"
                large = av.Packet(bytes(packet) + len(filler).to_bytes(4) + filler)
                large.stream, large.time_base, large.is_keyframe = (
                    stream,
                    Fraction(packet.time_base),
                    packet.is_keyframe,
                )
                large.pts, large.dts, large.duration = packet.pts, packet.dts, packet.duration
                output.mux(large)
    path.with_suffix(".json").write_text(json.dumps(timed(START_US / 1e6 + END_S - LENGTH_S, LENGTH_S)))
    return path


def last_frame(viewer, run, clip):
    """What the server reads is counted, which takes in the page's scripts and all that the browser drops."""
    server = psutil.Process(viewer.process.pid)
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.goto(viewer.link)
        before = server.io_counters().read_chars
        page.goto(f"{viewer.url}/runs/{run}?at={END_S - 0.01}")
        expect(page.locator("[data-showing=picture]")).to_be_visible(timeout=60_000)
        assert page.locator("video").evaluate(NUMBER_IN) == LENGTH_S * 30 - 1
        page.wait_for_timeout(3000)  # for whatever it fetches ahead
        fetched_mb = (server.io_counters().read_chars - before) / 1e6
    verdict = "met" if fetched_mb < 5 else "MISSED"
    print(f"The last frame of a {clip.stat().st_size / 1e6:.0f} MB clip: {fetched_mb:.2f} MB  < 5: {verdict}")


def finding_ms(client, run):
    def once():
        start_s = time.perf_counter()
        client.get(f"/api/runs/{run}/video").raise_for_status()
        return (time.perf_counter() - start_s) * 1000

    return [once() for _ in range(10)]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = folder / "data" / "recordings"
        run = import_source(read_source(hot_fire().save(folder / "elodin")), folder / "data").name
        clip = large_clip(video / RECORDING / "pad.mp4", folder / "small.mp4")
        with Viewer(folder / "data", WEBVIEWER_VIDEO_TZ="UTC") as viewer, operator(viewer) as client:
            last_frame(viewer, run, clip)
            report("A run's footage, of 1 recording", finding_ms(client, run))
            for number in range(-RECORDINGS // 2, RECORDINGS // 2):  # four cameras, day and night
                start_s = START_US // 10**6 + 300 * number
                recording = video / f"{datetime.fromtimestamp(start_s, UTC):%Y-%m-%d_%H%M%S}_record"
                recording.mkdir()
                for camera in "abcd":
                    os.link(clip, recording / f"{camera}.mp4")
                    (recording / f"{camera}.json").write_text(json.dumps(timed(start_s, 300)))
            report(f"A run's footage, of {RECORDINGS} recordings", finding_ms(client, run))


if __name__ == "__main__":
    main()
