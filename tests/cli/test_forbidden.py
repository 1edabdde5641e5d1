"""A folder that the account may not enter, such as another account's home."""

import os
import subprocess

import pytest

from tests.serving import HOTFIRE
from tests.stands.small import SMALL

AS_ANYONE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("serve STAND --sim --port 0 --data shut/data", "cannot use shut/data as the data folder"),
        ("serve shut/stand --sim --port 0 --data data", "Cannot read this file: Permission denied"),
        ("lut show shut/a.bin", "error: [Errno 13] Permission denied: 'shut/a.bin'"),
    ],
)
def test_it_is_named_with_no_traceback(tmp_path, command, words):
    (tmp_path / "shut").mkdir(mode=0)
    arguments = [SMALL if word == "STAND" else word for word in command.split()]
    done = subprocess.run([*AS_ANYONE, *HOTFIRE, *arguments], cwd=tmp_path, capture_output=True, text=True)
    (tmp_path / "shut").rmdir()
    assert (done.returncode, words in done.stdout + done.stderr) == (1, True), done.stderr
    assert "Traceback" not in done.stderr
