"""Which faults make which states unavailable."""

import pytest

from hotfire.profile.model import Hold
from tests.profile.bench import CONFIG, DELAYS, POSITIONS, SCRIPT, STATES, TRANSITIONS

FLOW = '[flow]\nreturn_target = "Vent"\nduration_ms = 500\nmax_ms = 900\ngate_actuator = "Press"'


@pytest.mark.parametrize(
    ("old", "new", "words", "locked"),
    [
        ("is_abort = true", "", 'Add `is_abort = true` to the [[states]] entry "Abort"', STATES),
        ("is_safing = true", "is_abort = true", '`abort_state = "Vent"`', STATES),
        ('state = "Fire"', 'state = ""', '`state = "Fire"`', ["Fire"]),
        ('expiry_target = "Purge"', "", "no `expiry_target`", ["Fire"]),
        ('expiry_target = "Purge"', 'expiry_target = "Fire"', "back to itself", ["Fire"]),
        ('expiry_target = "Purge"', 'expiry_target = "Prge"', 'Did you mean "Purge"', ["Fire"]),
        ("duration_ms = 2000", "duration_ms = 0", "above 0", ["Fire"]),
        ('gate_actuator = "Main"', 'gate_actuator = "Mian"', "is no valve", ["Fire"]),
        ('gate_actuator = "Main"', 'gate_actuator = "Dump"', "does not open its gate", ["Fire"]),
        ("hold_ms = 1500", "hold_ms = 0", "`hold_ms` above 0", ["Fire", "Purge"]),
        ("hold_ms = 1500", "", "`hold_ms` above 0", ["Fire", "Purge"]),
        ('then = "Vent"', "", "no `then`", ["Fire", "Purge"]),
        ('then = "Vent"', 'then = "Purge"', "back to itself", ["Fire", "Purge"]),
        ("script_timeout_ms = 5000", "", "needs a timeout", ["Press"]),
        ("script_timeout_ms = 5000", "script_timeout_ms = 600001", "needs a timeout", ["Press"]),
        ('script_return_target = "Ready"', "", '`script_return_target = "Ready"`', ["Press"]),
        ('script_return_target = "Ready"', 'script_return_target = "Press"', "other than", ["Press"]),
        ('script_timeout_target = "Vent"', 'script_timeout_target = "Gone"', "no state", ["Press"]),
        ('script_timeout_target = "Vent"', 'script_timeout_target = "Idle"', "does not allow", ["Press"]),
        ('"press.script"', '"pres.script"', '`script_file = "press.script"`', ["Press"]),
        ('"press.script"', '"../config.toml"', "cannot be a script's name", ["Press"]),
        ('name = "Ready"', 'name = "Ready"\nis_flow = true', "[flow]", ["Press", "Ready"]),
        ('name = "Fire"', 'name = "Fire"\nis_flow = true', "both the burn", ["Fire"]),
        ("board_id = 71", "board_id = 71\nenabled = false", 'must power "Dump"', ["Fire", "Purge"]),
    ],
)
def test_a_fault_locks_just_the_states_that_it_touches(bench, old, new, words, locked):
    bench.swap(old, new).expect("lock", words)
    assert bench.locked() == locked


@pytest.mark.parametrize("state", ["Idle", "Press", "Fire"])
def test_hold_ms_locks_a_state_that_is_timed_otherwise_or_never(bench, state):
    bench.give(state, 'hold_ms = 100\nthen = "Vent"').expect("lock", "Remove `hold_ms`", at="hold_ms = 100")
    assert bench.locked() == [state]


@pytest.mark.parametrize(
    ("file", "value", "words"),
    [(POSITIONS, "", "does not close"), (POSITIONS, "OPEN", "does not close"), (DELAYS, "2", "too late"),
     (DELAYS, "1.5", "less than 1.5")],
)  # fmt: skip
def test_the_next_state_must_close_the_gate_in_time(bench, file, value, words):
    bench.cell(file, "Main", "Purge", value).expect("lock", words, at="Main", file=file)
    assert bench.locked() == ["Fire"]


def test_a_script_fault_shows_its_line_column_and_caret(bench):
    bench.files[SCRIPT] = "\ufeffdelay(1)\r\nopen_valve(MIAN)\r\n"
    finding = bench.expect("lock", "column 12", at="MIAN", file=SCRIPT)
    _, line, caret = finding.message.split("\n")
    assert line[caret.index("^") :] == "MIAN)"
    press = bench.profile().states["Press"]
    assert (press.script, press.script_file) == (None, "press.script")
    assert press.lock.endswith("(scripts/press.script:2)")
    assert "\n" not in press.lock


def test_a_lock_spreads_through_a_scripts_own_transitions(bench):
    bench.add("transition_to(PURGE)", SCRIPT).cell(TRANSITIONS, "Press", "Purge", "1").swap(
        "hold_ms = 1500", ""
    )
    assert bench.locked() == ["Press", "Fire", "Purge"]


def test_a_locked_step_of_the_abort_chain_locks_everything(bench):
    bench.give("Abort", 'hold_ms = 500\nthen = "Vent"').give("Vent", "is_abort = true")
    bench.add('[safety]\nabort_state = "Abort"')
    assert [state.name for state in bench.profile().chain("Abort")] == ["Abort", "Vent"]
    assert bench.locked() == []
    bench.give("Vent", "hold_ms = 9").expect("lock", "Every state is locked")
    assert bench.locked() == STATES


def test_an_abort_state_cannot_run_a_script_or_move_nothing(bench):
    clean = dict(bench.files)
    assert bench.give("Abort", 'script_file = "press.script"').locked() == STATES
    bench.files = clean
    for valve in ("Main", "Press", "Tank Vent", "Dump"):
        bench.cell(POSITIONS, valve, "Abort", "")
    assert bench.locked() == STATES


def test_a_state_with_no_column_is_locked(bench):
    bench.add('[[states]]\nid = 9\nname = "Calibrate"').expect("lock", "no column", at="Idle", file=POSITIONS)
    assert bench.locked() == ["Calibrate"]


def test_a_stand_with_no_valves_needs_no_abort_state_or_positions(bench):
    config = bench.files[CONFIG].split("[actuator_roles]")[0] + '[[states]]\nid = 0\nname = "Watch"\n'
    bench.files = {CONFIG: config, TRANSITIONS: ",Watch\nWatch,1\n"}
    assert (bench.load().findings, bench.profile().abort_state) == ((), None)


def test_pwm_roles_lock_the_burn_unless_the_table_owns_them(bench):
    bench.swap("1, 12]", '1, 12, "pwm_fuel"]').swap("2, 12]", '2, 12, "pwm_ox"]')
    assert bench.locked() == ["Fire"]
    assert bench.add("[controller_service]\nsequencer_owns_valves = true").locked() == []


def test_a_disabled_boards_valve_is_dropped_where_nothing_powers_it(bench):
    bench.swap("board_id = 71", "board_id = 71\nenabled = false").cell(POSITIONS, "Dump", "Purge", "CLOSE")
    bench.expect("warning", 'left out: "Dump"', at="enabled = false")
    assert (list(bench.profile().valves), bench.locked()) == (["Main", "Press", "Tank Vent"], [])


def test_closing_a_normally_open_valve_takes_its_board(bench):
    bench.add('[boards.off]\ntype = "ACTUATOR"\nboard_id = 13\nenabled = false').swap("3, 12]", "3, 13]")
    assert bench.locked() == ["Press", "Ready", "Fire", "Purge"]


def test_a_flow_state_is_timed_by_flow(bench):
    hold = bench.give("Ready", "is_flow = true").add(FLOW).profile().states["Ready"].hold
    assert hold == Hold(kind="flow", duration_ms=500, then="Vent", max_ms=900, gate="Press")
    assert bench.give("Vent", "").give("Purge", "is_flow = true").locked() == ["Fire", "Purge"]


def test_the_table_cannot_refuse_a_timer(bench):
    bench.cell(TRANSITIONS, "Fire", "Purge", "0").expect(
        "warning", "no 1 there", at="Fire,0", file=TRANSITIONS
    )
    assert bench.locked() == []


def test_an_abort_ignores_its_delays(bench):
    bench.cell(DELAYS, "Main", "Abort", "2").expect("warning", "never waits", at="Main", file=DELAYS)
    assert bench.profile().states["Abort"].delay_ms("Main") == 0


def test_a_name_does_not_make_an_abort_state(bench):
    bench.swap("is_abort = true", "").give("Vent", "is_abort = true")
    bench.expect("warning", "never the name", at='name = "Abort"')
    assert bench.profile().abort_state == "Vent"


@pytest.mark.parametrize(
    ("state", "lines", "words"),
    [
        ("Vent", 'hold_ms = 1\nthen = "Purge"', "Purge -> Vent -> Purge"),
        ("Vent", 'hold_ms = 1\nthen = "Fire"', "Fire -> Purge -> Vent -> Fire"),
        ("Abort", 'hold_ms = 1\nthen = "Idle"', "Only an operator"),
        ("Idle", "is_abort = true", "boot state and an abort state"),
        ("Idle", "is_flow = true", "boot state and the flow state"),
        ("Idle", 'script_file = "press.script"', "boot state and scripted"),
        ("Fire", "is_abort = true", "an abort state and the burn state"),
        ("Fire", "is_safing = true", "a safing state and the burn state"),
    ],
)
def test_contradictions_are_errors(bench, state, lines, words):
    bench.give(state, lines).expect("error", words)


def test_a_redline_cannot_reach_the_burn_through_a_timer(bench):
    bench.give("Ready", 'hold_ms = 5\nthen = "Fire"').add('action = "Ready"').expect("error", "burn state")


def test_a_redline_cannot_reach_the_burn_through_a_script(bench):
    bench.give("Ready", 'hold_ms = 5\nthen = "Fire"').add('action = "Press"').expect("error", "burn state")


def test_a_burn_timer_that_times_nothing_is_told_whatever_the_states_are_called(bench):
    bench.swap('state = "Fire"', 'state = ""')
    bench.files = {name: text.replace("Fire", "Burn") for name, text in bench.files.items()}
    bench.expect("warning", "no state has the burn timer", at='state = ""')
