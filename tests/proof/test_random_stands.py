"""Random commands, faults and crashes, thrown at the core. A seed reproduces any failure.

HOTFIRE_SEEDS sets how many seeds run; `make seeds` runs 10,000.
"""

import os
from collections import Counter
from random import Random

import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import commands
from hotfire.journal.records import MS, Received
from hotfire.profile.load import load_profile
from hotfire.runs.replay import compare
from hotfire.sim.example import EXAMPLE
from hotfire.sim.faults import Fault, available_faults
from hotfire.sim.virtual import VirtualStand
from tests.proof.checker import Checker
from tests.proof.profiles import write_random_profile
from tests.sim.stands import with_firmware
from tests.stands.small import code

SEEDS = int(os.environ.get("HOTFIRE_SEEDS", "150"))
GROUP = 150  # only every tenth stand can pulse, and now and then 50 seeds pass without one that does
ACTS = 60


class SpikyStand(VirtualStand):
    """Now and then, a pressure board's first sample is far over every limit."""

    spikes = 0

    def feed(self, record):
        if self.spikes and isinstance(record, Received) and record.board == 21 and record.data[0] == 3:
            self.spikes -= 1
            data = record.data[:13] + code(1000).to_bytes(4, "little") + record.data[17:]
            record = Received(record.time_ns, record.board, data)
        return super().feed(record)


def random_command(stand, rng):
    profile = stand.profile
    open_states = [
        s.name for s in stand.status().states if not (s.refusal or profile.states[s.name].is_abort)
    ]
    burn = next(name for name, state in profile.states.items() if state.is_burn)
    flow = next(name for name, state in profile.states.items() if state.hold and state.hold.kind == "flow")
    valve = rng.choice(list(profile.valves))
    redline = rng.choice([line.name for line in profile.redlines] or ["none"])
    choices = [
        (8, commands.Transition(rng.choice(open_states or [burn]))),
        (3, commands.Transition(burn)),
        (2, commands.Transition(rng.choice(list(profile.states)))),
        (1, commands.Transition(flow, rng.randint(1, 2500), ((valve, rng.choice([None, 0, 150, 900])),))),
        (1, commands.Abort()),
        (2, commands.ExtendBurn()),
        (2, commands.SetDebug(rng.random() < 0.8)),
        (3, commands.SetValve(valve, rng.random() < 0.6)),
        (1, commands.Bypass(redline, rng.random() < 0.5)),
        (1, commands.Acknowledge()),
    ]
    weights, found = zip(*choices, strict=True)
    return rng.choices(found, weights)[0]


def act(stand, faults, rng):
    roll = rng.random()
    if roll < 0.84:
        age_ms = rng.choice([0] * 12 + [40, 1600])
        stand.ask(random_command(stand, rng), issued_ns=stand.now_ns - age_ms * MS)
    elif roll < 0.88:
        choice = rng.choice(faults)
        stand.inject(Fault(choice.kind, rng.choice(choice.targets)))
    elif roll < 0.92:
        for fault in stand.sim.active():
            stand.clear(fault)
    elif roll < 0.97:
        stand.spikes = 1
    else:
        stand.crash_core(rng.choice([0, 300, 300, 2500]))
    stand.run_for(rng.choice([0, 0, 0.5, 1, 3, 50, 100, 200, 400, 1000]))


def play(seed, folder):
    """Every tenth seed runs the example stand, with its plumbing; the others, a stand of their own."""
    rng = Random(seed)
    loaded = load_profile(EXAMPLE if seed % 10 == 0 else write_random_profile(folder, rng))
    assert loaded.profile, "\n".join(map(str, loaded.findings))
    profile, curves, checker = loaded.profile, datasheet_curves(loaded.profile), Checker(loaded.profile)
    plumbing = with_firmware(rng.choice(["stock", "all-transitions"]), loaded.plumbing)
    stand = SpikyStand(profile, curves, plumbing, seed, control=loaded.control, on_step=checker)
    faults = available_faults(profile, loaded.plumbing)
    stand.run_for(rng.choice([0, 2500, 2500]))
    for _ in range(ACTS):
        act(stand, faults, rng)
    return stand, curves, checker.seen


@pytest.mark.parametrize("first", range(0, SEEDS, GROUP))
def test_no_rule_breaks_and_each_journal_replays(first, tmp_path):
    seen = Counter()
    for seed in range(first, min(first + GROUP, SEEDS)):
        try:
            stand, curves, exercised = play(seed, tmp_path)
            assert compare(enumerate(stand.records), stand.profile, curves).end is None
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        seen += exercised
    ways_in = {f"entered by {way}" for way in ("Requested", "Woke", "Received", "Started")}
    assert seen.keys() >= {"abort", "burn", "expired", "pulse", *ways_in}


@pytest.mark.parametrize("seed", range(5))
def test_the_same_seed_gives_the_same_journal(seed, tmp_path):
    first, again, other = (play(each, tmp_path)[0].records for each in (seed, seed, seed + 10))
    assert first == again != other
