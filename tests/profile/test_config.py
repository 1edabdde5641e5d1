"""config.toml: what it becomes, and how each mistake in it is told."""

import msgspec
import pytest

from hotfire.profile import datasheets
from hotfire.profile.model import Bar, Board, Hold, Limits, Move, Profile
from hotfire.profile.rates import packet_period_ms, worst_delay
from hotfire.wire.packets import EngineState
from tests.profile.bench import CONFIG, POSITIONS


def board(key, kind, board_id, lines="active_connectors = [1]"):
    return f'[boards.{key}]\ntype = "{kind}"\nboard_id = {board_id}\nip = "127.0.0.{board_id}"\n{lines}\n'


def test_a_sound_profile_has_no_findings_and_means_what_it_says(bench):
    loaded = bench.load()
    profile = loaded.profile
    assert loaded.findings == ()
    assert loaded.files == {name: text.encode() for name, text in bench.files.items()}
    assert (profile.boot_state, profile.abort_state, profile.survivor) == ("Idle", "Abort", 12)
    assert (profile.network.sensor_port, profile.network.heartbeat_ms) == (6006, 500)
    assert {name: channel.entity for name, channel in profile.channels.items()} == {
        "Tank": "PT1.CH1",
        "Chamber": "PT1.CH2",
        "PT1.CH3": "PT1.CH3",
        "Main current": "ACT2.CH1",
        "Press current": "ACT2.CH2",
        "Tank Vent current": "ACT2.CH3",
        "Dump position": "BV1.CH1",
    }
    assert [(v.entity, v.level(True), v.feedback, v.travel_ms) for v in profile.valves.values()] == [
        ("ACT_CMD.B2.CH1", 1, "Main current", 500),
        ("ACT_CMD.B2.CH2", 1, "Press current", 500),
        ("ACT_CMD.B2.CH3", 0, "Tank Vent current", 500),
        ("BV_CMD.B1.CH1", 1, "Dump position", 3000),
    ]
    fire = profile.states["Fire"]
    assert fire.hold == Hold(
        kind="burn", extendable=True, duration_ms=2000, then="Purge", max_ms=3000, gate="Main"
    )
    assert fire.moves == (
        Move("Main", True, 250),
        Move("Press", True),
        Move("Tank Vent", False),
        Move("Dump", False),
    )
    assert fire.exits == ("Purge", "Vent")
    assert [state.name for state in profile.chain("Fire")] == ["Fire", "Purge", "Vent"]
    assert profile.states["Press"].script.program.sensors == ("Tank",)
    assert (profile.redlines[0].name, len(profile.redlines[0].states)) == ("Tank above 650 psi", 8)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(profile), type=Profile) == profile


def test_i5_every_problem_is_listed_at_once_with_its_line(bench):
    bench.swap("6006", "70000").swap('"127.0.0.71"', '"127.0.0.300"').add(board("twin", "PT", 31))
    bench.cell(POSITIONS, "Press", "Fire", "AJAR")
    bench.expect("error", "from 1 to 65535", at="70000")
    bench.expect("error", "IPv4", at="127.0.0.300")
    bench.expect("error", "PT1.CH1", at="board_id = 31")
    bench.expect("error", '"AJAR" under "Fire"', at="AJAR", file=POSITIONS)
    assert sum(finding.level == "error" for finding in bench.load().findings) == 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("sensor_port = 6006", "sensor_port = = 1", "not valid TOML"),
        ("sensor_port = 6006", "sensor_port = 6006.0", "a whole number"),
        ("sensor_port = 6006", 'sensor_port = "6006"', "a whole number"),
        ("sensor_port = 6006", "sensor_port = true", "a whole number"),
        ("designated_survivor = true", "enabled = 1", "true or false"),
        ("duration_ms = 2000", "duration_ms = -1", "milliseconds from 0"),
        ("above = 650", "above = nan", "finite"),
        ("above = 650", "above = inf", "finite"),
        ("above = 650", "above = true", "finite"),
        ("above = 650", "abvoe = 650", "Did you mean `above`"),
        ("[[redlines]]", "[[redline]]", "Did you mean `redlines`"),
        ("[[redlines]]", "[redlines]", "double brackets"),
        ("[fire]", "[[fire]]", "single brackets"),
        ("is_abort = true", "is_abrot = true", "Did you mean `is_abort`"),
        ("hold_ms = 1500", "hold_m = 1500", "Did you mean `hold_ms`"),
        ('then = "Vent"', 'tehn = "Vent"', "Did you mean `then`"),
        ("extended_ms = 3000", "extend_ms = 3000", "Did you mean `extended_ms`"),
        ("extended_ms = 3000", "is_abort = true  # astray", "under its [[states]] header"),
        ("interval_ms = 500", "interval_ms = 4000", "ball valves open"),
        ("board_id = 21", "board_id = 256", "from 1 to 255"),
        ('ip = "127.0.0.21"', 'ip = "0.0.0.0"', "one board's address"),
        ('ip = "127.0.0.71"', 'ip = "127.0.0.21"', "share the address"),
        ("board_id = 71", "board_id = 21", "share the id"),
        ("voltage_reference = 1", 'pt_type = "0-5V absolute"', "no conversion"),
        ("active_connectors = [1]", "active_connectors = [1, 1]", "twice"),
        ("Chamber = 2", "Chamber = 1", "both on connector 1"),
        ("Chamber = 2", "Chamber = 11", "cannot be read"),
        ("Chamber = 2", '" tank" = 2', "is taken"),
        ("Chamber = 2", '"Main current" = 2', "is taken"),
        ("Chamber = 2", '"PT1.CH3" = 2', "cannot be the role"),
        ("Chamber = 2", '"A\\u001b[2J" = 2', "printable"),
        ('Chamber = "physics"', 'Chamber = "physcis"', '"physics"'),
        ('["NO", 3, 12]', '["No", 3, 12]', "ambiguous"),
        ('["NO", 3, 12]', '["NO", 11, 12]', "from 1 to 10"),
        ('["NO", 3, 12]', '["NO", 2, 12]', "both on channel 2"),
        ('["NO", 3, 12]', '["NO", 3, 13]', "no board has that id"),
        ('["NO", 3, 12]', '["NO", 3, 21]', 'type is "PT"'),
        ('["NO", 3, 12]', '["NO", 3]', "[polarity, channel, board id]"),
        ('["NO", 3, 12]', '["NO", true, 12]', "[polarity, channel, board id]"),
        ('["NO", 3, 12]', '["NO", 3, 12, "pwm_ox"]', '"pwm_fuel" to one valve'),
        ('["NC", 1, 71]', '["NO", 1, 71]', "ball valve"),
        ('["NC", 1, 71]', '["NC", 3, 71]', "from 1 to 2"),
        ("id = 4\n", "id = 3  # again\n", "both have the id 3"),
        ('name = "Ready"', 'name = "ARMED"', "is taken"),
        ('state = "Fire"', 'state = "Fier"', 'Did you mean "Fire"'),
        ('sensor = "Tank"', 'sensor = "Tnak"', 'Did you mean "Tank"'),
    ],
)
def test_a_mistake_is_an_error_on_its_own_line(bench, old, new, words):
    bench.swap(old, new).expect("error", words, at=new.strip())


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('states = ["Fire",\n  "Fier"]', 'Did you mean "Fire"'),
        ("states = []", "no state"),
        ("below = 700", "Every reading"),
        ('action = "Vnet"', "is no state"),
        ('action = "Fire"', "burn state"),
        ('[safety]\nabort = "Abort"', "Did you mean `abort_state`"),
        ('[safety]\nabort_state = "Vent"', "not an abort state"),
        ('[safety]\nabort_state = "Nowhere"', "no state"),
        ('[peers]\nbench = "scripts"', "not an IPv4 address"),
        ('[peers]\n127.0.0.1 = "scripts"', "in quotes"),
        ("[valves.Mian]", 'Did you mean "Main"'),
        ("[valves.Main]\ncolour = 1", "travel_ms, energised_amps"),
        ("[pressure_limits.Tank]\nmeop = 600", "Did you mean `MEOP`"),
        ("[calibration_pga_pt]\nTank = 0", "above 0"),
        ("[calibration_fullscale_pt]", "Did you mean [calibration_full_scale_pt]"),
        ("[database]\nport = 70000", "65535"),
        ("[display]\nabove = 3", "[[redlines]]"),
        (board("cells", "LC", 41, "active_connectors = [1, 4]"), "cannot read connector 4"),
        ('[state_machine]\ntransitions_csv = "config/.."', "not a file's name"),
    ],
)
def test_a_faulty_addition_is_an_error_on_its_last_line(bench, lines, words):
    bench.add(lines).expect("error", words, at=lines.splitlines()[-1])


def test_a_redline_needs_a_limit_and_a_sensor_that_is_read(bench):
    bench.swap("above = 650\n", "").expect("error", "no limit", at="[[redlines]]")
    bench.swap('type = "PT"', 'type = "PT"\nenabled = false').expect("error", "disabled board", at="sensor =")


def test_no_states_is_said_plainly(bench):
    bench.files[CONFIG] = bench.files[CONFIG].split("[fire]")[0]
    bench.expect("error", "no usable [[states]]")


def test_a_config_packet_holds_71_solenoid_valves_and_no_more(bench):
    # 10 + 7 * 71 = 507 bytes, and the bench has three.
    roles = [f'V{n} = ["NC", {n % 10 + 1}, {103 + n // 10}]\n' for n in range(69)]
    for n in range(7):
        bench.add(board(f"a{n}", "ACTUATOR", 103 + n))
    bench.swap("[actuator_roles]\n", "[actuator_roles]\n" + "".join(roles[:68]))
    assert len(bench.profile().valves) == 72
    bench.swap("[actuator_roles]\n", "[actuator_roles]\n" + roles[68]).expect("error", "514 bytes")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (board("jack", "T7", 81, ""), "gives no channels"),
        (board("new", "STRAIN", 91), "gives no channels"),
        (board("cell", "LC", 41), "`voltage_reference = 1`"),
        (board("rtd", "RTD", 31, "active_connectors = [1]\nstale_ms = 100"), "stale between packets"),
        ('[boards.far]\ntype = "ENVIRONMENTAL"\nboard_id = 25\n[heartbeat_service]\nenabled = true\n'
         'broadcast_ip = "10.0.0.255"', "do not reach"),
        ("[sensor_roles_pt_2]\nLine = 1", "[sensor_roles_pt]"),
        ("[calibration_pga_pt]\nTnak = 500", 'Did you mean "Tank"'),
        ("[abort_pts]\nBottle = 40", "no sensor's role"),
        ("[pressure_limits.Bottle]\nNOP = 1", "attach to no pressure sensor"),
        ("[pressure_limits.Tank]\nNOP = 700\nMEOP = 660", "MEOP (660 psi) is below NOP"),
        ("[pressure_limits.Tank]\nPOP = 600", "above the proof pressure"),
        ('[[gui.pressure_bars]]\nrole = "Bottle"', "left out"),
        ('[[redlines]]\nsensor = "Tank"\nabove = 6500', "0 to 1000 psi"),
        ('[[redlines]]\nsensor = "Tank"\nbelow = 5\nstates = ["Vent"]', "only alarms"),
        ('states = ["Fire"]\nafter_ms = 2250', '"Fire" ends before'),
        ('action = "Armed"', "not a safing state"),
    ],
)  # fmt: skip
def test_what_dangles_or_looks_wrong_is_only_a_warning(bench, lines, words):
    bench.add(lines).expect("warning", words)
    assert bench.locked() == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("designated_survivor = true", "", "designated survivor"),
        ("is_safing = true", "", "no safing state"),
        ("active_connectors = [1]\n", "", 'no feedback, and may stick unseen: "Dump"'),
        ("Chamber = 2", "Chamber = 4", "`active_connectors = [1, 2, 3, 4]`"),
        ('Tank = "physics"', 'Tank = "cubic"', "redline guards are refused"),
        ('Tank = "physics"', "", 'script of "Press" cannot start'),
        ('Tank = "physics"', "", '`Tank = "physics"`'),
        ("interval_ms = 500", "interval_ms = 20", "100 ms, so that is used"),
    ],
)
def test_an_omission_is_a_warning(bench, old, new, words):
    bench.swap(old, new).expect("warning", words)


def test_dead_and_unknown_keys_of_diablo_are_ignored(bench):
    bench.swap('type = "PT"', 'type = "PT"\nnum_sensors = "many"\nmac = ""').give("Idle", 'description = "x"')
    bench.add(
        "[system]\nstate = 3\n[actuator_abbrev]\nFV = 1\n[pressure_mappings]\nA = 1\n[routing.pt]\nb = 2"
    )
    assert bench.load().findings == ()


def test_names_match_without_case_or_extra_spaces_and_say_so(bench):
    bench.swap('gate_actuator = "Main"', 'gate_actuator = " MAIN"').add('states = ["fire"]\naction = "vent"')
    bench.add('[valves."tank  vent"]\ntravel_ms = 80\nenergised_amps = 0.4')
    bench.expect("warning", 'Write "Main"', at=" MAIN")
    profile = bench.profile()
    assert profile.states["Fire"].hold.gate == "Main"
    assert (profile.redlines[0].states, profile.redlines[0].target) == (("Fire",), "Vent")
    assert (profile.valves["Tank Vent"].travel_ms, profile.valves["Tank Vent"].energised_amps) == (80, 0.4)


def test_redlines_get_names_of_their_own(bench):
    again = '[[redlines]]\nsensor = "PT1.CH1"\nabove = 650\n'
    bench.add(again + 'states = ["Fire"]').add(again + 'action = "alarm"').add(again + 'action = "Abort"')
    assert [(line.name, line.action) for line in bench.profile().redlines] == [
        ("Tank above 650 psi", "abort"),
        ("Tank above 650 psi in Fire", "abort"),
        ("Tank above 650 psi (3)", "alarm"),
        ("Tank above 650 psi (4)", "abort"),
    ]


def test_datasheets_take_the_role_then_the_board_then_the_default(bench):
    bench.add(board("loop", "PT", 22, "hp_pt_full_scale_psi = 3000\nactive_connectors = [1, 2]"))
    bench.add(board("cells", "LC", 41, "voltage_reference = 1\nactive_connectors = [1, 6]"))
    bench.add(board("tc", "TC", 51) + board("rtd", "RTD", 31))
    bench.add("[sensor_roles_loop]\nMain = 1\n[calibration_sense_resistor_loop]\nMain = 250")
    bench.add("[sensor_roles_cells]\nThrust = 6\n[calibration_full_scale_cells]\nThrust = 900")
    bench.add('[calibration_model_cells]\nThrust = "physics"\n[calibration.lc]\npga_gain = 1')
    channels = bench.profile().channels
    names = ["Tank", "PT1.CH3", "Main", "PT2.CH2", "Thrust", "LC1.CH1", "TC1.CH1", "RTD1.CH1"]
    assert [(channels[name].datasheet, channels[name].model != "physics") for name in names] == [
        (datasheets.Ratiometric(1000), False),
        (datasheets.Ratiometric(1000), True),
        (datasheets.CurrentLoop(3000, 250, 2.5), False),
        (datasheets.CurrentLoop(3000, 120, 2.5), False),
        (datasheets.LoadCell(900, 2, 1), False),
        (datasheets.LoadCell(300, 2, 1), True),
        (datasheets.Thermocouple(2.5), False),
        (datasheets.Rtd(2.5, 1000, 1000), False),
    ]


def test_old_spellings_and_fallbacks(bench):
    bench.swap('board_id = 21\nip = "127.0.0.21"', "id = 21").swap("[sensor_roles_pt]", "[sensor_roles]")
    bench.swap("duration_ms = 2000\nextended_ms = 3000\n", "").add(
        "[controller_service]\nfire_duration_ms = 700"
    )
    bench.add("[heartbeat_service]\nenabled = true\ninterval_ms = 800").swap("is_boot = true\n", "")
    profile = bench.profile()
    assert (profile.boards[21].ip, profile.channels["Tank"].board) == ("192.168.2.21", 21)
    assert (profile.states["Fire"].hold.duration_ms, profile.states["Fire"].hold.max_ms) == (700, 10_000)
    assert (profile.network.heartbeat_ms, profile.network.broadcast_ip) == (800, "127.255.255.255")
    assert profile.boot_state == "Idle"


def test_limits_attach_through_a_bar_else_by_slug(bench):
    assert [bar.label for bar in bench.profile().bars] == ["Tank", "Chamber"]
    bench.add("[pressure_limits.CHAMBER_]\nMEOP = 400")
    assert bench.profile().bars == (Bar(label="Chamber", sensors=("Chamber",)),)
    bench.add('[pressure_limits.Vessels]\nNOP = 500\n[[gui.pressure_bars]]\nlabel = "T"\nrole = "Tank"')
    bench.add('limits = "Vessels"\ncolor = "#f80"')
    bench.add('[[gui.pressure_bars]]\nlabel = "Both"\navg_roles = ["Tank", "Chamber"]\ncolor = "red;top:0"')
    profile = bench.profile()
    assert profile.limits == {"Tank": Limits(nop=500), "Chamber": Limits(meop=400)}
    assert [(bar.sensors, bar.color) for bar in profile.bars] == [
        (("Tank",), "#ff8800"),
        (("Tank", "Chamber"), None),
    ]


def test_s6_engine_state_follows_meaning_and_not_names_or_ids(bench):
    bench.give("Purge", 'engine_state = "post_fire"').swap("id = 5\n", "id = 200\n")
    bench.files = {
        name: text.replace("Fire", "Burn").replace("Armed", "X") for name, text in bench.files.items()
    }
    assert {name: state.engine_state for name, state in bench.profile().states.items()} == {
        **dict.fromkeys(["Idle", "X", "Abort"], EngineState.SAFE),
        **dict.fromkeys(["Press", "Ready", "Vent"], EngineState.PRESSURIZING),
        "Burn": EngineState.FIRING,
        "Purge": EngineState.POST_FIRE,
    }


@pytest.mark.parametrize(
    ("kind", "channels", "period_ms"),
    [("PT", 10, 120), ("TC", 4, 2000), ("RTD", 4, 2000), ("TC", 10, 4800), ("LC", 2, 800)],
)
def test_packet_periods_are_the_firmwares(kind, channels, period_ms):
    sender = Board(id=1, key="b", type=kind, ip="127.0.0.1", connectors=tuple(range(channels)))
    assert packet_period_ms(sender) == pytest.approx(period_ms, rel=0.02)


def test_persistence_is_rounded_up_to_whole_samples(bench):
    bench.add("for_ms = 40").add(board("cells", "LC", 41, "active_connectors = [1, 2]"))
    profile = bench.add('[[redlines]]\nsensor = "LC1.CH1"\nbelow = 5\nfor_ms = 40').profile()
    assert [worst_delay(profile, line).total_ms for line in profile.redlines] == [
        120 + 40 + 10,
        800 + 800 + 10,
    ]
