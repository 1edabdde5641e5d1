"""The views of the plots that operators have saved: one file in the data folder, for every console."""

import threading
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, ValidationError

from hotfire.disk import replace_file
from hotfire.web.commands import Body

FILE = "views.json"
MAX_VIEWS = 50
_MAX_FILE_BYTES = 2 * 1024 * 1024

_ONE_LINE = r"^[^\x00-\x1f\x7f-\x9f]+$"
ViewName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=_ONE_LINE, max_length=40)]
_Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
_Chart = Annotated[list[_Name], Field(min_length=1, max_length=64)]

_writing = threading.Lock()


class ViewError(Exception):
    pass


class View(Body):
    name: ViewName
    charts: Annotated[list[_Chart], Field(min_length=1, max_length=12, description="Each lists channels")]
    valves: Annotated[list[_Name], Field(max_length=64)]
    span_s: Literal[10, 30, 60, 300]


class SavedView(View):
    revision: int
    saved_by: str


class _Shelf(Body):
    version: Literal[1]
    revision: int  # the last one given out, so that a name that is used again has a new one
    views: list[SavedView]


def _read(path: Path) -> _Shelf:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _Shelf.model_validate_json(file.read(_MAX_FILE_BYTES))
    except FileNotFoundError:
        return _Shelf(version=1, revision=0, views=[])
    except OSError as error:
        raise ViewError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ViewError(f"{path} is not UTF-8; mend it or move it away") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise ViewError(f"{path} is not a file of views ({cause}); mend it or move it away") from None


def _write(path: Path, shelf: _Shelf) -> None:
    try:
        replace_file(path, shelf.model_dump_json().encode())
    except OSError as error:
        raise ViewError(f"cannot write {path}: {error.strerror}") from None


def _take_out(shelf: _Shelf, name: str, revision: int | None) -> None:
    """Refuses unless the asker has seen the view that would be lost."""
    old = next((view for view in shelf.views if view.name.casefold() == name.casefold()), None)
    if old is None:
        return
    if revision is None:
        raise ViewError(f"{old.saved_by} has saved a view called {old.name} already")
    if revision != old.revision:
        raise ViewError(f"{old.saved_by} has changed {old.name} since you opened it")
    shelf.views.remove(old)


def read_views(data: Path) -> list[SavedView]:
    return sorted(_read(data / FILE).views, key=lambda view: view.name.casefold())


def save_view(data: Path, view: View, replaces: int | None, sender: str) -> None:
    with _writing:
        shelf = _read(data / FILE)
        _take_out(shelf, view.name, replaces)
        if len(shelf.views) >= MAX_VIEWS:
            raise ViewError(f"there are {MAX_VIEWS} views already; delete one first")
        shelf.revision += 1
        shelf.views.append(SavedView(**view.model_dump(), revision=shelf.revision, saved_by=sender))
        _write(data / FILE, shelf)


def delete_view(data: Path, name: str, revision: int) -> None:
    with _writing:
        shelf = _read(data / FILE)
        _take_out(shelf, name, revision)
        _write(data / FILE, shelf)
