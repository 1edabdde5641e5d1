"""The real core and the real controller, against the simulated boards and pipework."""

import numpy as np
import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.control.controller import Controller
from hotfire.control.driver import Driver
from hotfire.journal.commands import Abort, ExtendBurn
from hotfire.journal.records import MS, Sent
from hotfire.profile.load import load_profile
from hotfire.sim.example import EXAMPLE
from hotfire.sim.faults import Fault
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from hotfire.wire.codec import decode
from hotfire.wire.packets import PwmCommand
from tests.sim.stands import example, go, go_to_ready
from tests.stands.small import write_copy

PERIOD_MS = 167
PULSED = ("Fuel Pulse", "LOX Pulse")
NO_TANK_REDLINES = ("above = 600", 'above = 900\naction = "alarm"')


def ready(tmp_path=None, edits=()):
    loaded = load_profile(write_copy(EXAMPLE, tmp_path, edits=edits)) if edits else example()
    stand = VirtualStand(
        loaded.profile, datasheet_curves(loaded.profile), loaded.plumbing, control=loaded.control
    )
    stand.run_until_ready()
    go_to_ready(stand)
    return stand


def sampled(stand, ms, read):
    values = []
    for _ in range(ms // 4):
        stand.run_for(4)
        values.append(read())
    return np.array(values)


def pulsed_open(stand):
    return [stand.truth().positions[valve] for valve in PULSED]


def test_an_extended_burn_holds_its_thrust_and_every_period_is_recorded():
    stand = ready()
    go(stand, "Fire", 1500)
    assert stand.ask(ExtendBurn()).outcome == "done"
    means_n = sampled(stand, 29 * 168, lambda: stand.sim.thrust_n).reshape(29, -1).mean(axis=1)
    assert np.sqrt(np.mean((means_n / 6550 - 1) ** 2)) < 0.01
    stand.run_for(300)
    assert (stand.status().state, stand.status().alarms) == ("Purge", [])
    assert stand.sim.liquid_kg("Fuel Tank") == pytest.approx(7 - 6 * 1.121, abs=0.15)

    sent = [r for r in stand.records if isinstance(r, Sent) and isinstance(decode(r.data), PwmCommand)]
    assert set(np.diff([r.time_ns for r in sent])) == {stand.profile.pulsing.period_ms * MS}
    rows = Decoder(layout_of(stand.profile, datasheet_curves(stand.profile))).feed(stand.records)
    # With the first period, which is shut, and the end.
    assert rows["CONTROLLER.fire.fire_active"].value.tolist() == [1] * (len(sent) + 1) + [0]
    on_wire = [decode(r.data).pulses[0][2] for r in sent]
    assert rows["CONTROLLER.actuation.duty_F"].value[1:-1] == pytest.approx(on_wire, abs=0.004)
    assert np.mean(on_wire[-30:]) == pytest.approx(0.120, abs=0.015)  # worked out for this plant by hand
    assert rows["CONTROLLER.diagnostics.F_ref"].value[-1] == 6550
    assert rows["CONTROLLER.measurement.P_u_ox"].value[-1] == pytest.approx(3.7e6, rel=0.03)


def test_full_duty_on_both_valves_passes_no_meop(tmp_path):
    fixed = "[controller]\nfallback_fuel_duty_cycle = 1\nfallback_ox_duty_cycle = 1"
    stand = ready(tmp_path, [NO_TANK_REDLINES, ("[controller]", fixed)])
    go(stand, "Fire")
    psi = sampled(stand, 4000, lambda: [stand.truth().values[tank] for tank in ("Fuel Tank", "LOX Tank")])
    assert stand.status().state == "Fire"
    assert 570 < psi.max(axis=0).min() <= psi.max() < 650


def test_an_abort_cuts_a_pulse_short(tmp_path):
    stand = ready(
        tmp_path, [NO_TANK_REDLINES, ("[controller]", "[controller]\nfallback_ox_duty_cycle = 0.5")]
    )
    go(stand, "Fire", 700)
    stand.run_until(lambda: not any(pulsed_open(stand)))
    stand.run_until(lambda: pulsed_open(stand)[1])
    stand.ask(Abort())
    stand.run_for(25)
    assert not sampled(stand, 1000, lambda: pulsed_open(stand)).any()


def kill_controller(stand):
    stand.driver = None


def restart_controller(stand):
    layout = layout_of(stand.profile, datasheet_curves(stand.profile))
    stand.driver = Driver(Controller(example().control), layout, stand.now_ns)
    stand.driver.feed(stand.records)


@pytest.mark.parametrize(
    ("fail", "cause"),
    [
        (restart_controller, "has missed two periods"),
        (kill_controller, "has missed two periods"),
        (lambda stand: stand.inject(Fault("dead_sensor", "Bottle")), "Bottle"),
        (lambda stand: stand.inject(Fault("frozen_sensor", "LOX Tank")), "LOX Tank"),
    ],
)
def test_a_failure_shuts_the_valves_and_aborts(fail, cause):
    stand = ready()
    go(stand, "Fire", 1500)
    fail(stand)
    stand.run_until(lambda: stand.status().abort_cause, 1000 + 2 * PERIOD_MS)
    assert "thrust controller" in stand.status().abort_cause
    assert cause in stand.status().abort_cause
    stand.run_for(25)
    assert not sampled(stand, 500, lambda: pulsed_open(stand)).any()


def test_a_pulse_ends_by_itself_when_the_link_is_cut():
    stand = ready()
    go(stand, "Fire", 1500)
    stand.inject(Fault("lost_link", "pulse_valves"))
    stand.run_for(PERIOD_MS + 25)
    assert not sampled(stand, 1000, lambda: pulsed_open(stand)).any()
