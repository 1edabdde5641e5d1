"""The newer streams, with the real core against the simulated boards."""

import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from hotfire import open_run
from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Calibrate, SetDebug, Transition, TryCurrent
from hotfire.journal.records import BROADCAST, SECOND, Event, Received
from hotfire.runs.export import Export, write_output
from hotfire.runs.store import create_run
from hotfire.sim.faults import Fault
from hotfire.sim.fluids import AMBIENT_C
from hotfire.sim.virtual import VirtualStand
from hotfire.wire import packets
from hotfire.wire.codec import encode
from tests.runs.bench import START_UTC_NS, append
from tests.stands.small import load
from tests.stands.streams import board, decoder, reading, simulated

SELF_TEST = 12
PAGE = Path(__file__).parents[2] / "docs" / "sensors.md"


def lone(folder, kind, count, heartbeat_ms, extra=""):
    """A stand with one ratiometric board and nothing else."""
    text = f'[server_heartbeat]\ninterval_ms = {heartbeat_ms}\n[[states]]\nid = 1\nname = "Idle"\n{extra}'
    text += board("slow", kind, 45, [f"S{n}" for n in range(count)], voltage_reference=1)
    (folder / "config.toml").write_text(text)
    (folder / "state_transitions.csv").write_text(",Idle\nIdle,1\n")
    return load(folder)


class LosesSelfTests(VirtualStand):
    def feed(self, record):
        return [] if isinstance(record, Received) and record.data[0] == SELF_TEST else super().feed(record)


def codes_with_values(stand):
    """Through a reboot, with an abort's packets arriving during the self-test."""
    slow = stand.sim.boards[45]
    stand.inject(Fault("sensor_error", "S0", 50))  # off zero, so that a wrong reference shows
    stand.inject(Fault("reboot"))
    stand.run_until(lambda: slow.state == packets.BoardState.SELF_TEST)
    for _ in range(4):
        stand.sim.receive(BROADCAST, encode(packets.Abort()))
    stand.run_until(lambda: slow.state == packets.BoardState.ACTIVE)
    tested_ns = stand.now_ns
    while reading(stand, "S0").value is None:
        assert stand.now_ns < 400 * SECOND
        stand.run_for(500)
    stand.run_for(10_000)
    samples = decoder(stand.profile).feed(stand.records)["S0"]
    valued = samples.take(~np.isnan(samples.value))
    return valued.raw, (valued.time_ns[0] - tested_ns) / SECOND


@pytest.mark.parametrize("driver", [VirtualStand, LosesSelfTests])
@pytest.mark.parametrize("heartbeat_ms", [100, 500, 2000])
@pytest.mark.parametrize(("kind", "count"), [("LC", 1), ("LC", 2), ("LC", 5), ("RTD", 4), ("PT", 10)])
def test_no_reading_against_the_wrong_reference_has_a_value(tmp_path, kind, count, heartbeat_ms, driver):
    profile = lone(tmp_path, kind, count, heartbeat_ms)
    codes, waited_s = codes_with_values(driver(profile, datasheet_curves(profile)))
    assert codes.max() < 1.1 * codes.min()  # the wrong reference doubles a code
    if driver is VirtualStand and (kind == "PT" or count == 1):
        assert waited_s < 1.1


@pytest.mark.parametrize(("kind", "count"), [("LC", 1), ("RTD", 4), ("PT", 10)])
def test_nor_has_one_where_samples_are_stamped_on_arrival(tmp_path, kind, count):
    profile = lone(tmp_path, kind, count, 500, '[time_sync]\nmode = "arrival"\n')
    codes, _ = codes_with_values(VirtualStand(profile, datasheet_curves(profile)))
    assert codes.max() < 1.1 * codes.min()


def test_too_short_a_wait_would_show_here(tmp_path):
    profile = lone(tmp_path, "LC", 2, 200)
    profile.boards[45] = replace(profile.boards[45], settle_ms=4000)
    codes, _ = codes_with_values(VirtualStand(profile, datasheet_curves(profile)))
    assert codes.max() > 1.9 * codes.min()


def test_every_kind_of_board_is_simulated(tmp_path):
    extra = board("air", "ENVIRONMENTAL", 25) + board("light", "STACKLIGHT", 70)
    extra += board("rtd", "RTD", 31, ["Box"], enable_serial_printing=2)
    stand = simulated(tmp_path, extra + board("tc", "TC", 51, ["Wall"], cold_junction="Box"))
    stand.inject(Fault("dead_sensor", "Line"))
    stand.run_for(4000)
    for name in ("air temperature", "Box", "Wall"):
        assert reading(stand, name).value == pytest.approx(AMBIENT_C, abs=0.3)
    assert len(decoder(stand.profile).feed(stand.records)["air pressure"]) == pytest.approx(20, abs=1)
    assert stand.sim.boards[70].lit == {"green"}
    events = {record.text for record in stand.records if isinstance(record, Event)}
    assert {"board 21 (pt) failed its self-test: Line", "board 31 (rtd): state ACTIVE"} <= events


def test_a_ball_valve_follows_its_drive_currents(tmp_path):
    stand = simulated(tmp_path)
    stand.run_until_ready()
    curve = datasheet_curves(stand.profile)["Dump position"]
    ends = Calibrate((Calibration(channel="Dump position", curve=curve, drive_ua=(4400, 12_000)),), "set")
    steps = [
        (ends, 0),
        (Transition("Armed"), 0.025),
        (SetDebug(True), 0.025),
        (TryCurrent("Dump", 8000), 0.25),
    ]
    for command, opening in [*steps, (Transition("Engine Abort"), 0.5)]:
        assert stand.ask(command).outcome == "done"
        stand.run_for(3500 if opening == 0.25 else 700)
        assert stand.sim.position("Dump") == pytest.approx(opening), command


def test_the_manuals_strain_gauge_works_with_no_code(tmp_path):
    block = re.search(r"```toml\n(\[sensor_types\.STRAIN.*?)```", PAGE.read_text(), re.DOTALL)[1]
    stand = simulated(tmp_path / "profile", block)
    stand.run_until_ready()
    assert stand.ask(Transition("Armed")).outcome == "done"
    stand.inject(Fault("sensor_error", "Strut Strain", 50))  # 500 µε, at rest
    stand.run_for(1000)
    assert reading(stand, "Strut Strain").value == pytest.approx(500, abs=1)
    samples = decoder(stand.profile).feed(stand.records)["Strut Strain"]
    assert np.median(np.diff(samples.time_ns)) == pytest.approx(SECOND / 50, rel=0.01)
    # A quarter bridge gives a quarter of gauge factor times strain, as a share of its excitation.
    assert samples.raw[-1] == pytest.approx(2 * 500e-6 / 4 * 32 * 2**31, rel=2e-3)

    curve = replace(datasheet_curves(stand.profile)["Strut Strain"], values=(0.0, 4000.0))
    assert stand.profile.channels["Strut Strain"].can_be_fitted
    assert stand.ask(Calibrate((Calibration(channel="Strut Strain", curve=curve),), "fit")).outcome == "done"
    stand.run_for(400)
    assert stand.status().abort_cause.startswith("redline Strut Strain above 1500 µε")

    run = create_run(tmp_path, stand.profile, {}, datasheet_curves(stand.profile), True, 0, START_UTC_NS)
    append(run, stand.records)
    write_output(tmp_path / "strain.parquet", iter(Export(open_run(run), "parquet", ["Strut Strain"])))
    assert pq.read_table(tmp_path / "strain.parquet")["value"][-1].as_py() == pytest.approx(2000, abs=2)
