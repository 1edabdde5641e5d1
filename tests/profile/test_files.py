"""Files that are missing, elsewhere, huge or mangled: a finding, and never an exception."""

import os
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotfire.profile.load import load_profile
from hotfire.profile.toml_lines import key_lines
from tests.profile.bench import CONFIG, DELAYS, POSITIONS, SCRIPT, TRANSITIONS, Bench


def test_keys_are_found_in_every_layout_of_toml():
    text = '''# [fake]
note = """
[[states]]
"""
  [[states]]
  'a.b' . "c\\u0041" = 1979-05-27 07:32:00
[[states]]  # x = 1
list = [ # ]
  "],", [1.5,
  { k = '#' }],
]
[[states.more]]
[x.y]
z = true'''
    assert "cA" in tomllib.loads(text)["states"][0]["a.b"]
    lines = key_lines(text)
    assert lines["states", 0, "a.b", "cA"] == 6
    assert lines["states", 1] == 7
    assert lines["states", 1, "list", 1, 0] == 9
    assert lines["states", 1, "list", 1, 1, "k"] == 10
    assert lines["states", 1, "more", 0] == 12
    assert lines["x", "y", "z"] == 14


def test_bom_and_crlf_move_no_line(bench):
    line = bench.swap("650", "nan").expect("error", "finite").line
    bench.files[CONFIG] = "\ufeff" + bench.files[CONFIG].replace("\n", "\r\n")
    assert bench.expect("error", "finite").line == line


def test_the_files_include_scenarios_and_unused_scripts_and_the_digest_covers_them(bench):
    digest = bench.profile().digest
    loaded = (
        bench.add("# a", "scenarios/drill.toml").add("# b", "scripts/old.script").add("c", "photo.jpg").load()
    )
    assert set(loaded.files) == set(bench.files) - {"photo.jpg"}
    assert loaded.profile.digest != digest


@pytest.mark.parametrize("name", ["absent", CONFIG])
def test_a_path_that_is_no_profile(bench, name):
    (finding,) = load_profile(bench.write() / name).findings
    assert "not a folder with a config.toml" in finding.message


def test_only_the_delays_are_optional(bench):
    del bench.files[DELAYS]
    assert bench.profile().states["Fire"].delay_ms("Main") == 0
    bench.add('[state_machine]\nactuator_delay_csv = "mine.csv"\nactuator_csv = "theirs.csv"')
    assert [f.file for f in bench.load().findings if f.level == "error"] == ["mine.csv", "theirs.csv"]


def test_a_table_is_never_read_from_outside_the_folder(tmp_path):
    bench = Bench(tmp_path / "stand")
    (tmp_path / "other.csv").write_text(bench.files.pop(TRANSITIONS))
    bench.add('[state_machine]\ntransitions_csv = "../other.csv"').expect("error", "No such file")
    (bench.folder / "other.csv").symlink_to(tmp_path / "other.csv")
    bench.expect("error", "outside the profile")
    (tmp_path / "other.csv").replace(bench.folder / "other.csv")
    assert bench.load().findings == ()


@pytest.mark.parametrize(("name", "level"), [(DELAYS, "error"), (SCRIPT, "lock")])
def test_a_pipe_is_not_waited_for(bench, name, level):
    path = bench.write() / name
    del bench.files[name]
    path.unlink()
    os.mkfifo(path)
    bench.expect(level, "not a plain file")


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        (CONFIG, "#" * 300_000, "256 KiB"),
        (CONFIG, "a = " + "[" * 50_000, "nests deeper"),
        (CONFIG, "a" + ".a" * 50_000 + " = 1", "nests deeper"),
        (CONFIG, "for_ms = 0x" + "f" * 9000, "over 200 characters"),
        (CONFIG, 'a = "' + '\\"' * 100_000, "not valid TOML"),
        (CONFIG, "[[states]]\n" * 93, "101 states"),
        (CONFIG, "[[redlines]]\n" * 200, "201 redlines"),
        (CONFIG, "".join(f"k{n} = 1\n" for n in range(300)), "Checking stopped"),
        (POSITIONS, "a\n" * 600, "500 rows"),
        (POSITIONS, "a," * 600, "500 columns"),
        (POSITIONS, '"' + "a" * 200_000, "not a CSV table"),
    ],
    ids=lambda value: value[:20],
)
def test_input_past_a_limit_is_refused(bench, file, text, words):
    bench.add(text, file).expect("error", words)


SCRAPS = [
    "",
    "0",
    "1",
    "-1",
    "1e99",
    "true",
    "[]",
    "[1]",
    "{}",
    '""',
    '"Idle"',
    '"Fire"',
    '"Abort"',
    '"Press"',
]
EXTRAS = [
    "is_abort = true",
    "is_flow = true",
    "is_boot = true",
    "enabled = false",
    'hold_ms = 5\nthen = "Purge"',
]
edits = st.tuples(
    st.sampled_from([CONFIG] * 4 + [POSITIONS, DELAYS, TRANSITIONS, SCRIPT]),
    st.integers(0, 200),
    st.sampled_from(["value", "value", "insert", "drop"]),
    st.sampled_from(SCRAPS) | st.sampled_from(EXTRAS) | st.text(max_size=4),
)


@settings(max_examples=400)
@given(st.lists(edits, min_size=1, max_size=3))
def test_a_mangled_profile_is_refused_or_whole(tmp_path_factory, changes):
    bench = Bench(tmp_path_factory.getbasetemp() / "mangled")
    for file, index, how, scrap in changes:
        lines = bench.files[file].split("\n")
        index %= len(lines)
        head, mark, _ = lines[index].rpartition("=" if file == CONFIG else ",")
        lines[index] = {"value": head + mark + scrap, "insert": f"{lines[index]}\n{scrap}", "drop": ""}[how]
        bench.files[file] = "\n".join(lines)
    loaded = bench.load()
    levels = {finding.level for finding in loaded.findings}
    assert all(finding.fix and finding.line >= 1 for finding in loaded.findings)
    assert (loaded.profile is None) == ("error" in levels)
    if profile := loaded.profile:
        assert any(state.lock for state in profile.states.values()) == ("lock" in levels)
        for name, state in profile.states.items():
            assert {move.valve for move in state.moves} <= set(profile.valves)
            assert state.lock or not any(step.lock for step in profile.chain(name))
            assert state.lock or profile.abort_state or not profile.valves


def test_a_misnamed_delays_file_is_not_passed_over_in_silence(bench):
    bench.files[DELAYS + ".csv"] = bench.files.pop(DELAYS)
    assert bench.expect("warning", f"Rename it to {DELAYS}").file == DELAYS + ".csv"
