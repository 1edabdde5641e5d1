"""Which footage a run has, and when each part of it was filmed."""

import json
import os
import shutil
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from hotfire.video.finding import Search
from tests.footage import OUTAGE, RECORDING, evenly, film, timed

START = 1_794_089_002  # 14:03:22 in Los Angeles


@pytest.fixture(scope="module")
def reel(tmp_path_factory):
    return film(tmp_path_factory.mktemp("reel") / "30s.mp4", evenly(30))


@pytest.fixture
def put(tmp_path, reel):
    def put(recording, timing=None, stream="pad"):
        path = tmp_path / "video" / recording / f"{stream}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        if timing:
            content = timing if isinstance(timing, bytes) else json.dumps(timing).encode()
            path.with_suffix(".json").write_bytes(content)
        return shutil.copyfile(reel, path)

    return put


@pytest.fixture
def find(tmp_path):
    def find(start=START, length_s=70, zone="America/Los_Angeles", simulated_run=None):
        return Search(tmp_path / "video", ZoneInfo(zone), start, 0, length_s, simulated_run).footage()

    return find


def spans(footage):
    return [(round(p.start_s, 1), round(p.end_s, 1)) for clip in footage.clips for p in clip.pieces]


def test_pieces_allow_for_the_outage_and_the_clock(put, find):
    assert find().clips == []
    put(RECORDING, b"\xef\xbb\xbf" + json.dumps(OUTAGE | {"latencyMs": 9}).encode() + b"\r\n")
    (clip,) = find().clips
    assert spans(find()) == [(-2.9, 17.1), (49.1, 59.1)]
    assert (clip.approximate, clip.clock_offset_ms, clip.codec) == (None, 2500, "avc1")
    assert find(START + 20, 25).clips == []  # a run within the outage


def test_a_timing_file_outweighs_the_name_but_not_the_length_of_the_file(put, find):
    put("2026-11-08_090000_save", timed(START + 5, 45))
    put(RECORDING, timed(START - 3600, 30))
    assert spans(find()) == [(5, 35)]


def test_a_record_starts_at_its_name_and_any_other_ends_there(put, find):
    for recording in ("2026-11-07_140332_record", "2026-11-07_140332_hot-2", "2026-11-07_140321_save"):
        put(recording)
    assert spans(find()) == [(-20, 10), (10, 40)]
    assert {clip.approximate for clip in find().clips} == {
        "it has no timing file; the name was read as time in America/Los_Angeles"
    }
    assert spans(find(START - 8 * 3600, zone="UTC")) == spans(find())


@pytest.mark.parametrize("utc", ["08:30", "09:30"])
def test_a_name_in_the_hour_that_came_twice_fits_either_and_says_so(put, find, utc):
    put("2026-11-01_013010_record")
    footage = find(datetime.fromisoformat(f"2026-11-01T{utc}Z").timestamp())
    assert spans(footage) == [(10, 40)]
    assert "an hour out" in footage.clips[0].approximate


def test_a_save_across_the_change_of_clocks_keeps_its_length(put, find):
    put("2026-03-08_030010_save")
    assert spans(find(datetime.fromisoformat("2026-03-08T09:59:30Z").timestamp())) == [(10, 40)]


@pytest.mark.parametrize(
    ("timing", "words"),
    [
        (OUTAGE | {"version": 2}, "version is 2"),
        (OUTAGE | {"durationS": 20}, "under durationS"),
        (OUTAGE | {"pieces": []}, "start at 0"),
        (OUTAGE | {"pieces": OUTAGE["pieces"][1:]}, "start at 0"),
        (OUTAGE | {"pieces": OUTAGE["pieces"][:1] * 2}, "rise"),
        (OUTAGE | {"clockOffsetMs": "2.5 s"}, "clockOffsetMs"),
        (b'{"version": 1, "dur', "truncated"),
        (b"\xff\xfe{", "utf-8"),
        pytest.param(b" " * 2**21, "1 MiB", id="large"),
    ],
)
def test_a_bad_timing_file_leaves_the_clip_approximate(put, find, timing, words):
    put(RECORDING, timing)
    assert spans(find()) == [(-1, 29)]
    assert words in find().clips[0].approximate


def test_unfinished_and_damaged_files_are_skipped_with_their_reasons(put, find, tmp_path, reel):
    folder = put(RECORDING, OUTAGE).parent
    os.truncate(put(RECORDING, OUTAGE, "copying"), reel.stat().st_size - 1)
    os.truncate(film(folder / "unclosed.mp4", evenly(1), movflags="0"), 40)
    film(folder / "fragments.mp4", evenly(2), movflags="frag_keyframe")
    film(folder / "timed-fragments.mp4", evenly(2), timed(START, 2), movflags="frag_keyframe")
    (folder / "text.mp4").write_text("this is not a film")
    (folder / "._pad.mp4").write_text("a Mac leaves these")
    (folder / "link.mp4").symlink_to(reel)
    os.mkfifo(folder / "pipe.mp4")
    put(RECORDING, stream="\udcff")
    for name in ("2026-11-07_140400_record", "2026-11-07_190000_record", "2026-11-07_146100_record"):
        (tmp_path / "video" / name).mkdir()
        (tmp_path / "video" / name / ".recording.json").touch()
    footage = find()
    assert [clip.stream for clip in footage.clips] == ["pad", "timed-fragments"]
    reasons = {skipped.file.removeprefix(f"{RECORDING}/"): skipped.reason for skipped in footage.skipped}
    expected = {
        "copying.mp4": "cut short",
        "unclosed.mp4": "no complete header",
        "fragments.mp4": "no length",
        "text.mp4": "no complete header",
        "link.mp4": "out of the video folder",
        "pipe.mp4": "not a file",
        "?.mp4": "its name",
        "2026-11-07_140400_record/": "still being recorded",
    }
    assert reasons.keys() == expected.keys()
    assert {name: reasons[name] for name, words in expected.items() if words not in reasons[name]} == {}


def test_simulated_footage_shows_only_with_its_own_run_and_real_footage_is_marked_there(put, find):
    put(RECORDING, timed(START, 30) | {"simulatedRun": "a-sim"}, "drawn")
    put(RECORDING, timed(START, 30) | {"version": 1.0}, "timed")
    put(RECORDING, stream="untimed")

    def foreign(run):
        return {clip.stream: clip.foreign for clip in find(simulated_run=run).clips}

    assert foreign(None) == {"timed": False, "untimed": False}
    assert foreign("a-sim") == {"drawn": False, "timed": True, "untimed": True}
    assert foreign("b-sim") == {"timed": True, "untimed": True}
    assert find().clips[0].approximate is None
