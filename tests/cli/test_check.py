import json

import pytest
import typer
from typer.testing import CliRunner

from hotfire.cli.check import load_or_fail
from hotfire.cli.main import build_app
from tests.profile.bench import POSITIONS, TRANSITIONS, Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def check(bench, *options):
    return CliRunner().invoke(
        build_app(["check"]), ["check", str(bench.write()), *options], catch_exceptions=False
    )


def test_a_sound_profile_passes_and_shows_each_redlines_delay(bench):
    result = check(bench.add("for_ms = 40"))
    assert result.exit_code == 0
    assert "Tank above 650 psi    170 ms  (120 + 40 + 10)" in result.stdout
    assert result.stdout.endswith("No findings.\n")
    (redline,) = json.loads(check(bench, "--json").stdout)["redlines"]
    assert (redline["sensor"], redline["worst_delay_ms"], redline["batching_ms"]) == ("Tank", 170, 120)


@pytest.mark.parametrize(
    ("old", "new", "level", "exit_code"),
    [
        ("designated_survivor = true", "", "warning", 0),
        ("is_abort = true", "", "lock", 1),
        ('state = "Fire"', "", "lock", 1),
        ('sensor = "Tank"', 'sensor = "Bottle"', "error", 1),
        ("6006", "70000", "error", 1),
    ],
)
def test_s5_errors_and_locks_fail_and_warnings_do_not(bench, old, new, level, exit_code):
    text, as_json = check(bench.swap(old, new)), check(bench, "--json")
    assert text.exit_code == as_json.exit_code == exit_code
    report = json.loads(as_json.stdout)
    first = report["findings"][0]
    assert (report["ok"], first["level"]) == (exit_code == 0, level)
    assert ("Fire" in report["locked_states"]) == (level == "lock")
    assert f"config.toml:{first['line']}: {level}: {first['message']}\n    fix: {first['fix']}" in text.stdout


def test_the_gravest_findings_are_printed_last(bench):
    bench.swap("designated_survivor = true", "").swap('state = "Fire"', "").swap("6006", "0")
    output = check(bench).stdout
    assert output.index(": warning:") < output.index(": lock:") < output.index(": error:")
    assert output.endswith("1 error, 1 lock, 1 warning.\n")


def test_a_profiles_text_cannot_drive_the_terminal(bench):
    output = check(bench.add("[red]\x9b2J\x1b[0m" + "," * 8, POSITIONS)).stdout
    assert '"[red]\\x9b2J\\u001b[0m"' in output


def test_s1_other_commands_stop_at_an_error_but_not_at_a_lock(bench, capsys):
    _, profile = load_or_fail(bench.swap('state = "Fire"', "").write())
    assert profile.states["Fire"].lock
    assert "no burn timer" in capsys.readouterr().err
    with pytest.raises(typer.Exit) as stop:
        load_or_fail(bench.swap("Armed,1,0,", "Armed,1,", TRANSITIONS).write())
    assert stop.value.exit_code == 1
    assert 'state_transitions.csv:3: error: The row "Armed" is short' in capsys.readouterr().err
