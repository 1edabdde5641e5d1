import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from hotfire import open_run
from hotfire.journal.records import Received, Woke
from hotfire.runs import contents, cutter
from hotfire.runs.sealing import Sealer, seal, verify
from hotfire.runs.store import hold_live, journal_path
from tests.runs import troubled
from tests.runs.bench import append, at, by_the_manual, fuel, record_run
from tests.runs.cli import hotfire
from tests.stands import streams


def files(run):
    return {path.relative_to(run): path.read_bytes() for path in run.rglob("*") if path.is_file()}


def flip(path, where):
    content = bytearray(path.read_bytes())
    content[round(where * (len(content) - 1))] ^= 0x10
    path.write_bytes(content)


def test_a_sealed_run_is_what_one_decoder_gives_and_needs_no_decoding(sealed, expected, monkeypatch):
    monkeypatch.delattr(cutter, "Decoder")
    troubled.assert_reads_as(open_run(sealed), expected)
    assert len(list(sealed.glob("samples/*"))) == 7
    assert np.isnan(expected["Fuel Tank"][3]).sum() > 200  # the failed reads, and then the reboot's


def test_a_live_run_reads_the_same_however_far_restarted_sealers_have_come(
    tmp_path, journal, sealed, expected
):
    run = open_run(record_run(tmp_path))
    for step, start in enumerate(range(0, len(journal), 450)):
        append(run.path, journal[start : start + 450])
        if step % 4 != 1:
            Sealer(run.path).step()
        troubled.assert_reads_as(run, troubled.decoded(sealed, journal[: start + 450]))
    events = run.events
    seal(run.path)
    assert files(run.path) == files(sealed)
    assert events == open_run(sealed).events
    assert "pad asked to enter Fire: done" in [event.text for event in events]


def test_a_board_that_was_silent_for_many_pieces_is_still_known_to_have_rebooted(tmp_path):
    run = record_run(tmp_path, [fuel(100, 1), *(Woke(at(10_000 * n)) for n in range(1, 60))])
    seal(run)
    append(run, [fuel(600_000, 2, uptime_ms=3000), fuel(601_000, 3, uptime_ms=4000)])
    assert open_run(run).read("Fuel Tank")["value"].to_pylist() == [pytest.approx(1), None, pytest.approx(3)]


def test_a_reader_goes_on_from_where_it_was_as_pieces_are_sealed(tmp_path, journal, expected, monkeypatch):
    run = open_run(record_run(tmp_path))
    sealer, made = Sealer(run.path), []
    monkeypatch.setattr(contents, "Cutter", lambda *arguments: made.append(1) or cutter.Cutter(*arguments))
    for start in range(0, len(journal), 700):
        append(run.path, journal[start : start + 700])
        sealer.step()
        assert run.extent_s[1] == run.duration_s
    troubled.assert_reads_as(run, expected)
    assert len(made) == 1


def test_derived_and_environmental_channels_agree_across_restarts(tmp_path, monkeypatch):
    extra = streams.board("air", "ENVIRONMENTAL", 25, ["Air"]) + streams.derived("Twice", "2 * tank")
    stand = streams.simulated(tmp_path / "profile", extra)
    stand.run_for(8000)
    monkeypatch.setattr(cutter, "PIECE_NS", 2 * 10**9)
    whole, parts = (record_run(tmp_path, stand=stand.profile) for _ in range(2))
    shifted = [
        type(r)(r.time_ns + 500 * 10**9, r.board, r.data) for r in stand.records if isinstance(r, Received)
    ]
    append(whole, shifted)
    for start in range(0, len(shifted), len(shifted) // 5):
        append(parts, shifted[start : start + len(shifted) // 5])
        Sealer(parts).step()
    expected = troubled.decoded(whole, shifted)
    assert {"Air", "Twice"} <= set(expected) <= set(open_run(parts).channels)
    assert open_run(parts).channels["Air"].component == "ENV25.temperature_c"
    troubled.assert_reads_as(open_run(parts), expected)


def test_an_unsealed_run_is_read_without_writing_to_it(copy, sealed, expected):
    shutil.rmtree(copy / "index")
    before = files(copy)
    troubled.assert_reads_as(open_run(copy), expected)
    scratch = open_run(copy).contents().pieces[0].path
    assert files(copy) == before
    contents._unsealed.cache_clear()
    assert not scratch.exists()


DAMAGE = {
    "rows": ("samples", lambda path: flip(path, 0.3)),
    "footer": ("samples", lambda path: flip(path, 0.995)),
    "torn": ("samples", lambda path: os.truncate(path, 1000)),
    "gone": ("samples", Path.unlink),
    "contents": ("index", lambda path: flip(path, 0.01)),
    "view": ("index", lambda path: flip(path, 0.9)),
    "empty index": ("index", lambda path: path.write_bytes(b"")),
    "no index": ("index", Path.unlink),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_piece_costs_nothing_is_reported_and_can_be_repaired(copy, sealed, expected, kind):
    folder, damage = DAMAGE[kind]
    path = sorted((copy / folder).iterdir())[2]
    damage(path)
    run, sound = open_run(copy), open_run(sealed)
    troubled.assert_reads_as(run, expected)
    names = [*run.channels, "Ox Tank raw"]
    np.testing.assert_equal(run.series(names, points=100), sound.series(names, points=100))
    assert run.events == sound.events
    result = hotfire("runs", "verify", copy)
    assert (result.exit_code, result.stdout.count("\n")) == (1, 2)
    assert f"{folder}/{path.name} is" in result.stdout
    assert hotfire("runs", "repair", copy).stdout == "Wrote 1 piece\n"
    assert files(copy) == files(sealed)
    assert hotfire("runs", "--data", copy.parents[1], "verify").stdout == f"{copy.name}  sound: 7 pieces\n"


def test_a_damaged_journal_costs_nothing_that_is_sealed(copy, expected):
    flip(journal_path(copy), 0.5)
    os.truncate(journal_path(copy), journal_path(copy).stat().st_size - 5000)
    troubled.assert_reads_as(open_run(copy), expected)
    assert re.search(r"damaged bytes.*lacks 1 of its records.*lost its last", str(verify(copy).problems))


@pytest.mark.parametrize("size", [None, 0, 50_000])
def test_a_sealed_run_needs_no_journal(copy, expected, size):
    journal_path(copy).unlink() if size is None else os.truncate(journal_path(copy), size)
    run = open_run(copy)
    troubled.assert_reads_as(run, expected)
    assert (run.status, run.duration_s) == ("finished", 721)
    assert run.damage == ["the journal is missing" if size is None else "the journal is cut short"]
    assert ["journal" in problem for problem in verify(copy).problems] == [True]
    assert not run.series(["Fuel Tank"])[0].lost
    sorted(copy.glob("index/*"))[2].unlink()
    assert run.series(["Fuel Tank"])[0].lost


def test_verify_covers_what_other_tools_read(copy, sealed):
    def problems():
        return [problem.partition(";")[0] for problem in verify(copy).problems]

    (copy / "channels.parquet").write_text("junk")
    (copy / "events.parquet").unlink()
    assert problems() == ["channels.parquet cannot be read", "events.parquet is missing"]
    shutil.copy(sealed / "channels.parquet", copy)
    pq.write_table(pq.read_table(sealed / "events.parquet").slice(1), copy / "events.parquet")
    assert problems() == ["events.parquet is not as the run has it"]
    shutil.rmtree(copy / "index")
    assert problems() == [f"{journal_path(copy).stat().st_size} bytes of the journal are in no piece"]
    assert hotfire("runs", "repair", copy).exit_code == 0
    assert files(copy) == files(sealed)


def test_a_piece_is_not_replaced_by_a_worse_one(copy):
    flip(journal_path(copy), 0.05)
    flip(first := min((copy / "samples").iterdir()), 0.3)
    before = first.read_bytes()
    result = hotfire("runs", "repair", copy)
    assert (result.exit_code, first.read_bytes()) == (1, before)
    assert "cannot be repaired" in result.stderr


@pytest.mark.parametrize(
    ("name", "old", "new"), [("run.json", b"Ox", b"Ax"), ("profile/config.toml", b"b", b"B")]
)
def test_verify_covers_the_manifest_and_the_profile(copy, name, old, new):
    (copy / name).write_bytes((copy / name).read_bytes().replace(old, new))
    assert verify(copy).problems == [f"{name} has changed since it was written"]


def test_a_live_run_verifies_but_is_not_repaired(tmp_path, journal):
    run = record_run(tmp_path, journal[:10])
    with journal_path(run).open("ab") as file:
        file.write(b"\xf1\x7e half")
    holder = hold_live(run)
    assert "sound: 0 pieces, and" in hotfire("runs", "verify", run).stdout
    assert "is being recorded" in hotfire("runs", "repair", run).stderr
    os.close(holder)
    assert verify(run).problems == ["the journal ends in 7 bytes that are no whole record"]


@pytest.mark.parametrize("library", ["pandas", "duckdb"])
def test_the_manuals_lines_read_a_run_without_hotfire(sealed, expected, library, monkeypatch):
    monkeypatch.chdir(sealed)
    found = by_the_manual(library)
    times_ns, _, _, values = expected["Fuel Tank"]
    np.testing.assert_equal(found["tank"]["value"].to_numpy(), values)
    assert found["tank"]["time"].dt.as_unit("ns").astype("int64").tolist() == times_ns.tolist()
    assert found["unit"] == "psi"
    assert found["events"]["text"].tolist() == [event.text for event in open_run(sealed).events]


def test_verifying_leaves_no_thread_that_could_abort_the_process_as_it_exits(sealed):
    program = """if True:
        import pathlib, psutil, sys
        from hotfire.runs.sealing import verify
        before = psutil.Process().num_threads()
        assert verify(pathlib.Path(sys.argv[1])).problems == []
        assert psutil.Process().num_threads() == before
    """
    subprocess.run([sys.executable, "-c", program, sealed], check=True)
