"""The text files of a profile's folder: reading them, and replacing several as one."""

import contextlib
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from hotfire.disk import replace_file, sync_folder, sync_tree
from hotfire.profile.findings import HopelessError, Report, show
from hotfire.profile.folder import Folder

MAX_FILES = 400

Edits = Mapping[str, bytes | None]  # by file name; None is a file that is removed

_KINDS = ("*.toml", "*.[cC][sS][vV]", "scripts/*.script", "checklists/*.md", "scenarios/*.toml")
_PLAIN_NAME = re.compile(r"([a-z]+/)?[^./\\][^/\\]{0,99}")
_STAGED, _APPLYING = ".hotfire-staged", ".hotfire-applying"


class EditError(Exception):
    """Why the draft stays as it was, in words for the user."""


def is_editable(name: str) -> bool:
    """No name that passes leads out of a folder."""
    if not (name.isprintable() and _PLAIN_NAME.fullmatch(name)) or len(name.encode()) > 200:
        return False
    return any(kind.count("/") == name.count("/") and Path(name).match(kind) for kind in _KINDS)


def check_name(folder: Path, name: str) -> None:
    if not is_editable(name):
        kinds = "NAME.toml, NAME.csv, scripts/NAME.script, checklists/NAME.md or scenarios/NAME.toml"
        raise EditError(f"{show(name)} is not the name of a profile's file: use {kinds}")
    if not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve()):
        raise EditError(f"{name} is a link to somewhere outside the profile's folder")


def read_files(folder: Path) -> dict[str, bytes]:
    """Those that the checker could read too."""
    found = {path.relative_to(folder).as_posix() for kind in _KINDS for path in folder.glob(kind)}
    names = sorted(filter(is_editable, found))
    if len(names) > MAX_FILES:
        raise EditError(f"{folder} has over {MAX_FILES} text files; move the unused ones elsewhere")
    reader = Folder(folder, Report())
    for name in names:
        with contextlib.suppress(HopelessError):  # for its report, which nobody reads
            reader.text(name)
    return reader.files


def can_write(folder: Path, edits: Edits) -> bool:
    paths = [folder, *(path for name in edits for path in (folder / name, (folder / name).parent))]
    # The mode too, since root may write a file that someone has marked read-only.
    return all(os.access(path, os.W_OK) and path.stat().st_mode & 0o222 for path in paths if path.exists())


def stage(folder: Path, edits: Edits) -> None:
    """Put the new files on the disk, out of sight. After that, `commit` needs no more room."""
    unstage(folder)
    for name, content in edits.items():
        check_name(folder, name)
        staged = folder / _STAGED / ("removed" if content is None else "written") / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        replace_file(staged, content or b"")
        if (folder / name).exists():
            shutil.copymode(folder / name, staged)
    sync_tree(folder / _STAGED)


def unstage(folder: Path) -> None:
    shutil.rmtree(folder / _STAGED, ignore_errors=True)


def commit(folder: Path) -> None:
    """One rename decides it. If the power fails after that, `finish_commit` does the rest."""
    if (folder / _STAGED).exists():
        (folder / _STAGED).rename(folder / _APPLYING)
        sync_folder(folder)
        finish_commit(folder)


def finish_commit(folder: Path) -> None:
    applying = folder / _APPLYING
    if not os.path.isdir(applying):  # noqa: PTH112 - pathlib raises for a folder that may not be entered
        return
    for staged in [path for path in applying.glob("*/**/*") if path.is_file()]:
        kind, name = staged.relative_to(applying).as_posix().split("/", 1)
        check_name(folder, name)
        target = folder / name
        target.parent.mkdir(exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            target.unlink() if kind == "removed" else staged.replace(target.resolve())
        sync_folder(target.resolve().parent)
    shutil.rmtree(applying)
