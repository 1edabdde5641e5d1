"""Edits of a draft, on files."""

import difflib
import shutil
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace
from pydantic import TypeAdapter, ValidationError

from hotfire.calibration.book import Book
from hotfire.calibration.entry import Sensor
from hotfire.editor import files
from hotfire.editor.cautions import cautions
from hotfire.editor.changing import change
from hotfire.editor.draft import Draft, version_of
from hotfire.editor.edits import Edit
from hotfire.editor.files import EditError
from hotfire.editor.grid_text import GridText
from hotfire.editor.toml_text import TomlText
from hotfire.profile.load import load_profile
from hotfire.services.apply_link import needs_copy
from hotfire.sim.example import EXAMPLE

SHARED = Path(__file__).parents[3] / "shared" / "profiles"
CONFIG, POSITIONS = "config.toml", "state_machine_actuators.csv"
EDIT = TypeAdapter(Edit)


class Editor:
    def __init__(self, place, profile=EXAMPLE):
        self.data, self.folder = place, shutil.copytree(profile, place / "profile")

    @property
    def draft(self):
        return Draft(self.data, self.folder)

    def do(self, do, revision=None, **fields):
        draft = self.draft
        change(draft, EDIT.validate_python({"do": do, **fields}), revision or draft.revision, "operator-1")

    def write(self, file, text):
        self.do("write file", file=file, text=text, version=version_of(self.draft.files.get(file)))

    def load(self):
        return load_profile(self.folder, self.draft.edits)

    def changed_lines(self):
        return [
            line
            for name, new in self.draft.edits.items()
            for line in difflib.ndiff(
                (self.folder / name).read_bytes().decode().splitlines(True), new.decode().splitlines(True)
            )
            if line[0] in "+-"
        ]


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path)


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path


@pytest.mark.parametrize("profile", [EXAMPLE, SHARED / "le4", SHARED / "digital-twin"], ids=lambda p: p.name)
def test_changing_one_value_changes_one_line(profile):
    if not profile.exists():
        pytest.skip("Cal STAR's profiles are absent")
    text = "\ufeff" + (profile / CONFIG).read_text().replace("\n", "\r\n")
    for path in list(leaves(tomllib.loads(text[1:])))[::17]:
        config = TomlText(CONFIG, text)
        config.set(path, "changed")
        pairs = zip(text.split("\n"), config.text.split("\n"), strict=True)
        [(old, new)] = [pair for pair in pairs if pair[0] != pair[1]]
        assert '"changed"' in new
        assert new.endswith("\r")
        assert old.partition("  #")[2] == new.partition("  #")[2]


LAYOUTS = """\
top = 1
[[a]]
x = 1  # first

# About b
[b]
  inline = { k = 1, "j j" = 2 }
  d.e = 1
  list = [
    1,  # one
    2,
  ]

# More of a
[[a]]
x = 2"""


@pytest.mark.parametrize(
    ("act", "old", "new"),
    [
        (lambda t: t.set(("a", 0, "y"), True), "# first\n", "# first\ny = true\n"),
        (lambda t: t.set(("a", 2), {"x": 3}), "x = 2", "x = 2\n\n[[a]]\nx = 3"),
        (lambda t: t.set(("b", "inline", "k"), 5), "k = 1", "k = 5"),
        (lambda t: t.set(("b", "d", "f"), 2), "  d.e = 1\n", "  d.e = 1\n  d.f = 2\n"),
        (lambda t: t.set(("b", "list", 0), 7), "1,  # one", "7,  # one"),
        (lambda t: t.set(("b", "n n", "k"), 'a"b'), "  ]\n", '  ]\n\n[b."n n"]\nk = "a\\"b"\n'),
        (lambda t: t.remove(("a", 0)), "[[a]]\nx = 1  # first\n", ""),
        (lambda t: t.remove(("b", "list")), "  list = [\n    1,  # one\n    2,\n  ]\n", ""),
        (lambda t: t.rename(("b", "d"), "x y"), "d.e", '"x y".e'),
        (lambda t: t.rename(("b",), "c"), "[b]", "[c]"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_rest_of_a_toml_file_stays(act, old, new, ending):
    toml = TomlText(CONFIG, LAYOUTS.replace("\n", ending))
    act(toml)
    assert toml.text == LAYOUTS.replace(old, new).replace("\n", ending)


@pytest.mark.parametrize("path", [("top", "x"), ("a", 5, "x"), ("a", "x"), ("b", 0), ("a", 0)])
def test_a_path_that_does_not_fit_is_refused(path):
    with pytest.raises(EditError):
        TomlText(CONFIG, LAYOUTS).set(path, 1)


def test_a_table_from_a_spreadsheet_keeps_its_form():
    text = '\ufeffsep=;\r\n;Title;;\r\n;; "Idle"; Fire\r\n;"a;b"; "CLOSE"; open\r\n'
    grid = GridText("t.csv", text, ["Idle", "Fire"])
    grid.set("A;B", "Idle", "OPEN", "")
    assert grid.text == text.replace("CLOSE", "OPEN")
    grid.set("c", "New", "OPEN", "")
    assert grid.text.endswith('; Fire;New\r\n;"a;b"; "OPEN"; open;\r\n;c;;;OPEN\r\n')
    with pytest.raises(EditError, match=r"line 2 .* not a whole row"):
        GridText("t.csv", ",Idle,Fire\nshort,OPEN\n", ["Idle", "Fire"]).set("short", "Fire", "OPEN", "")


def test_renaming_leaves_the_same_stand(editor):
    before = editor.load()
    config = tomllib.loads((EXAMPLE / CONFIG).read_text())
    for index, state in enumerate(config["states"]):
        editor.do("rename", path=["states", index], name=f"{state['name']}, new")
    for name in ("Fuel Main", "Fuel Press", "Fuel Vent", "Igniter"):
        editor.do("rename", path=["actuator_roles", name], name=f"{name}, new")
    for name in ("Fuel Tank", "LOX Tank", "Chamber"):
        editor.do("rename", path=["sensor_roles_pt", name], name=f"{name}, new")
    after = editor.load()
    assert [(f.level, f.line) for f in after.findings] == [(f.level, f.line) for f in before.findings]
    for name, state in before.profile.states.items():
        renamed = after.profile.states[f"{name}, new"]
        assert renamed.lock is None
        assert renamed.exits == tuple(f"{each}, new" for each in state.exits)
        assert [(m.valve.removesuffix(", new"), m.open, m.delay_ms) for m in renamed.moves] == [
            (m.valve, m.open, m.delay_ms) for m in state.moves
        ]
    assert after.profile.limits["Chamber, new"] == before.profile.limits["Chamber"]
    assert b"pressure(FUEL_TANK_NEW)" in after.files["scripts/press.script"]


def test_adding_and_removing_keep_the_tables_in_step(editor):
    editor.do("add state", name="Hold", like="Vent")
    editor.do("set", path=["boards", "spare", "type"], value="ACTUATOR")
    editor.do("set", path=["boards", "spare", "board_id"], value=13)
    editor.do("set", path=["boards", "spare", "ip"], value="127.0.0.13")
    editor.do("add valve", name="Drain", polarity="NO", channel=1, board=13)
    editor.do("set cell", grid="transitions", row="Idle", column="Hold", value="1")
    states = editor.load().profile.states
    assert states["Hold"].moves == states["Vent"].moves
    assert [name for name, state in states.items() if "Hold" in state.exits] == ["Idle"]
    assert [move.open for move in states["Fire"].moves if move.valve == "Drain"] == [True]
    with pytest.raises(EditError, match="taken"):
        editor.do("add state", name="hold", like="Vent")

    editor.do("remove", path=["actuator_roles", "Drain"])
    editor.do("remove", path=["boards", "spare"])
    editor.do("remove", path=["states", len(states) - 1])
    assert editor.draft.edits == {}


def test_a_cell_with_line_breaks_stays_whole():
    note = '"checked,\nand tagged"'
    grid = GridText(
        "t.csv", f',Idle,"Fuel\nFill",Notes\r\na,0,1,{note}\r\nb,1,0,{note}\r\n', ["Idle", "Fuel Fill"]
    )
    grid.add_row("c", "0")
    grid.remove_row("a")
    grid.rename_column("Fuel Fill", "Fill")
    grid.set("b", "New", "1", "0")
    assert grid.text == f',Idle,"Fill",Notes,New\r\nb,1,0,{note},1\r\nc,0,0,0,0\r\n'


@pytest.mark.parametrize(
    ("do", "fields", "cause"),
    [
        ("add valve", {"name": "dump", "polarity": "NC", "channel": 9, "board": 11}, "leftover row"),
        ("rename", {"path": ["actuator_roles", "Igniter"], "name": "Dump"}, "leftover row"),
        ("add state", {"name": "Old", "like": "Idle"}, "leftover column"),
        ("rename", {"path": ["states", 1], "name": "Old"}, "leftover column"),
        ("add state", {"name": "=1+1", "like": "Idle"}, "formula"),
    ],
)
def test_a_new_name_takes_on_no_leftover_cells(editor, do, fields, cause):
    header, *rows = (editor.folder / POSITIONS).read_text().splitlines()
    rows.append("Dump" + ",OPEN" * header.count(","))
    (editor.folder / POSITIONS).write_text("\n".join([f"{header},Old", *(f"{row},OPEN" for row in rows)]))
    assert editor.load().profile
    with pytest.raises(EditError, match=cause):
        editor.do(do, **fields)


def test_a_states_new_name_does_not_turn_a_redline_into_an_alarm(editor):
    with pytest.raises(EditError, match="another action"):
        editor.do("rename", path=["states", list(editor.load().profile.states).index("Vent")], name="Alarm")


def test_a_file_in_another_encoding_is_not_rewritten(editor):
    (editor.folder / "notes.csv").write_bytes("a,1\nLOX,-183 °C\n".encode("cp1252"))
    with pytest.raises(EditError, match="not UTF-8"):
        editor.write("notes.csv", "a,2\nLOX,-183 \ufffdC\n")
    editor.write("notes.csv", None)
    assert editor.draft.edits == {"notes.csv": None}


def test_a_linked_file_is_edited_only_under_the_links_name(editor):
    target = (editor.folder / CONFIG).rename(editor.folder / "hot-fire.toml")
    (editor.folder / CONFIG).symlink_to(target.name)
    with pytest.raises(EditError, match="link to the same file"):
        editor.write(target.name, "unchecked")
    editor.do("set", path=["fire", "duration_ms"], value=4000)
    files.stage(editor.folder, editor.draft.edits)
    files.commit(editor.folder)
    assert (editor.folder / CONFIG).is_symlink()
    assert tomllib.loads(target.read_text())["fire"]["duration_ms"] == 4000


def test_what_a_new_name_does_besides_is_told(editor):
    def told():
        return list(cautions(running, editor.load().profile, book))

    editor.do("set", path=["fire", "state"], value="")
    config = TomlText(CONFIG, editor.draft.text(CONFIG))
    config.remove(("thrust_control",))
    editor.write(CONFIG, config.text)
    running = editor.load().profile
    states, tank = list(running.states), Sensor.all_of(running)["Fuel Tank"]
    book = Book(entries=(replace(tank.blank, shift=10),))
    editor.do("rename", path=["sensor_roles_pt", "LOX Tank"], name="Ox Tank")
    editor.do("rename", path=["states", states.index("Armed")], name="Live")
    assert told() == []
    editor.do("rename", path=["sensor_roles_pt", "Fuel Tank"], name="Ethanol Tank")
    assert "Fuel Tank would lose its calibration" in told()[0]
    editor.do("rename", path=["states", states.index("Fire")], name="Burn")
    assert "As Fire it is locked: it has no burn timer" in told()[1]
    editor.do("rename", path=["states", states.index("Vent")], name="Blow Down")
    assert "would move N2 Purge differently" in told()[2]


def test_typed_text_takes_the_files_endings(editor):
    (editor.folder / "scripts/press.script").write_bytes(b"\xef\xbb\xbfa = 1\r\nb = 2\nc = 3\r\n")
    editor.write("scripts/press.script", "a = 1\nb = 2\nd = 4\nc = 3\n")
    assert editor.changed_lines() == ["+ d = 4\r\n"]


def test_nobody_overwrites_what_they_have_not_seen(editor):
    seen = editor.draft
    editor.do("set", path=["fire", "duration_ms"], value=4000)
    with pytest.raises(EditError, match="someone has changed"):
        editor.do("set", seen.revision, path=["fire", "duration_ms"], value=3000)
    with pytest.raises(EditError, match="someone has changed"):
        editor.do("write file", file=CONFIG, text="", version=version_of(seen.files[CONFIG]))
    editor.do("write file", seen.revision, file=POSITIONS, text="", version=version_of(seen.files[POSITIONS]))

    with (editor.folder / CONFIG).open("a") as file:
        file.write("# by hand\n")
    assert list(editor.draft.conflicts) == [CONFIG]
    editor.do("set", path=["fire", "duration_ms"], value=3000)
    assert list(editor.draft.conflicts) == [CONFIG]
    editor.do("overrule file", file=CONFIG)
    assert editor.draft.conflicts == {}
    editor.do("revert file", file=CONFIG)
    assert editor.draft.files[CONFIG].endswith(b"# by hand\n")


@pytest.mark.parametrize(
    "name",
    ["../x.toml", "/x.toml", "scripts/../../x.script", "..", ".x.toml", "a\\b.toml", "x.py", "other/x.toml"],
)
def test_names_stay_inside_the_profile(editor, name):
    with pytest.raises(EditError, match="not the name of a profile's file"):
        editor.write(name, "x")


def test_links_out_of_the_profile_are_neither_read_nor_written(editor, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.toml").write_text("secret")
    shutil.rmtree(editor.folder / "scenarios")
    (editor.folder / "scenarios").symlink_to(tmp_path / "outside")
    assert "scenarios/secret.toml" not in editor.draft.files
    with pytest.raises(EditError, match="outside"):
        editor.write("scenarios/new.toml", "x")


def test_limits(editor):
    with pytest.raises(EditError, match="over 256 KiB"):
        editor.write("checklists/long.md", "é" * 200_000)
    with pytest.raises(ValidationError):
        editor.do("set cell", grid="positions", row="Igniter", column="Idle", value="OPEN\nIgniter")


def test_a_replacement_that_was_cut_short_is_finished(editor, monkeypatch):
    edits = {CONFIG: b"new", "checklists/new.md": b"list", POSITIONS: b"table", "plumbing.toml": None}
    before = files.read_files(editor.folder)
    files.stage(editor.folder, edits)
    files.finish_commit(editor.folder)
    assert files.read_files(editor.folder) == before

    syncs = iter([None, None])  # the third is the power cut
    with monkeypatch.context() as patch:
        patch.setattr(files, "sync_folder", lambda _: next(syncs))
        with pytest.raises(StopIteration):
            files.commit(editor.folder)
    after = {name: content for name, content in (before | edits).items() if content}
    assert files.read_files(editor.folder) not in (before, after)
    files.finish_commit(editor.folder)
    assert files.read_files(editor.folder) == after


def test_the_installed_example_is_never_written():
    assert needs_copy(EXAMPLE.resolve(), {CONFIG: b""})
