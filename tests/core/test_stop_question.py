"""What Ctrl-C asks must be what the core then does."""

import pytest

from hotfire.journal.commands import Shutdown
from hotfire.services.terminal import stop_question


@pytest.mark.parametrize(
    ("path", "after_ms", "words", "then"),
    [
        (["Idle"], 0, "These ball valves", "Idle"),
        (["Armed"], 0, "stopping aborts it", "Engine Abort"),
        (["Armed", "Vent"], 0, "These ball valves", "Vent"),
        (["Armed", "Auto"], 0, "stopping aborts it", "Engine Abort"),  # it has a script
        (["Armed", "Fire", "Purge"], 0, "Fuel Main is open", "Engine Abort"),  # which closes after 100 ms
        (["Armed", "Fire", "Purge"], 150, "will not go on to Armed", "Purge"),
        (["Abort Vent"], 0, "These ball valves", "Engine Abort"),
    ],
)
def test_it_foretells_the_stop(build, path, after_ms, words, then):
    names = [f'name = "{state}"\n' for state in ("Auto", "Purge")]
    rig = build(edits=[(name, f"{name}is_safing = true\n") for name in names])
    for state in path[:-1]:
        rig.go(state)
        rig.run(300)
    rig.go(path[-1])
    rig.run(after_ms)
    assert words in stop_question(rig.profile, rig.status).splitlines()[0]
    rig.do(Shutdown("Ctrl-C"))
    rig.run(1500)
    assert rig.state == then
