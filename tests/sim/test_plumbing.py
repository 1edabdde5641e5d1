import pytest

from hotfire.profile.plumbing import read_plumbing
from hotfire.profile.plumbing_checks import sealed_tanks
from hotfire.sim.example import EXAMPLE
from tests.sim.stands import example

TEXT = (EXAMPLE / "plumbing.toml").read_text()


def edited(old, new):
    """The findings after an edit of the example, and the line of that edit."""
    plumbing, findings = read_plumbing(TEXT.replace(old, new, 1), example().profile)
    return plumbing, findings, TEXT[: TEXT.index(old)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "version = 2", "Make it 1"),
        ("version = 1", "version = ", "not valid TOML"),
        ("version = 1", "deep = " + "[" * 5000, "nests deeper"),
        ("[supplies.Trailer]", "[suplies.Trailer]", "Did you mean `supplies`"),
        ('igniter = "Igniter"', 'ignitor = "Igniter"', "Did you mean `igniter`"),
        ("travel_ms = 800", "travel = 800", "Did you mean `travel_ms`"),
        ("volume_l = 9", "volume_l = 0", "greater than or equal to 0.001"),
        ("volume_l = 9", "volume_l = nan", "finite"),
        ("volume_l = 9", 'volume_l = "9"', "valid number"),
        (", cda_mm2 = 32.0 }", " }", "`cda_mm2` is missing"),
        ('{ from = "Trailer", to = "Bottle", cda_mm2 = 20 }', "5", "Make it a table"),
        ('kind = "fuel"', 'kind = "petrol"', "'fuel', 'oxidiser' or 'inert'"),
        ('liquid = "ethanol"', 'liquid = "ethanl"', 'Did you mean "ethanol"'),
        ("full_kg = 7.0", "full_kg = 8.76", "no room for gas"),
        ("full_kg = 7.0", "start_kg = 8\nfull_kg = 7.0", "more than its `full_kg`"),
        ('to = "Fuel Regulated"', 'to = "Fuel Regulatd"', 'Did you mean "Fuel Regulated"'),
        ('to = "Fuel Tank.top"', 'to = "Fuel Tank"', '"Fuel Tank.top" for its gas'),
        ('from = "Trailer"', 'from = "Bottle"', "to itself"),
        ('"LOX Manifold"]', '"LOX Manifold", "Ambient"]', "is taken"),
        ('"LOX Manifold"]', '"LOX Manifold", "x.top"]', "reserved"),
        ('"LOX Manifold"]', '"LOX Manifold", 5]', '"junctions" cannot hold 5'),
        ('"Thrust" = "chamber"', '"Thrust" = "Bottle"', "nothing to weigh"),
        ('"Thrust" = "chamber"', '"Fuel Main current" = "Bottle"', "measures no pressure"),
    ],
)
def test_errors_name_the_line_and_the_cause(old, new, words):
    plumbing, (finding,), line = edited(old, new)
    assert plumbing is None
    assert (finding.level, finding.file, finding.line) == ("error", "plumbing.toml", line)
    assert words in str(finding)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"Fuel Main" = {', '"fuel  main" = {'),
        ('to = "Fuel Tank.top"', 'to = "FUEL TANK.Top"'),
        ('"Thrust" = "chamber"', '"thrust" = "chamber"'),
        ('igniter = "Igniter"', 'igniter = "igniter"'),
    ],
)
def test_loose_spelling_is_understood_with_a_warning(old, new):
    plumbing, findings, line = edited(old, new)
    assert plumbing == example().plumbing
    assert [(finding.level, finding.line) for finding in findings] == [("warning", line)]


def test_a_valve_that_the_profile_lacks_is_left_out():
    plumbing, (finding,), _ = edited('"LOX Bleed" = {', '"Spare" = {')
    assert finding.level == "warning"
    assert set(example().plumbing.valves) - set(plumbing.valves) == {"LOX Bleed"}


@pytest.mark.parametrize(
    ("open_valves", "sealed"),
    [
        ([], ["Fuel Tank", "LOX Tank"]),
        (["Fuel Vent"], ["LOX Tank"]),
        (["Fuel Main", "LOX Bleed"], []),
        # Not backwards through a regulator, nor into a supply.
        (["Fuel Press", "LOX Press", "N2 Purge", "LOX Vent"], ["Fuel Tank"]),
        (["Fuel Supply", "LOX Supply"], ["Fuel Tank", "LOX Tank"]),
    ],
)
def test_sealed_tanks(open_valves, sealed):
    assert sealed_tanks(example().plumbing, open_valves) == sealed
