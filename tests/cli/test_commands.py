"""What holds across the commands."""

import inspect
import signal

import pytest

from hotfire.cli import deploy, serve
from hotfire.cli.reading import deliver
from tests.runs.cli import hotfire


def test_a_service_can_be_given_every_option_of_a_real_stand():
    served, deployed = (inspect.signature(each.command).parameters for each in (serve, deploy))
    assert [name for name, option in served.items() if deployed.get(name) != option] == ["sim"]


@pytest.mark.parametrize(
    "command", [("lut", "show"), ("flash",), ("replay",), ("report",), ("import",)], ids=" ".join
)
def test_an_error_spells_out_what_a_terminal_would_obey(command, tmp_path):
    options = () if command[0] == "lut" else ("--data", tmp_path)
    result = hotfire(*command, tmp_path / "a\rb.bin", *options)
    assert (result.exit_code, r"a\rb.bin" in result.stderr) == (1, True), result.stderr


@pytest.mark.parametrize(
    "usage", ["runs verify [RUN]", "archive reports [RUN]...", "calibration tare {SENSOR}..."]
)
def test_usage_marks_an_argument_once(usage):
    *command, argument = usage.split()
    assert f"[OPTIONS] {argument} " in hotfire(*command, "--help").stdout.replace("\n", " ")


def test_a_command_that_is_terminated_leaves_no_part_of_its_file(tmp_path):
    def chunks():
        yield b"half"
        signal.raise_signal(signal.SIGTERM)

    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(KeyboardInterrupt):
        deliver(tmp_path / "out.csv", chunks())
    assert (list(tmp_path.iterdir()), signal.getsignal(signal.SIGTERM)) == ([], before)
