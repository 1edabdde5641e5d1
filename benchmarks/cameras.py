"""Reaction time while four 1080p cameras are recorded and watched, and how late the live picture is."""

import contextlib
import time

import av
import numpy as np
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import echo, report, stand
from benchmarks.reaction import load, profile_lines, trips
from hotfire.services.camera_link import RECORD, video_status
from tests.browser.chromium import launch
from tests.rtsp import NUMBER_IN, Camera, encoder, filmed_s
from tests.serving import wait_for

RATE = 30
LOOKS = 100


def reel():
    """One second of a panning 1080p picture, at about 4 Mbit/s."""
    codec = encoder(1920, 1080, RATE, crf="23", maxrate="4M", bufsize="1M")
    scene = np.random.default_rng(1).integers(0, 255, (135, 270), np.uint8).repeat(8, 0).repeat(8, 1)
    frames = (av.VideoFrame.from_ndarray(scene[:, 3 * n : 3 * n + 1920].copy(), "gray") for n in range(RATE))
    coded = [b"".join(map(bytes, codec.encode(frame))) for frame in frames]
    print(f"Each camera sends {sum(map(len, coded)) * 8 / 1e6:.1f} Mbit/s.")
    return coded


def lateness_ms(page):
    canvas = page.get_by_role("region", name="Camera clock").locator("canvas")
    for _ in range(LOOKS):
        time.sleep(0.07)
        shown_s = filmed_s(canvas.evaluate(NUMBER_IN))
        yield (time.time() - shown_s) * 1000


def main():
    with contextlib.ExitStack() as stack:
        coded = reel()
        cameras = {f"view-{n}": stack.enter_context(Camera(rate=RATE, reel=coded)) for n in range(4)}
        cameras["clock"] = stack.enter_context(Camera())
        tables = [f'[cameras.{name}]\nurl = "rtsp://{each.address}/"' for name, each in cameras.items()]
        server, boards = stack.enter_context(stand("\n".join([profile_lines(), *tables])))
        stack.enter_context(load(boards.server[1]))
        echo_once = stack.enter_context(echo())
        boards.start()
        wait_for(lambda: video_status(server.runtime).well)
        server.ask(RECORD)
        page = launch(stack.enter_context(sync_playwright())).new_page()
        page.goto(server.link)
        process = server.child("cameras")
        process.cpu_percent()
        time.sleep(3)
        print(f"Recording takes {process.cpu_percent():.0f} % of a core.")
        page.goto(f"{server.url}/cameras")
        signals = page.get_by_label("Signal", exact=True)
        expect(signals.last).to_have_text("live", timeout=30_000)
        process.cpu_percent()
        report("from filming to the live picture", list(lateness_ms(page)), max=2000)
        print(f"Recording and the live view take {process.cpu_percent():.0f} % of a core.")
        print(f"The tiles read: {', '.join(signals.all_inner_texts())}.")
        server.go("Armed")
        boards.stop()
        reactions_ms, echoes_ms = trips(server, boards, echo_once)
        wait_for(lambda: video_status(server.runtime).recording)
        report("over a limit to abort, with four cameras", reactions_ms, p50=0.3, p99=2)
        report("  baseline: bare UDP echo", echoes_ms)


if __name__ == "__main__":
    main()
