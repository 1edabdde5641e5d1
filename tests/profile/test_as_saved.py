"""A profile's text files as people save them. Its tables are in test_tables.py."""

import pytest
from msgspec.structs import replace

from hotfire.profile.load import load_profile
from hotfire.runs.diablo.snapshot import read_snapshot
from hotfire.runs.store import RunError
from hotfire.sim.example import EXAMPLE
from hotfire.sim.scenario import load_scenario

FILES = ("config.toml", "plumbing.toml", "checklists/hot-fire.md")
SAME = {
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 9),
    "trailing blanks": lambda text: text.replace("\n", " \n") + "\n\n",
    "no last newline": str.rstrip,
}


def changed(name, change):
    return change((EXAMPLE / name).read_text("utf-8")).encode()


def meaning(change, folder):
    loaded = load_profile(EXAMPLE, {name: changed(name, change) for name in FILES})
    (folder / "nominal.toml").write_bytes(changed("scenarios/nominal.toml", change))
    scenario = load_scenario(folder / "nominal.toml", loaded.profile, loaded.plumbing)
    return replace(loaded.profile, digest=""), loaded.findings, loaded.plumbing, loaded.checks, scenario


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_the_way_that_they_are_saved_changes_nothing(tmp_path, change):
    assert meaning(change, tmp_path) == meaning(str, tmp_path)


@pytest.mark.parametrize("name", ["config.toml", "plumbing.toml"])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("\n", "\r", "CR alone"), (" = ", " =\xa0", "U+00A0"), ("\n[", "\n\ufeff[", "U+FEFF")],
)
def test_a_character_that_cannot_be_seen_is_named(name, old, new, words):
    loaded = load_profile(EXAMPLE, {name: changed(name, lambda text: text.replace(old, new))})
    assert loaded.profile is None
    assert words in loaded.findings[0].fix


@pytest.mark.parametrize(
    ("text", "words"),
    [("a." * 17 + "a = 1", "nests too deeply"), ("#" * 2**20, "1 MiB")],
    ids=["deep", "large"],
)
def test_a_diablo_snapshot_has_limits_too(tmp_path, text, words):
    (tmp_path / "run.toml").write_text(f"[boards]\n{text}")
    with pytest.raises(RunError, match=words):
        read_snapshot(tmp_path / "run.toml")
