"""Firings of the example stand, with the simulator's truth noted at every step of its solver."""

from contextlib import closing

import numpy as np

from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import frames
from hotfire.journal.commands import Transition
from hotfire.journal.file import JournalWriter
from hotfire.profile.load import load_profile
from hotfire.runs.sealing import seal
from hotfire.runs.store import create_run, journal_path
from hotfire.sim.example import EXAMPLE
from hotfire.sim.virtual import VirtualStand

STEP_S = 0.005
G = 9.80665


class Day:
    def __init__(self, seed=0):
        self.loaded = load_profile(EXAMPLE)
        self.curves = datasheet_curves(self.loaded.profile)
        self.stand = VirtualStand(
            self.loaded.profile, self.curves, self.loaded.plumbing, seed, control=self.loaded.control
        )
        self.stand.run_until_ready()
        self.truths = []

    def go(self, state, then_ms=0):
        answer = self.stand.ask(Transition(state))
        assert answer.outcome == "done", answer
        self.stand.run_for(then_ms)

    def fire(self, state="Fire", at_ms=None, act=None):
        """From Idle to Idle. `act` is called with the stand `at_ms` after T-0."""
        stand, sim = self.stand, self.stand.sim
        for step, ms in (("Armed", 0), ("Fuel Fill", 5000), ("LOX Fill", 5000), ("Standby", 0), ("Press", 0)):
            self.go(step, ms)
        stand.run_until(lambda: stand.status().state == "Ready", 15_000)
        stand.run_for(2000)
        t0_s, before_kg = stand.now_ns / 1e9, self._masses()
        self.go(state)
        rows = []
        for ms in range(0, 8000, 5):
            if ms == at_ms:
                act(stand)
            stand.run_for(5)
            rows.append((sim.thrust_n, sim.pressure_psi("chamber"), sim.rig.network.chamber.lit))
        self.truths.append(_truth(t0_s, *np.array(rows).T, before_kg - self._masses()))
        stand.run_for(5000)
        self.go("Idle")

    def _masses(self):
        return np.array([self.stand.sim.liquid_kg(tank) for tank in ("Fuel Tank", "LOX Tank")])

    def save(self, data, lost_s=(0, 0)):
        """Without the records of a stretch of time."""
        kept = [
            (n, r) for n, r in enumerate(self.stand.records) if not lost_s[0] < r.time_ns / 1e9 < lost_s[1]
        ]
        run = create_run(
            data, self.loaded.profile, self.loaded.files, self.curves, True, 0, 1_794_089_002 * 10**9
        )
        with closing(JournalWriter(journal_path(run))) as journal:
            journal.append([frames.pack(n, frames.encode_record(r)) for n, r in kept])
        seal(run)
        return open_run(run)


def _truth(t0_s, thrust_n, chamber_psi, lit, used_kg):
    truth = {"t0_s": t0_s, "used_kg": used_kg}
    if lit.any():
        burning = chamber_psi > np.median(chamber_psi[lit == 1]) / 2
        duration_s, impulse = burning.sum() * STEP_S, thrust_n.sum() * STEP_S
        pressure_pa_s = (chamber_psi[burning] * 6894.757 + 101_325).sum() * STEP_S
        truth["figures"] = {
            "duration": duration_s,
            "total_impulse": impulse,
            "peak_thrust": thrust_n.max(),
            "mean_thrust": thrust_n[burning].mean(),
            "peak_chamber": chamber_psi.max(),
            "mean_chamber": chamber_psi[burning].mean(),
            "propellant": used_kg.sum(),
            "isp": impulse / used_kg.sum() / G,
            "c_star": pressure_pa_s * 1765e-6 / used_kg.sum(),
        }
    return truth
