import pytest

from hotfire.journal.commands import ControllerReady, Note
from hotfire.journal.records import Requested
from hotfire.sim.player import Player
from hotfire.sim.scenario import ScenarioError, load_scenario
from tests.sim.stands import example, example_stand

IDLE = '{ expect = { state = "Idle" } }'


@pytest.fixture
def load(tmp_path):
    def load(*steps, content=None):
        path = tmp_path / "try.toml"
        path.write_bytes(content or ("steps = [\n" + ",\n".join(steps) + "\n]").encode())
        return load_scenario(path, example().profile, example().plumbing)

    return load


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('{ goo = "Armed" }', "Did you mean `go`"),
        ('{ go = "Armd" }', 'Did you mean "Armed"'),
        ('{ go = "Armed", wait_ms = 5 }', "go and wait_ms"),
        ("{ }", "nothing to do"),
        ('{ go = "Armed", timeout_ms = 5 }', "`timeout_ms` does not go with `go`"),
        ("{ abort = false }", "cannot be false"),
        ("{ wait_ms = -1 }", "cannot be -1"),
        ('{ open = "Main" }', 'no valve "Main"'),
        ('{ bypass = "x" }', "no redline"),
        ('{ inject = "fire" }', "'lost_link'"),
        ('{ inject = "stuck_valve" }', "needs a target"),
        ('{ inject = "delay", amount = 1e9 }', "up to 60000 ms"),
        ('{ clear = "delay" }', "No earlier step injects"),
        ("{ expect = {} }", "is empty"),
        ("{ until = { above = {} } }", "at least 1 item"),
        ('{ expect = { alarm = "" } }', "at least 1 character"),
        ('{ expect = { alarm = " " } }', 'cannot be " "'),
        ('{ expect = { stat = "Idle" } }', "Did you mean `state`"),
        ("{ expect = { above = { Chamber = nan } } }", "finite"),
        ("{ expect = { above = { Chamber = 1, chamber = 2 } } }", "twice"),
        ('{ expect = { closed = ["Fuel Main", "Nope"] } }', 'no valve "Nope"'),
        ('{ expect = { peak_below = { "Igniter current" = 1 } } }', "no plumbing.toml sensor"),
    ],
)
def test_a_bad_step_is_named_by_its_line(load, step, words):
    with pytest.raises(ScenarioError, match=r"try\.toml:3: error") as error:
        load(IDLE, step)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"# nothing", "`steps` is missing"),
        (b"steps = []", "expects nothing"),
        (b'steps = [{ go = "Armed" }, { wait_ms = 5 }]', "expects nothing"),
        (b"steps = [", "not valid TOML"),
        (b"steps = [5]", "a table"),
        (b"# \xff", "not UTF-8"),
        (b"#" * 300_000, "larger than 256 KiB"),
        (b"steps = [" + IDLE.encode() + b", { wait_ms = 1 }" * 200 + b"]", "at most 200"),
        (b"steps = [" + IDLE.encode() + b", { wait_ms = 2000000 }" * 2 + b"]", "60 minutes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file(load, content, words):
    with pytest.raises(ScenarioError, match=words):
        load(content=content)


def test_it_reads_the_same_as_notepad_saves_it_and_as_tables(load):
    content = b'\xef\xbb\xbf[[steps]]\r\ngo = "fuel  FILL"\r\n[[steps]]\r\nexpect.state = "idle"\r\n'
    assert load(content=content) == load('{ go = "Fuel Fill" }', IDLE)


def play(scenario):
    stand = example_stand()
    player = Player(scenario, stand, "a test", lambda _: None)
    assert player.play() == (player.problem is None)
    return player.problem, stand


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('{ go = "Fire" }', "refused (not allowed from Idle)"),
        ('{ go = "Armed", refused = "not allowed" }', "but it was done"),
        ('{ go = "Fire", refused = "blind" }', 'expected a refusal for "blind"'),
        ('{ until = { state = "Armed" }, timeout_ms = 50 }', "0.05 s in vain for state Armed (it is Idle)"),
        ("{ expect = { above = { Chamber = 5 } } }", "Chamber above 5 psi"),
        ("{ expect = { below = { Bottle = 3900 } } }", "Bottle below 3900 psi"),
        ("{ expect = { peak_above = { Bottle = 4001 } } }", "Bottle peak above 4001 psi (399"),
        ("{ expect = { peak_below = { Bottle = 3990 } } }", "Bottle peak below 3990 psi (399"),
        ('{ expect = { no_reading = ["Chamber"] } }', "no reading from Chamber"),
        ('{ expect = { open = ["Fuel Main"] } }', "it is 0% open"),
        ('{ expect = { closed = ["LOX Bleed"] } }', "it is 100% open"),
        ('{ expect = { alarm = "a" } }', "there is no alarm"),
        ('{ expect = { abort_cause = "a" } }', "there is no abort"),
    ],
)
def test_every_kind_of_expectation_can_be_missed(load, step, words):
    problem, _ = play(load(IDLE, step, IDLE))
    assert problem.startswith("at step 2 of 3")
    assert words in problem


def test_a_sensor_with_no_reading_is_not_below_anything_and_its_fault_is_cleared_and_noted(load):
    steps = '{ inject = "dead_sensor", target = "Chamber" }', "{ wait_ms = 1500 }"
    problem, stand = play(load(*steps, "{ expect = { below = { Chamber = 10 } } }"))
    assert "step 3" in problem
    assert stand.sim.active() == []
    asked = [r.request.command for r in stand.records if isinstance(r, Requested)]
    assert [command for command in asked if command != ControllerReady()] == [
        Note("fault injected: dead sensor (Chamber)"),
        Note("fault cleared: dead sensor (Chamber)"),
    ]


def test_the_operators_commands(load):
    scenario = load(
        '{ go = "Armed" }',
        '{ open = "N2 Purge", refused = "only in debug" }',
        '{ extend = true, refused = "no burn" }',
        '{ go = "Flow Test", hold_ms = 9000, refused = "3000" }',
        "{ debug = true }",
        '{ open = "N2 Purge" }',
        '{ close = "LOX Bleed" }',
        '{ until = { open = ["N2 Purge"], closed = ["LOX Bleed"], above = { "Fuel Injector" = 50 } } }',
        '{ bypass = "Fuel Tank above 600 psi" }',
        "{ abort = true }",
        '{ expect = { abort_cause = "called by a test", alarm = "abort" } }',
        '{ go = "Engine Abort" }',
        '{ go = "Idle" }',
        "{ acknowledge = true }",
        "{ expect = { no_alarms = true } }",
        "{ abort = true }",
        '{ inject = "reboot", target = "pt" }',
        "{ wait_ms = 4000 }",
        "{ expect = { no_alarms = true } }",
    )
    problem, stand = play(scenario)
    assert problem.startswith("at step 19 of 19: expected no alarms")
    assert stand.status().redlines[0].bypassed_by == "a test"
