"""In a worker: reading, changing and checking the draft."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hotfire.calibration.book import Book
from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.store import Store
from hotfire.editor import lines
from hotfire.editor.cautions import cautions
from hotfire.editor.changing import change
from hotfire.editor.draft import Draft, version_of
from hotfire.editor.edits import Edit, GridName
from hotfire.editor.files import EditError, is_editable
from hotfire.editor.forms import GRIDS, Forms
from hotfire.editor.grid_text import GridText
from hotfire.profile.config import CONFIG
from hotfire.profile.difference import diff, text_of
from hotfire.profile.findings import still_standing
from hotfire.profile.load import Loaded, load_profile
from hotfire.profile.names import fold
from hotfire.profile.toml_lines import statements
from hotfire.services.apply_link import COPIES, needs_copy
from hotfire.services.frozen import frozen_profile
from hotfire.web import editor_messages as m
from hotfire.web.viewer.jobs import Folders, JobError


def revision(folders: Folders, source: str) -> str:
    with _draft(folders, source) as draft:
        return draft.revision


def view(folders: Folders, source: str, run: str, calibration: str) -> m.DraftView:
    with _draft(folders, source) as draft:
        return _view(draft, folders.local, frozen_profile(run), Store(Path(calibration)))


def edit(
    folders: Folders, source: str, run: str, calibration: str, wanted: Edit, seen: str, author: str
) -> m.DraftView:
    with _draft(folders, source) as draft:
        change(draft, wanted, seen, author)
        return _view(draft, folders.local, frozen_profile(run), Store(Path(calibration)))


@contextmanager
def _draft(folders: Folders, source: str) -> Iterator[Draft]:
    try:
        yield Draft(folders.local, Path(source))
    except EditError as error:
        raise JobError(409, str(error)) from None
    except OSError as error:
        raise JobError(507, f"the draft cannot be read or saved: {error.strerror}") from None


def _view(draft: Draft, data: Path, running: Loaded, store: Store) -> m.DraftView:
    loaded = load_profile(draft.folder, draft.edits)
    try:
        forms = Forms(draft)
    except EditError:
        forms = None
    paths = {
        line: list(statement.path)
        for statement in statements(forms.config.text.removeprefix(lines.BOM) if forms else "")
        for line in range(statement.line, statement.last_line + 1)
    }
    findings = still_standing(loaded.findings, store.calibrated(loaded.profile) if loaded.profile else ())
    return m.DraftView(
        revision=draft.revision,
        digest=loaded.profile.digest if loaded.profile else None,
        folder=str(draft.folder),
        copies=str(data / COPIES) if needs_copy(draft.folder, draft.edits) else None,
        authors=draft.authors,
        files=[
            m.DraftFile(name, version_of(each), text_of(each)) for name, each in sorted(draft.files.items())
        ],
        config=forms.config.data if forms else None,
        grids=[_grid(forms, which) for which in GRIDS] if forms else [],
        findings=[
            m.DraftFinding(
                f.level, f.file, f.line, paths.get(f.line) if f.file == CONFIG else None, f.message, f.fix
            )
            for f in findings
        ],
        new_locks=_new_locks(running, loaded),
        cautions=_cautions(running, loaded, store),
        differences=list(_differences(draft, running, loaded)),
    )


def _grid(forms: Forms, which: GridName) -> m.DraftGrid:
    try:
        grid = forms.grid(which)
    except EditError:
        return m.DraftGrid(which, forms.grid_file(which), None)
    names = forms.states if which == "transitions" else forms.keys("actuator_roles")
    line_of = {fold(row.cells[0]): row.line for row in reversed(grid.rows)}
    rows = [m.DraftRow(name, line_of.get(fold(name)), grid.cells(name, forms.states)) for name in names]
    return m.DraftGrid(which, grid.name, rows)


def _new_locks(running: Loaded, loaded: Loaded) -> list[m.NewLock]:
    before = running.profile.states.values() if running.profile else ()
    locked = {state.name for state in before if state.lock}
    states = loaded.profile.states.values() if loaded.profile else ()
    return [m.NewLock(state.name, state.lock) for state in states if state.lock and state.name not in locked]


def _cautions(running: Loaded, loaded: Loaded, store: Store) -> list[str]:
    try:
        book = store.read()
    except CalibrationError:
        book = Book()  # the calibrator raises the alarm
    return list(cautions(running.profile, loaded.profile, book)) if running.profile and loaded.profile else []


def _differences(draft: Draft, running: Loaded, loaded: Loaded) -> Iterator[m.DraftDifference]:
    old, new, conflicts = running.files, loaded.files | draft.files, draft.conflicts
    # After an error the checker may have stopped short of a file that only it can find.
    known = {name for name in old if is_editable(name) or loaded.profile}
    for name in sorted(known | set(loaded.files) | set(draft.edits)):
        before = old.get(name, None if name in loaded.files else draft.on_disk.get(name))
        if before != new.get(name) or name in draft.edits:
            conflict = _diff(name, conflicts[name], draft.on_disk.get(name)) if name in conflicts else None
            cells = _changed_cells(name, before, new.get(name), running)
            yield m.DraftDifference(
                name, _diff(name, before, new.get(name)), cells, name in draft.edits, conflict
            )


def _changed_cells(name: str, old: bytes | None, new: bytes | None, running: Loaded) -> list[str]:
    """One cell is hard to find in a diff of long rows."""
    if not (old and new and running.profile and name.lower().endswith(".csv")):
        return []
    try:
        before, after = (GridText(name, text_of(each), list(running.profile.states)) for each in (old, new))
    except EditError:
        return []
    states = [state for state in after.columns if state in before.columns]
    rows = {row.cells[0] for row in before.rows}
    return [
        f"{row}, under {state}: was {was or 'blank'}, is {now or 'blank'}"
        for row in (each.cells[0] for each in after.rows if each.cells[0] in rows)
        for state, was, now in zip(states, before.cells(row, states), after.cells(row, states), strict=True)
        if was != now
    ]


def _diff(name: str, old: bytes | None, new: bytes | None) -> str:
    found = diff(name, text_of(old or b""), text_of(new or b"")) if is_editable(name) else ["@@ not text"]
    title = ["@@ a new file"] if old is None else ["@@ the file is removed"] if new is None else []
    return "\n".join([*title, *found]) or "@@ every line reads the same"
