import pytest

from hotfire.checkout.ticking import Conditions, due
from hotfire.profile.load import load_profile
from hotfire.sim.faults import Fault
from tests.checkout.bench import Bench, edited

PAD = """\
---
author: pad
---
# Pad *lead*

Read this <b>first</b>.
<!-- - [ ] an old step `check: Chamber < 5` -->

## Set-up
1. [ ] Open the **main** [gate](http://example.com)
   and latch it
   * [X] Chain &amp; `lock`
   * a remark
2. [] Vented `Check: fuel_tank < 25 PSIG AND state == idle`

[ ] No bullet
[ ] ~~Old~~ <script>alert(1)</script>

| Done | Valve |
|---|---|
| [ ] | Fuel Vent `check: Fuel Vent is closed` |
"""


def load(tmp_path, content):
    profile = edited(tmp_path)
    (profile / "checklists" / "a.md").write_bytes(content if isinstance(content, bytes) else content.encode())
    loaded = load_profile(profile)
    return loaded, next((c for c in loaded.checks.checklists if c.file == "checklists/a.md"), None)


@pytest.mark.parametrize(
    "saved",
    [PAD, "\ufeff" + PAD.replace("\n", "\r\n"), PAD.replace("\n", "  \n") + "\n\n", PAD.replace(" ", "\xa0")],
    ids=range(4),
)
def test_markdown_as_people_write_it(tmp_path, saved):
    loaded, checklist = load(tmp_path, saved)
    assert (loaded.findings, checklist.title) == ((), "Pad lead")
    assert [(b.kind, b.line, b.text, len(b.clauses)) for b in checklist.blocks] == [
        ("text", 6, "Read this <b>first</b>.", 0),
        ("heading", 9, "Set-up", 0),
        ("item", 10, "Open the main gate and latch it", 0),
        ("item", 12, "Chain & lock", 0),
        ("text", 13, "a remark", 0),
        ("item", 14, "Vented", 2),
        ("item", 16, "No bullet", 0),
        ("item", 17, "~~Old~~ <script>alert(1)</script>", 0),
        ("text", 19, "Done | Valve", 0),
        ("item", 21, "Fuel Vent", 1),
    ]


def test_with_no_boxes_every_entry_is_an_item(tmp_path):
    _, checklist = load(tmp_path, "Steps:\n\n1. One\n\n   Take care.\n2. Two\n\t- Three\n")
    assert (checklist.title, [item.text for item in checklist.items]) == ("a", ["One", "Two", "Three"])


@pytest.mark.parametrize(
    ("condition", "message", "fix"),
    [
        ("Fule Tank < 25", 'no sensor "Fule Tank"', '"Fuel Tank"'),
        ("Fuel Tank < 2 bar", "is in psi", "psi"),
        ("Bottle > 3,500", "is not a condition", "Write"),
        ("Fuel Tank < 25 or Chamber < 5", "is not a condition", "and"),
        ("state is Redy", 'no state "Redy"', '"Ready"'),
        ("Thrust is stable", 'no pressure "Thrust"', "pressure"),
        ("Fuel Vent != open", 'no sensed valve "Fuel Vent !"', '"Fuel Vent"'),
        ("Fuel Tank !< 25", 'no sensor "Fuel Tank !"', '"Fuel Tank"'),
        ("!safe to approach", "is not a condition", "Write"),
        ("", "is not a condition", "Write"),
        ("Chamber < 5 and " * 30, "over 300 characters", "several"),
    ],
)
def test_a_bad_condition_is_a_finding_on_its_line(tmp_path, condition, message, fix):
    loaded, checklist = load(tmp_path, f"# A\n\n- [ ] One\n- [ ] Two `check: {condition}`\n")
    (finding,) = loaded.findings
    assert (finding.level, finding.file, finding.line) == ("warning", "checklists/a.md", 4)
    assert message in finding.message
    assert fix in finding.fix
    assert checklist.items[1].clauses == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- [ ] x\n" * 1001, "over 1000 items"),
        ("[" * 50_001, "over 50000 characters"),
        ("".join(f"{'  ' * depth}- [ ] x\n" for depth in range(10)), "nest too deeply"),
        ("# Notes\n\nOnly words.\n", "nothing to tick"),
        ("- [ ] One\n\nText\n\n    - [ ] Two\n", "set as code"),
        ("- [ ] One\n\n`check: Chamber < 5`\n", "belongs to no item"),
        ("- [ ] 20 °C".encode("cp1252"), "not UTF-8"),
    ],
    ids=range(7),
)
def test_nothing_is_dropped_in_silence(tmp_path, content, message):
    (finding,) = load(tmp_path, content)[0].findings
    assert (finding.file, message in finding.message) == ("checklists/a.md", True)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("[checkout.sensors.Chamber]\nnoize = 1", "`noize` is not a key"),
        ("[checkout.sensors.Chamber]\nrange = [5, -5]", "`range`"),
        ("[checkout.sensors.Chambre]\nnoise = 1", "hold for nothing"),
        ("[checkout.sensors.Thrust]\nrise_psi_min = 1", "only for a pressure"),
        ('[checkout.sensors.Chamber]\nsettle_in = ["Redy"]', "no state"),
    ],
)
def test_a_mistyped_limit_is_an_error(tmp_path, lines, message):
    (finding,) = load_profile(edited(tmp_path, new=f"\n{lines}\n")).findings
    assert (finding.level, message in finding.message) == ("error", True)


def test_a_condition_ticks_in_its_turn_and_only_on_a_sound_reading(tmp_path):
    text = "- [ ] Look\n- [ ] Low `check: Chamber < 5`\n- [ ] Safe `check: safe to approach`\n"
    _, checklist = load(tmp_path, text + "- [ ] `check: state is Vent`")
    bench = Bench(tmp_path / "profile").run(14)

    def ticks(ticked):
        conditions = Conditions(bench.profile, bench.watch, bench.stand.status())
        outcomes = {item.line: conditions.of(item) for item in checklist.items if item.condition}
        return [mark.line for mark in due(checklist, ticked, outcomes)]

    assert ticks(set()) == []
    assert ticks({1}) == [2, 3]
    for kind in ("frozen_sensor", "dead_sensor"):
        bench.stand.inject(Fault(kind, "Chamber"))
        bench.run(4)
        assert ticks({1}) == ticks({1, 2}) == []
