import pytest

from hotfire.sim.faults import Fault, FaultError, available_faults, resolve
from hotfire.wire import packets as p
from tests.sim.stands import PT, SOLENOIDS, Bench, example


@pytest.fixture
def bench():
    bench = Bench(plumbing=example().plumbing)
    bench.configure(PT)
    bench.configure(SOLENOIDS)
    bench.hear(1000)
    return bench


def open_main(bench):
    bench.send(SOLENOIDS, p.ActuatorCommand(((1, 1),)))


def test_a_lost_link_is_lost_both_ways_and_for_one_board(bench):
    bench.sim.inject(Fault("lost_link", "solenoids"))
    open_main(bench)
    assert bench.hear(1000, SOLENOIDS) == []
    assert bench.hear(1000, PT)
    bench.sim.clear(Fault("lost_link", "SOLENOIDS"))
    assert bench.hear(200, SOLENOIDS)
    assert (bench.sim.coil("Fuel Main"), bench.sim.active()) == (0, [])


@pytest.mark.parametrize(
    ("fault", "share"), [(Fault("packet_loss", None, 30), 0.7), (Fault("duplication"), 1.5)]
)
def test_loss_and_duplication(bench, fault, share):
    bench.sim.inject(fault)
    assert len(bench.hear(60_000, PT, p.SensorData)) == pytest.approx(500 * share, abs=35)
    bench.sim.clear(Fault(fault.kind))
    assert len(bench.hear(6000, PT, p.SensorData)) == pytest.approx(50, abs=1)


def test_delay(bench):
    def lag_ms():
        arrival_ms, packet = bench.hear(1000, PT)[-1]
        return arrival_ms - packet.timestamp_ms

    before = lag_ms()
    bench.sim.inject(Fault("delay", amount=300))
    assert lag_ms() - before == pytest.approx(300, abs=2)
    open_main(bench)
    bench.hear(299)
    assert bench.sim.coil("Fuel Main") == 0
    bench.hear(12)
    assert bench.sim.coil("Fuel Main") == 1


def test_dead_and_frozen_sensors(bench):
    def codes(connector):
        return set(bench.codes(500, PT, connector)[9:])

    faults = Fault("dead_sensor", "Fuel Tank"), Fault("frozen_sensor", "LOX Tank")
    for fault in faults:
        bench.sim.inject(fault)
    assert codes(1) == {0}
    assert len(codes(2) - {0}) == 1
    assert len(codes(3)) > 20
    for fault in faults:
        bench.sim.clear(fault)
    assert min(len(codes(1)), len(codes(2))) > 20


def test_a_stuck_solenoid_still_draws_current_and_moves_once_freed(bench):
    bench.sim.inject(Fault("stuck_valve", "Fuel Main"))
    open_main(bench)
    assert bench.codes(500, SOLENOIDS, 1)[-1] > 0.5
    assert bench.sim.position("Fuel Main") == 0
    bench.sim.clear(Fault("stuck_valve", "Fuel Main"))
    bench.hear(50)
    assert bench.sim.position("Fuel Main") == 1


def test_a_stand_without_plumbing_has_no_regulator_or_ignition_to_fail():
    profile = example().profile
    kinds = [{c.kind for c in available_faults(profile, plumbing)} for plumbing in (example().plumbing, None)]
    assert kinds[0] - kinds[1] == {"regulator_open", "no_ignition"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault("gremlins"), 'no fault "gremlins"'),
        (Fault("stuck_valve"), "needs a target; choose from Fuel Main"),
        (Fault("reboot", "Fuel Main"), 'no target "Fuel Main"'),
        (Fault("lost_link", amount=1), "takes no amount"),
        *((Fault("packet_loss", amount=x), "up to 100 %") for x in (0, 101, float("nan"))),
    ],
)
def test_impossible_faults(fault, message):
    with pytest.raises(FaultError, match=message):
        resolve(fault, available_faults(example().profile, example().plumbing))
