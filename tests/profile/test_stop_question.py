"""What Ctrl-C asks must be what the core then does."""

from types import SimpleNamespace

import pytest

from hotfire.services.terminal import stop_question


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ("Press", "stopping aborts it"),  # it has a script
        ("Purge", "will not go on to Vent"),
        ("Armed", "These ball valves"),
    ],
)
def test_in_a_safing_state(bench, state, words):
    profile = bench.give(state, "is_safing = true").load().profile
    assert words in stop_question(profile, SimpleNamespace(state=state)).splitlines()[0]
