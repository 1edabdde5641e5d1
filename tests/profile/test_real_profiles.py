"""Cal STAR's two profiles, and the example."""

import re
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
import tomlkit

from hotfire.profile.datasheets import CurrentLoop
from hotfire.profile.load import load_profile
from hotfire.profile.model import Hold, Limits

_FIX = re.compile(
    r'(Set|Add|remove) `([^`]+)` (?:in|to|from) (?:\[(\w+)\]|the \[\[states\]\] entry "([^"]+)")'
)


def apply_fixes(folder, findings):
    """Do what each fix says, knowing nothing but its words."""
    config = tomlkit.parse((folder / "config.toml").read_text())
    for finding in findings:
        verb, line, title, state = _FIX.search(finding.fix).groups()
        table = config[title] if title else next(t for t in config["states"] if t["name"] == state)
        if verb == "remove":
            del table[line]
        else:
            table.update(tomlkit.parse(line).unwrap())
    (folder / "config.toml").write_text(tomlkit.dumps(config))


def locks(loaded):
    return [finding for finding in loaded.findings if finding.level == "lock"]


def copy(shared, name, tmp_path):
    return Path(shutil.copytree(shared / "profiles" / name, tmp_path / name, copy_function=shutil.copyfile))


def test_the_example_has_no_findings():
    loaded = load_profile(Path(str(files("hotfire") / "example")))
    assert loaded.findings == ()
    assert loaded.plumbing is not None


@pytest.mark.parametrize("name", ["le4", "digital-twin"])
def test_s5_a_real_profile_is_locked_until_its_fixes_are_applied(shared, tmp_path, name):
    folder = copy(shared, name, tmp_path)
    loaded = load_profile(folder)
    assert all(state.lock for state in loaded.profile.states.values())
    apply_fixes(folder, locks(loaded))
    mended = load_profile(folder)
    assert locks(mended) == []
    assert not any(state.lock for state in mended.profile.states.values())
    assert mended.profile.abort_state == "Vent"
    gate = "Fuel main" if name == "le4" else "Fuel Main"
    assert mended.profile.states["Fire"].hold == Hold(
        kind="burn", extendable=True, duration_ms=1000, then="Armed", max_ms=1000, gate=gate
    )


def test_le4_lacks_a_script_which_locks_only_its_state(shared, tmp_path):
    folder = copy(shared, "le4", tmp_path)
    apply_fixes(folder, [lock for lock in locks(load_profile(folder)) if "script" not in lock.message])
    profile = load_profile(folder).profile
    assert [name for name, state in profile.states.items() if state.lock] == ["Dynamic Test"]
    assert list(profile.boards) == [21, 22, 12, 14, 42, 71]
    assert profile.channels["COPV-PT-R"].datasheet == CurrentLoop(5000, 120, 2.5)
    assert profile.limits["FT-PT-R"] == Limits(nop=585, meop=838)
    assert [name for name, valve in profile.valves.items() if valve.is_ball] == ["Ox Vent", "Ox Fill"]

    folder.chmod(0o755)
    (folder / "scripts").mkdir()
    (folder / "scripts/dynamic_test.script").write_text("while pressure(COPV_PT_R) < 9:\n    delay(1)\n")
    assert load_profile(folder).profile.states["Dynamic Test"].script.program.sensors == ("COPV-PT-R",)


def test_the_digital_twins_oddities_are_kept_or_told(shared):
    loaded = load_profile(shared / "profiles/digital-twin")
    fire = loaded.profile.states["Fire"]
    assert (fire.delay_ms("Fuel Main"), fire.delay_ms("Ox Main")) == (1000, 0)
    assert [name for name, v in loaded.profile.valves.items() if v.normally_open] == ["fuel vent", "lox vent"]
    warnings = "\n".join(finding.message for finding in loaded.findings)
    assert "POP (1000 psi) is below" in warnings
    assert '"Ox Upstream" is no sensor' in warnings
