"""From frames to recordings, in virtual time."""

import io
import os
import random
import shutil
from contextlib import closing
from fractions import Fraction
from types import SimpleNamespace

import av
import pytest

from hotfire.journal.commands import Report, Request
from hotfire.journal.records import Entered, Requested
from hotfire.profile.cameras import Camera, Cameras
from hotfire.profile.model import Hold, State
from hotfire.services.camera_link import RECORD, SAVE, STOP
from hotfire.services.cameras.feed import CameraFeed
from hotfire.services.cameras.keeper import Keeper
from hotfire.video.buffer import US, Format, Frame, Head, SegmentWriter, segments
from hotfire.video.placing import Arrival, place
from hotfire.video.shelf import Shelf
from hotfire.video.source import CameraError, Coded, head_of
from tests.cameras.clips import shown
from tests.rtsp import picture

ZERO_S = 1_794_089_000  # 2026-11-07 14:03:20 in California
RATE = 10
SETTINGS = Cameras(cameras=(Camera("pad", ""),), buffer_ms=20_000, before_ms=6000, after_ms=4000)
STATES = {
    "Fire": State(id=1, name="Fire", hold=Hold(kind="burn", duration_ms=5000, max_ms=6000, then="Idle")),
    "Abort": State(id=2, name="Abort", is_abort=True),
}
CODECS = {
    "h264": ("libx264", "mpegts", {"bf": "0"}),
    "h264 with B-frames": ("libx264", "mp4", {"bf": "2", "b_strategy": "0"}),
    "hevc": ("libx265", "mpegts", {"x265-params": "log-level=none:pools=none:open-gop=0"}),
    "vp9": ("libvpx-vp9", "webm", {"deadline": "realtime"}),
    "mjpeg": ("mjpeg", "matroska", {}),
}


def us(seconds):
    return round((ZERO_S + seconds) * US)


class Rig:
    def __init__(self, video, run="run-1"):
        self.video, self.told = video, []
        self.shelf = Shelf(video / ".buffer" / run)
        self.keeper = Keeper(SETTINGS, STATES, self.shelf, video, self.told.append)

    def film(self, start_s, end_s, codec="h264", width=64):
        """One connection. Each picture holds its own time, in tenths of a second."""
        name, container, options = CODECS[codec]
        with av.open(file := io.BytesIO(), "w", container) as output:
            stream = output.add_stream(name, RATE, {"sc_threshold": "0", **options})
            stream.width, stream.height, stream.gop_size = width, 64, RATE
            stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            for index in range((end_s - start_s) * RATE):
                frame = picture(start_s * RATE + index, width, 64)
                frame.pts, frame.time_base = index, Fraction(1, RATE)
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
        with av.open(io.BytesIO(file.getvalue())) as source:
            stream, latest_s = source.streams.video[0], 0
            with closing(SegmentWriter(self.shelf.folder / "pad", head_of(stream))) as writer:
                for packet in (packet for packet in source.demux() if packet.size):
                    time_s = float((packet.pts - stream.start_time) * stream.time_base)
                    latest_s = max(latest_s, time_s)
                    seen_us = us(start_s + latest_s)
                    writer.write(Frame(round((77 + time_s) * US), seen_us, packet.is_keyframe, bytes(packet)))

    def press(self, button, at_s):
        self.keeper.hear(Requested(0, Request("1", "control", 0, button)), us(at_s), 1)

    def enter(self, state, at_s):
        self.keeper.hear(Entered(0, state, 0, "", ""), us(at_s), 1)

    def work(self, at_s):
        self.keeper.tidy(us(at_s))
        self.keeper.step(us(at_s))
        self.keeper.write_due(us(at_s), lambda: None)

    def recordings(self):
        """The tenths in each clip, once each is known to be at its true time."""
        found = {}
        for clip in sorted(self.video.glob("[!.]*/pad.mp4")):
            frames = shown(clip)
            assert [time_s - ZERO_S for time_s, _ in frames] == pytest.approx(
                [tenths / 10 for _, tenths in frames], abs=0.002
            )
            found[clip.parent.name.removeprefix("2026-11-07_")] = [tenths for _, tenths in frames]
        return found


@pytest.fixture
def disk(monkeypatch):
    usage = SimpleNamespace(free=100e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    monkeypatch.delenv("WEBVIEWER_VIDEO_TZ", raising=False)
    return usage


@pytest.fixture
def rig(tmp_path, disk):
    return Rig(tmp_path)


def tenths(start_s, end_s):
    return list(range(start_s * RATE, end_s * RATE))


@pytest.mark.parametrize("codec", CODECS)
def test_a_save_holds_every_frame_at_its_time_across_an_outage(rig, codec):
    rig.film(0, 4, codec)
    rig.film(12, 15, codec)
    rig.press(SAVE, 15)
    rig.work(16)
    assert rig.recordings() == {"140335_save": tenths(0, 4) + tenths(12, 15)}
    content = next(rig.video.glob("*_save/pad.mp4")).read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


def test_a_change_of_size_or_codec_starts_another_recording(rig):
    rig.press(RECORD, 0)
    rig.film(0, 2)
    rig.film(3, 5, width=128)
    rig.film(6, 8, "mjpeg")
    rig.press(STOP, 8)
    rig.work(9)
    expected = {"140320_record": tenths(0, 2), "140323_record": tenths(3, 5), "140326_record": tenths(6, 8)}
    assert rig.recordings() == expected


def test_a_burn_and_its_abort_are_kept_while_the_rest_rolls_out(rig):
    rig.film(0, 60)
    rig.enter("Fire", 21)
    rig.enter("Abort", 23)
    rig.work(30)
    assert rig.recordings() == {}
    rig.work(61)
    assert rig.recordings() == {"140352_abort": tenths(14, 32)}  # 15 s to 31 s, in whole segments
    rig.work(61)
    assert segments(rig.shelf.folder / "pad")[0].start_us == us(40)


def test_a_long_record_is_written_in_parts_that_leave_nothing_out(rig):
    rig.press(RECORD, 0)
    rig.film(295, 305)
    rig.work(300)
    rig.work(302)
    assert list(rig.recordings()) == ["140815_record"]
    rig.keeper.finish()
    assert sorted(set().union(*rig.recordings().values())) == tenths(295, 305)


def test_the_next_server_finishes_a_record_that_was_torn_by_a_kill(rig):
    rig.press(RECORD, 0)
    rig.film(0, 3)
    rig.work(3)
    last = segments(rig.shelf.folder / "pad")[-1].path
    last.write_bytes(last.read_bytes()[:-5])
    successor = Rig(rig.video, "run-2")
    successor.keeper.recover(lambda: None)
    assert rig.recordings() == {}  # while its own server lives
    rig.shelf.close()
    successor.keeper.recover(lambda: None)
    assert rig.recordings() == {"140320_record": tenths(0, 3)[:-1]}
    assert not rig.shelf.folder.exists()


def test_record_ends_before_the_buffer_does_as_the_disk_fills(rig, disk):
    rig.press(RECORD, 0)
    rig.film(0, 2)
    rig.work(1)
    disk.free = 6.9e9
    rig.work(2)
    assert rig.told == [
        Report("video record", "Video recording was stopped: Record needs 7 GB free on the disk")
    ]
    assert rig.keeper.has_room
    disk.free = 2e9
    with pytest.raises(OSError, match="no room"):
        rig.work(3)
    assert not rig.keeper.has_room
    disk.free = 4e9
    rig.work(100)
    assert rig.recordings() == {"140320_record": tenths(0, 2)}


@pytest.mark.parametrize("drift", [0, 300e-6, -300e-6])
def test_times_hold_through_jitter_a_stall_drift_and_a_jump_of_the_cameras_clock(drift):
    chance, arrivals, seen_s = random.Random(1), [], 0
    for index in range(9000):
        true_s = index / 30
        stamp_s = true_s * (1 + drift) - (500 if true_s > 200 else 0)
        held_until_s = 2 if true_s < 2 else 108 if 100 < true_s < 108 else 0
        seen_s = max(seen_s, held_until_s, true_s + chance.expovariate(20))
        arrivals.append(Arrival(round(stamp_s * US), us(seen_s), index % 30 == 0, index == 0))
    places, timing = place(arrivals)
    for index, at in enumerate(places):
        piece = [piece for piece in timing.pieces if piece.file_s <= at.show_us / US][-1]
        time_s = piece.wall_ms / 1000 + at.show_us / US - piece.file_s
        assert time_s - ZERO_S == pytest.approx(index / 30, abs=1 / 30)


def errors_s(frames):
    """Each frame is when it was filmed, its stamp and when it arrived."""
    places, timing = place([Arrival(round(s * US), us(seen), True, False) for _, s, seen in frames])
    for (true_s, _, _), at in zip(frames, places, strict=True):
        piece = [piece for piece in timing.pieces if piece.file_s <= at.show_us / US][-1]
        yield abs(piece.wall_ms / 1000 + at.show_us / US - piece.file_s - ZERO_S - true_s)


@pytest.mark.parametrize("step_s", [-1.2, -0.3, 0.2, 1.2, -(2**32) / 90_000])
def test_a_small_step_of_the_cameras_clock_moves_no_frame(step_s):
    frames = [(n / 30, n / 30 + step_s * (n >= 300), n / 30) for n in range(600)]
    assert max(errors_s(frames)) < 0.002


def test_frames_that_a_crowded_link_delays_and_drops_keep_their_times():
    def delay_s(n):
        return max(0, min(2, (n - 100) / 60, (500 - n) / 60))

    kept = [n for n in range(600) if not (200 < n < 400 and n % 30 > 15)]
    assert max(errors_s([(n / 30, n / 30, n / 30 + delay_s(n)) for n in kept])) < 0.02


def test_the_last_moments_before_a_crash_are_kept_though_nothing_was_ordered(rig):
    rig.film(0, 16)
    rig.work(16)
    rig.shelf.close()
    Rig(rig.video, "run-2").keeper.recover(lambda: None)
    assert rig.recordings() == {"140336_crash": tenths(8, 16)}


def test_an_orderly_stop_that_ran_out_of_time_is_no_crash(rig):
    rig.film(0, 16)
    rig.enter("Abort", 2)
    rig.keeper.close_plan()
    rig.keeper.tidy(us(16))
    rig.shelf.close()
    Rig(rig.video, "run-2").keeper.recover(lambda: None)
    assert list(rig.recordings()) == ["140328_abort"]


def test_a_save_for_which_there_is_no_room_does_not_hold_up_an_abort(rig, disk):
    rig.film(0, 40)
    rig.press(SAVE, 20)
    rig.enter("Abort", 30)
    disk.free = 2.5e9 + sum(each.size for each in segments(rig.shelf.folder / "pad")) * 0.45
    with pytest.raises(OSError, match="no room"):
        rig.work(40)
    assert list(rig.recordings()) == ["140356_abort"]


@pytest.mark.parametrize(("gap_s", "warns"), [(10, False), (40, True)])
def test_key_frames_too_rare_for_a_clip_to_begin_at_are_warned_of(tmp_path, gap_s, warns):
    now = SimpleNamespace(s=0)

    def frames():
        for now.s in range(90):
            yield Coded(now.s * US, now.s % gap_s == 0, b"", 0)

    feed = CameraFeed(Camera("pad", ""), None, tmp_path, lambda: us(now.s))
    feed._take(Head(Format("h264", 64, 64, None, b""), b""), frames())
    assert ("key frames" in (feed.status(0).warning or "")) == warns


def test_a_camera_that_falls_ten_seconds_behind_is_called_afresh(tmp_path):
    now = SimpleNamespace(s=0)

    def frames():
        for now.s in range(90):
            yield Coded(now.s * US // 2, True, b"", 0)

    feed = CameraFeed(Camera("pad", ""), None, tmp_path, lambda: us(now.s))
    with pytest.raises(CameraError, match="over 10 s late"):
        feed._take(Head(Format("h264", 64, 64, None, b""), b""), frames())
    assert now.s == 21


def test_the_oldest_of_a_buffer_goes_when_it_is_over_its_size(rig):
    for start_s in (0, 2, 4):
        rig.film(start_s, start_s + 1)
    before = segments(rig.shelf.folder / "pad")
    for segment in before:
        os.truncate(segment.path, 900_000_000)  # sparse
    rig.shelf.roll("pad", rig.shelf.plan, oldest_us=0)
    assert [segment.path.exists() for segment in before] == [False, True, True]
