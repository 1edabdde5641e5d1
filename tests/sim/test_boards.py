"""The simulated boards, as a server sees them."""

from itertools import pairwise
from statistics import mean

import pytest

from hotfire.journal.records import BROADCAST
from hotfire.profile.datasheets import ColdJunction, Rtd, Thermocouple
from hotfire.profile.plumbing import read_plumbing
from hotfire.sim.faults import Fault
from hotfire.sim.transducers import signal
from hotfire.wire import packets as p
from hotfire.wire.packets import BoardState
from tests.sim.stands import BALLS, LOOP_PT, PT, SOLENOIDS, THRUST, Bench, example, with_firmware

FUEL_MAIN, LOX_BLEED, FUEL_VENT = 1, 9, 1


def command(*levels):
    return p.ActuatorCommand(levels)


def active(board, plumbing=None, **options):
    bench = Bench(plumbing=plumbing, **options)
    for _ in range(2):
        bench.configure(board)
        bench.hear(1000)
    return bench


def coil_trace(bench, ms):
    trace = []
    for _ in range(ms):
        bench.hear(1)
        trace.append(bench.sim.coil("Fuel Main"))
    return trace


def test_a_board_in_set_up_sends_only_heartbeats():
    bench = Bench()
    bench.beat()
    heard = bench.hear(5000, PT)
    assert {(type(packet), packet.board_state, packet.board_id) for _, packet in heard} == {
        (p.BoardHeartbeat, BoardState.SETUP, PT)
    }
    assert [b - a for (a, _), (b, _) in pairwise(heard)] == pytest.approx([1000] * 4, abs=11)


@pytest.mark.parametrize(
    ("kind", "connectors", "packet_ms", "chunks"),
    [
        ("PT", (1, 2, 3), 120, 9),
        ("TC", (1, 2, 3, 4), 2000, 9),
        ("TC", tuple(range(1, 11)), 4800, 9),
        ("RTD", (1, 2, 3, 4), 2000, 9),
        ("LC", (1,), 300, 6),
        ("LC", (1, 2), 800, 1),
        ("ENCODER", (1, 2), 9000 / 48, 9),
        ("ACTUATOR", tuple(range(1, 11)), 100, 1),
        ("BALL_VALVE", (1, 2), 100, 1),
    ],
)
def test_rates(kind, connectors, packet_ms, chunks):
    bench = Bench.of_board(kind, connectors)
    bench.configure(5)
    heard = bench.hear(25_000, 5, p.SensorData)
    assert (heard[-1][0] - heard[0][0]) / (len(heard) - 1) == pytest.approx(packet_ms, rel=0.025)
    assert {(packet.connectors, len(packet.stamps_ms)) for _, packet in heard} == {(connectors, chunks)}
    assert bench.sim.samples_sent[5] == len(heard) * chunks * len(connectors)


def test_boards_that_need_no_server():
    assert len(Bench.of_board("ENVIRONMENTAL", ()).hear(2000, 5, p.EnvironmentalData)) == 10
    light = Bench.of_board("STACKLIGHT", ())
    light.send(5, p.ServerHeartbeat(3))
    beat = light.hear(2000, 5)[-1][1]
    assert (beat.board_state, beat.engine_state) == (BoardState.ACTIVE, 3)


def test_the_self_test_leaves_the_internal_reference_until_the_next_config():
    bench = Bench()
    bench.configure(PT)
    ((_, test),) = bench.hear(300, PT, p.SelfTest)
    assert (test.adc_good, test.results) == (1, tuple((c, 1) for c in range(1, 6)))
    assert mean(bench.codes(1000, PT, 1)) == pytest.approx(2 * 214_748_365, rel=1e-3)
    bench.configure(PT)
    assert bench.hear(300, PT, p.SelfTest) == []
    assert mean(bench.codes(1000, PT, 1)) == pytest.approx(214_748_365, rel=1e-3)


def test_codes_of_pressures():
    text = """bottles.Low = { volume_l = 1, pressure_psi = 500 }
    bottles.High = { volume_l = 1, pressure_psi = 2500 }
    sensors = { "Fuel Tank" = "Low", Bottle = "High" }"""
    plumbing, _ = read_plumbing(text, example().profile)
    codes = active(PT, plumbing).codes(1000, PT, 1)
    assert mean(codes) == pytest.approx(1_073_741_824, rel=2e-4)
    assert len(set(codes)) == len(codes)
    assert mean(active(LOOP_PT, plumbing).codes(1000, LOOP_PT, 1)) == pytest.approx(1_236_950_581, rel=2e-4)


def test_the_code_of_a_load():
    text = """liquids.water = { kind = "inert", density_kg_m3 = 1000 }
    tanks.Tub = { liquid = "water", volume_l = 600, full_kg = 500, start_kg = 500 }
    sensors.Thrust = "Tub" """
    bench = active(THRUST, read_plumbing(text, example().profile)[0])
    assert mean(bench.codes(1000, THRUST, 1)) == pytest.approx(68_719_477, rel=1e-3)  # half of full scale


@pytest.mark.parametrize(
    ("sheet", "celsius", "volts"),
    [
        *(
            (Thermocouple(2.5, ColdJunction(celsius=0)), c, mv / 1000)
            for c, mv in ((-200, -5.891), (100, 4.096), (1000, 41.276))
        ),
        *((Rtd(2.5, 1000, 1000), c, v) for c, v in ((-182.476, 0.26042), (0, 1.0), (100, 1.38505))),
    ],
)
def test_temperatures_follow_the_standard_tables(sheet, celsius, volts):
    to_volts, _ = signal(sheet, example().profile.boards[PT])
    assert to_volts(celsius) == pytest.approx(volts, rel=1e-4)


def test_without_plumbing_an_rtd_reads_room_temperature():
    bench = Bench.of_board("RTD", (1,), Rtd(2.5, 1000, 1000))
    bench.configure(5)
    assert bench.hear(700, 5, p.SelfTest)[0][1].results == ((1, 1), (100, 1))
    assert mean(bench.codes(2000, 5, 1)) / 2**31 * 2500 == pytest.approx(1077.35, abs=0.1)  # ohms at 19.85 °C


def test_clocks_differ_and_drift():
    def clock(board):
        beats = Bench().hear(100_000, board, p.BoardHeartbeat)
        (first_ms, first), (last_ms, last) = beats[0], beats[-1]
        return first.timestamp_ms, (last.timestamp_ms - first.timestamp_ms) / (last_ms - first_ms) - 1

    uptimes, drifts = zip(*map(clock, (PT, LOOP_PT, SOLENOIDS)), strict=True)
    assert len(set(uptimes)) == len(set(drifts)) == 3
    assert 1e-6 < max(map(abs, drifts)) < 1e-4


def test_a_reboot_drops_the_coils_and_takes_its_time():
    bench = active(SOLENOIDS)
    bench.send(SOLENOIDS, command((FUEL_MAIN, 1), (LOX_BLEED, 1)))
    bench.hear(50)
    assert (bench.sim.position("Fuel Main"), bench.sim.position("LOX Bleed")) == (1, 0)
    bench.sim.inject(Fault("reboot", "solenoids"))
    bench.configure(SOLENOIDS)
    assert bench.hear(2999, SOLENOIDS) == []
    assert (bench.sim.position("Fuel Main"), bench.sim.position("LOX Bleed")) == (0, 1)
    (_, log), (_, beat) = bench.hear(510, SOLENOIDS)
    assert log.text == b"ONLINE board=11 ip=127.0.0.11\n"
    assert beat.board_state == BoardState.SETUP
    assert 3000 <= beat.timestamp_ms <= 3500


def test_an_actuator_obeys_only_once_configured_and_reports_volts():
    bench = Bench()
    bench.send(SOLENOIDS, command((FUEL_MAIN, 1)))
    bench.configure(SOLENOIDS)
    assert max(bench.codes(500, SOLENOIDS, FUEL_MAIN)) < 0.02
    bench.send(SOLENOIDS, command((0, 1), (11, 1), (FUEL_MAIN, 7)))
    assert bench.codes(500, SOLENOIDS, FUEL_MAIN)[-1] == pytest.approx(0.6, abs=0.02)


def test_a_config_over_512_bytes_and_rubbish_are_dropped():
    bench = Bench()
    bench.send(SOLENOIDS, p.ActuatorConfig(False, (p.AbortValve("127.0.0.11", 1, 0, 0),) * 72, (), 0))
    for rubbish in (b"", b"\x06\0\0\0\0\0\0", b"\xff" * 20):
        bench.sim.receive(SOLENOIDS, rubbish)
    assert bench.state(SOLENOIDS) == BoardState.SETUP


def test_a_flood_queues_ahead_of_a_command():
    bench = active(SOLENOIDS)
    for _ in range(30):
        bench.beat()
    bench.send(SOLENOIDS, command((FUEL_MAIN, 1)))
    assert 300 <= coil_trace(bench, 400).index(1) <= 310


def test_pwm_starts_on_and_ends_off():
    bench = active(SOLENOIDS)
    bench.send(SOLENOIDS, command((FUEL_MAIN, 1)))
    bench.send(SOLENOIDS, p.PwmCommand(((FUEL_MAIN, 1000, 0.25, 5),)))
    bench.hear(20)
    trace = coil_trace(bench, 1200)
    assert trace[0] == 1
    assert sum(trace) == pytest.approx(250, abs=15)
    assert sum(a > b for a, b in pairwise(trace)) == 5
    assert not any(trace[900:])


def test_resending_pwm_keeps_it_on():
    bench, trace = active(SOLENOIDS), []
    for _ in range(25):
        bench.send(SOLENOIDS, p.PwmCommand(((FUEL_MAIN, 2000, 0.2, 6),)))
        trace += coil_trace(bench, 20)
    assert all(trace[10:])


@pytest.mark.parametrize(
    ("packets", "level"),
    [
        ([command((FUEL_MAIN, 1))] * 3, 0),
        ([command((FUEL_MAIN, 0), (FUEL_MAIN, 1))], 1),
        ([p.PwmCommand(((FUEL_MAIN, 2000, 0, 2),)), command((FUEL_MAIN, 1))], 1),
    ],
)
def test_a_plain_on_during_the_off_phase_is_lost_without_an_off_first(packets, level):
    bench = active(SOLENOIDS)
    bench.send(SOLENOIDS, p.PwmCommand(((FUEL_MAIN, 2000, 0.1, 2),)))
    bench.hear(200)
    for packet in packets:
        bench.send(SOLENOIDS, packet)
    assert set(coil_trace(bench, 2500)[50:]) == {level}


@pytest.mark.parametrize("abort", [p.Abort(), p.AbortDone()])
@pytest.mark.parametrize(("firmware", "locks"), [("stock", False), ("all-transitions", True)])
def test_abort_packets_move_nothing_but_lock_one_firmware(abort, firmware, locks):
    bench = active(SOLENOIDS, with_firmware(firmware))
    bench.send(SOLENOIDS, command((FUEL_MAIN, 1)))
    bench.send(BROADCAST, abort)
    assert bench.state(SOLENOIDS) == (BoardState.ABORT_FINISHED if locks else BoardState.ACTIVE)
    assert bench.sim.coil("Fuel Main") == 1
    bench.send(SOLENOIDS, command((FUEL_MAIN, 0)))
    assert coil_trace(bench, 50)[-1] == locks
    bench.send(SOLENOIDS, p.ClearAbort())
    bench.send(SOLENOIDS, command((FUEL_MAIN, 0)))
    assert coil_trace(bench, 50)[-1] == 0


def test_plumbing_selects_the_firmware():
    bench = active(SOLENOIDS, read_plumbing('actuator_firmware = "all-transitions"', example().profile)[0])
    bench.send(BROADCAST, p.Abort())
    assert bench.state(SOLENOIDS) == BoardState.ABORT_FINISHED


@pytest.mark.parametrize(
    ("firmware", "survivor", "levels", "state"),
    [
        ("stock", True, [1, 1, 1, 1], BoardState.ACTIVE),
        ("all-transitions", False, [1, 1, 1, 1], BoardState.NO_CONN_ABORT_FOLLOWER),
        ("all-transitions", True, [1, 0, 0, 1], BoardState.ABORT_FINISHED),
    ],
)
def test_a_silent_server(firmware, survivor, levels, state):
    """The survivor applies its vent levels after 15 s, and its abort levels after 27 s."""
    bench = Bench(plumbing=with_firmware(firmware))
    bench.send(SOLENOIDS, p.ActuatorConfig(survivor, (p.AbortValve("127.0.0.11", FUEL_MAIN, 0, 1),), (), 0))
    bench.send(SOLENOIDS, command((FUEL_MAIN, 1)))
    bench.beat()
    seen = []
    for ms in (14_900, 200, 11_800, 200):
        bench.hear(ms)
        seen.append(bench.sim.coil("Fuel Main"))
    assert (seen, bench.state(SOLENOIDS)) == (levels, state)


def test_a_ball_valve_travels_and_reports_its_position():
    bench = Bench(plumbing=example().plumbing)
    assert mean(bench.codes(1000, BALLS, FUEL_VENT)) == pytest.approx(496, abs=2)
    bench.send(BALLS, command((FUEL_VENT, 1)))  # obeyed even in set-up
    bench.hear(405)
    assert bench.sim.position("Fuel Vent") == pytest.approx(0.5, abs=0.02)
    bench.send(BALLS, command((FUEL_VENT, 0)))  # but this is not
    assert bench.codes(1000, BALLS, FUEL_VENT)[-1] == pytest.approx(2482, abs=4)


def test_ball_valves_open_after_five_silent_seconds_and_stay_open():
    bench = Bench()
    bench.beat()
    bench.hear(4990)
    assert (bench.sim.coil("Fuel Vent"), bench.sim.coil("LOX Vent")) == (0, 0)
    bench.hear(40)
    assert (bench.sim.coil("Fuel Vent"), bench.sim.coil("LOX Vent")) == (1, 1)
    assert bench.state(BALLS) == BoardState.SETUP
    bench.beat()
    bench.send(BALLS, command((FUEL_VENT, 0)))
    assert bench.state(BALLS) == BoardState.ACTIVE
    assert (bench.sim.position("Fuel Vent"), bench.sim.position("LOX Vent")) == (0, 1)
