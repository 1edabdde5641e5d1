"""The example stand, for tests that need no video."""

import re

from hotfire.sim.example import EXAMPLE
from tests.stands.small import write_copy


def write_example(folder, extra="", edits=()):
    """Without its simulated camera, which costs a server a fifth of its processor time."""
    config = write_copy(EXAMPLE, folder, extra, edits) / "config.toml"
    config.write_text(re.sub(r"(?m)^\[cameras.*\n(.+\n)*", "", config.read_text()))
    return folder
