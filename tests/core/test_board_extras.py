"""Environmental boards, thermocouples, the stacklight, drive currents, and what boards say of themselves."""

import math

import pytest

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import records
from hotfire.journal.commands import Abort, Calibrate, SetDebug, SetValve, Shutdown, Transition, TryCurrent
from hotfire.journal.records import MS
from hotfire.wire import packets as p
from hotfire.wire.codec import encode
from tests.stands.small import BALLS, PT, redline
from tests.stands.streams import board, decoder

AIR, LIGHT = board("air", "ENVIRONMENTAL", 25), board("light", "STACKLIGHT", 70)


def air(rig, celsius=25.0, pascals=101_325, humidity=40.0, **header):
    return p.EnvironmentalData(celsius, pascals, humidity, timestamp_ms=rig.now_ms + 100_000, **header)


def test_environmental_boards_go_by_their_whole_id_and_can_trip_a_redline(build):
    rig = build(AIR + board("pad", "ENVIRONMENTAL", 35) + redline("ENV25.CH1", above=40))
    rig.hear(25, air(rig))
    rig.hear(35, air(rig, 50))
    rig.go("Armed")
    names = ("air temperature", "air pressure", "air humidity", "pad temperature")
    stored = decoder(rig.profile).feed(rig.journal)
    assert (
        [rig.reading(n).value for n in names] == [stored[n].value[0] for n in names] == [25, 101_325, 40, 50]
    )
    rig.run(200)
    rig.hear(25, air(rig, 41))
    assert "air temperature read 41.0 °C" in rig.status.abort_cause


def test_invalid_environmental_packets_are_counted_by_cause(build):
    rig = build(AIR)
    bad = [air(rig, version=1), air(rig, math.nan), air(rig, humidity=100.5), air(rig, pascals=0)]
    for data in [*map(encode, bad), encode(air(rig)) + b"\0", encode(air(rig))[:-1]]:
        rig.feed(records.Received(rig.now_ms * MS, 25, data))
    causes = {
        "unknown version": 1,
        "not a number": 1,
        "impossible humidity": 1,
        "no pressure": 1,
        "wrong length": 2,
    }
    assert rig.status.rejects.by_cause == {f"environmental: {cause}": n for cause, n in causes.items()}
    assert rig.reading("air temperature").value is None
    assert "air temperature" not in decoder(rig.profile).feed(rig.journal)


def hear_mv(rig, mv):
    rig.hear(51, p.SensorData("i", (1,), (rig.now_ms + 100_000,), ((round(mv / 2500 * 2**31),),)))
    return rig.reading("Wall").value, decoder(rig.profile, ["Wall"]).feed(rig.journal)["Wall"].value[-1]


# ITS-90, type K, in mV. A junction at 25 °C takes 1.000 mV off.
@pytest.mark.parametrize("junction", [25, "air temperature"])
@pytest.mark.parametrize(("celsius", "mv"), [(-200, -5.891), (0, 0), (100, 4.096), (1000, 41.276)])
def test_a_thermocouple_agrees_with_its_90_live_and_stored(build, junction, celsius, mv):
    rig = build(AIR + board("tc", "TC", 51, ["Wall"], cold_junction=junction), warm_up_ms=0)
    rig.hear(25, air(rig))
    live, stored = hear_mv(rig, mv - 1.000)
    assert (live, stored) == (pytest.approx(celsius, abs=0.1), pytest.approx(live, abs=1e-9))
    assert rig.reading("Wall").calibrated


def test_without_a_junction_a_thermocouple_is_uncalibrated(build):
    rig = build(board("tc", "TC", 51, ["Wall"]))
    assert hear_mv(rig, 3.096) == pytest.approx((75.89, 75.89), abs=0.05)
    assert not rig.reading("Wall").calibrated


def test_a_blind_junction_blinds_the_thermocouple(build):
    rig = build(
        AIR + board("tc", "TC", 51, ["Wall"], cold_junction="air temperature") + redline("Wall", above=500)
    )
    rig.hear(25, air(rig))
    hear_mv(rig, 3.096)
    rig.go("Armed")
    rig.run(1000)
    assert "is blind: air temperature: stale" in rig.status.abort_cause
    assert hear_mv(rig, 3.096) == (None, pytest.approx(math.nan, nan_ok=True))


def lights(rig):
    command = rig.sent(p.StacklightCommand)[-1][1]
    return {light for light in ("red", "yellow", "green", "buzzer") if getattr(command, light)}


def test_the_stacklight_follows_what_a_state_is(build):
    rig = build(LIGHT, warm_up_ms=2500)
    assert ([ms for ms, _ in rig.sent(p.StacklightCommand)], lights(rig)) == ([1, 1001, 2001], {"green"})
    rig.do(SetDebug(True))
    assert lights(rig) == {"yellow"}
    for state, lit in (("Press", "red"), ("Vent", "yellow"), ("Fire", "red buzzer")):
        rig.go(state)
        assert lights(rig) == set(lit.split()), state
    rig.do(Abort())
    assert lights(rig) == {"red", "buzzer"}


@pytest.mark.parametrize(
    ("key", "lit"), [('stacklight = ["buzzer"]', {"buzzer"}), ('engine_state = "safe"', {"red", "yellow"})]
)
def test_a_state_may_choose_its_lights(build, key, lit):
    rig = build(LIGHT, [('name = "Armed"', f'name = "Armed"\n{key}')])
    rig.go("Armed")
    assert lights(rig) == lit


def test_there_is_no_green_while_an_old_checkpoint_leaves_positions_unknown(build):
    before = build(LIGHT)
    before.go("Armed", "Press")
    rig = build(LIGHT, checkpoint=before.core.checkpoint(), start_ms=60_000)
    rig.crash()
    rig.run(1000)
    assert not any(command.green for _, command in rig.sent(p.StacklightCommand))
    rig.go("Vent", "Idle")
    assert lights(rig) == {"green"}


def drive(rig, ends_ua, channel="Dump position"):
    curve = datasheet_curves(rig.profile)[channel]
    return Calibrate((Calibration(channel=channel, curve=curve, drive_ua=ends_ua),), "set drive currents")


def test_drive_currents_wait_for_the_first_transition_and_outlast_a_crash(rig):
    rig.do(drive(rig, (4200, 19_000)))
    rig.run(2000)
    assert rig.sent(p.ValveCurrentConfig) == []
    start_ms = rig.go("Armed")
    rig.run(1500)
    rig.crash()
    rig.run(10)
    sent = [(ms, packet.currents) for ms, packet in rig.sent(p.ValveCurrentConfig, start_ms, BALLS)]
    assert sent == [(ms, ((1, 4200, 19_000),)) for ms in (1, 1001, 1801)]


def test_drive_currents_change_only_in_the_boot_state_or_debug_and_never_in_an_abort(rig):
    rig.do(drive(rig, (5000, 18_000)))
    rig.go("Armed")
    rig.do(drive(rig, (5000, 18_000)))  # as when only an end is captured
    for ends_ua in ((4000, 5000), None):
        assert "boot state or Debug" in rig.refusal(drive(rig, ends_ua))
    rig.do(SetDebug(True))
    rig.do(drive(rig, None))
    rig.go("Engine Abort")
    rig.do(SetDebug(True))
    assert "abort state" in rig.refusal(drive(rig, (3800, 4800)))
    rig.run(1100)
    assert rig.sent(p.ValveCurrentConfig)[-1][1].currents == ((1, 4000, 20_000),)


def test_an_encoders_idle_connector_is_no_rejected_packet(build):
    rig = build(board("angles", "ENCODER", 61, ["Stem"]))
    rig.hear(61, p.SensorData("I", (1, 2), (1000,), ((1024,), (7,))))
    assert (rig.reading("Stem").value, rig.status.rejects.by_cause) == (90, {})
    rig.hear(61, p.SensorData("I", (3,), (1020,), ((7,),)))
    assert rig.status.rejects.by_cause == {"connector not configured": 1}


def test_bad_drive_currents_are_refused_and_none_are_sent(rig):
    rig.go("Armed")
    assert "3.8 to 20.475 mA" in rig.refusal(drive(rig, (3799, 20_000)))
    assert "1 mA above" in rig.refusal(drive(rig, (5000, 5999)))
    assert "1 mA above" in rig.refusal(drive(rig, (20_000, 4000)))
    assert "not a ball valve" in rig.refusal(drive(rig, (4000, 20_000), "Tank"))
    rig.do(drive(rig, None))
    rig.run(1500)
    assert rig.sent(p.ValveCurrentConfig) == []


def test_a_trial_needs_debug_a_state_a_ball_valve_and_a_sound_current(rig):
    assert "only in Debug" in rig.refusal(TryCurrent("Dump", 8000))
    rig.do(SetDebug(True))
    assert "enter a state first" in rig.refusal(TryCurrent("Dump", 8000))
    rig.go("Armed")
    assert "not a ball valve" in rig.refusal(TryCurrent("Press", 8000))
    assert "3.8 to" in rig.refusal(TryCurrent("Dump", 70_000))
    rig.go("Fire")
    assert "burn" in rig.refusal(TryCurrent("Dump", 8000))
    assert rig.sent(p.ValveTestCurrent) == []


@pytest.mark.parametrize(
    "end",
    [
        Abort(),
        Transition("Armed"),
        SetDebug(False),
        TryCurrent("Dump", None),
        SetValve("Dump", True),
        Shutdown("x"),
        None,
    ],
)
def test_a_trial_is_repeated_until_it_is_ended(rig, end):
    rig.go("Armed")
    rig.do(SetDebug(True))
    rig.do(TryCurrent("dump", 8000))
    rig.run(1500)
    rig.do(end) if end else rig.crash()
    at_once = [packet.currents for _, packet in rig.sent(p.ValveTestCurrent)]
    rig.run(2000)
    assert at_once == [((1, 8000),)] * 2 + [((1, 0),)] * 3
    assert len(rig.sent(p.ValveTestCurrent)) == 5


def news(rig, id_):
    return next(status for status in rig.status.boards if status.id == id_)


def test_only_real_self_test_failures_warn(build):
    rig = build(board("rtd", "RTD", 31, ["Probe"]) + board("shaft", "ENCODER", 61, ["Angle"]))
    rig.hear(31, p.SelfTest(1, ((1, 1), (100, 0))))
    rig.hear(61, p.SelfTest(0, ((1, 1), (2, 0))))
    rig.hear(PT, p.SelfTest(0, ((1, 1), (2, 0))))
    assert [news(rig, id_).self_test_failures for id_ in (31, 61, PT, BALLS)] == [
        [],
        [],
        ["its ADC", "Chamber"],
        None,
    ]
    assert "board 21 (pt) failed its self-test: its ADC, Chamber" in rig.events("board")


def test_a_firmware_hash_is_told_once_and_again_when_it_changes(rig):
    for n, digest in enumerate((b"\1", b"\1", b"\2")):
        rig.hear(PT, p.BoardHeartbeat(digest * 32, PT, 0, 2, timestamp_ms=501_000 + n))
    told = [
        text.removeprefix("board 21 (pt) runs the ") for text in rig.events("board") if "firmware" in text
    ]
    assert told == [f"firmware {'01' * 32}", f"firmware {'02' * 32}, in place of {'01' * 32}"]


def test_log_lines_are_joined_across_packets_and_kept_as_text(rig):
    parts = [(0, b"at 20 \xc2"), (0, b"\xb0C\r\n\x1b[2Jcut sh"), (1, b"or"), (0, b"x" * 900), (0, b"y\n")]
    for n, (flags, text) in enumerate(parts):
        for _ in range(2):
            rig.hear(PT, p.Logs(flags, text, timestamp_ms=n))
    lines = ["at 20 °C", "\\x1b[2Jcut shor", "(some of its log was lost)", "x" * 200 + "…"]
    assert rig.events("log") == [f"board 21 (pt): {line}" for line in lines]
    assert news(rig, PT).log == lines[-3:]


def test_a_flood_of_log_lines_is_bounded(rig):
    for n in range(50):
        rig.hear(PT, p.Logs(1, b"a\n" * 500, timestamp_ms=n))
    assert len(rig.events("log")) == 21
    assert "only in the journal" in rig.events("log")[-1]


def test_a_crash_leaves_a_thermocouple_time_for_its_slower_cold_junction(build):
    boards = board("rtd", "RTD", 31, ["Box", "R2", "R3", "R4"]) + board(
        "tc", "TC", 51, ["Skin"], cold_junction="Box"
    )
    rig = build(boards + redline("Skin", above=200))
    room = int(datasheet_curves(rig.profile)["Box"].code_at(20))

    def run(ms):
        for _ in range(ms // 500):
            rig.run(500)
            stamps_ms = (rig.now_ms + 900_000,)
            if rig.now_ms % 2000 == 0:
                rig.hear(31, p.SensorData("i", (1, 2, 3, 4), stamps_ms, ((room,),) * 4))
            rig.hear(51, p.SensorData("i", (1,), stamps_ms, ((1000,),)))

    run(3000)
    rig.go("Armed")
    rig.crash(0)
    run(4000)
    assert rig.state == "Armed"
