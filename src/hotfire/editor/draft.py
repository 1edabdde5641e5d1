"""The one draft of a profile, which all operators share. It lies over the profile's folder."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from hotfire.disk import replace_file
from hotfire.editor.files import MAX_FILES, EditError, check_name, read_files
from hotfire.profile.cameras import MOVE_IT, password_lines
from hotfire.profile.config import CONFIG
from hotfire.profile.folder import MAX_FILE_BYTES

FORMAT = 1
MAX_DRAFT_BYTES = 2 * 1024 * 1024


class _Change(Struct):
    base: bytes | None  # the folder's file when the change began
    content: bytes | None


class _Stored(Struct):
    format: int
    changes: dict[str, _Change] = {}
    authors: list[str] = []  # the latest is last


def version_of(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()[:16]


def _path(data: Path, folder: Path) -> Path:
    return data / "drafts" / f"{version_of(bytes(folder))}.json"


def discard(data: Path, folder: Path) -> None:
    _path(data, folder).unlink(missing_ok=True)


def _refuse_password(config: bytes | None, subject: str) -> None:
    if line := next(password_lines((config or b"").decode(errors="replace")), None):
        raise EditError(
            f"{subject} a password on line {line}, and every account can read the draft. {MOVE_IT}"
        )


class Draft:
    """As it is at this moment. Nothing is kept until `save`."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.folder, self._path = folder, _path(data, folder)
        self.on_disk = read_files(folder)
        _refuse_password(self.on_disk.get(CONFIG), f"{folder / CONFIG} holds")
        stored = self._read()
        self._changes = {n: c for n, c in stored.changes.items() if c.content != self.on_disk.get(n)}
        self.authors = stored.authors if self._changes else []

    @property
    def edits(self) -> dict[str, bytes | None]:
        return {name: change.content for name, change in self._changes.items()}

    @property
    def files(self) -> dict[str, bytes]:
        return {name: content for name, content in (self.on_disk | self.edits).items() if content is not None}

    @property
    def conflicts(self) -> dict[str, bytes | None]:
        """The files that have been changed in the folder too, each as it was before."""
        return {name: c.base for name, c in self._changes.items() if c.base != self.on_disk.get(name)}

    @property
    def revision(self) -> str:
        """It differs once the draft or the folder does."""
        return version_of(msgspec.msgpack.encode([self.on_disk, self._changes], order="sorted"))

    def text(self, name: str) -> str:
        """With its byte order mark and line endings. A file that is absent is empty."""
        try:
            return self.files.get(name, b"").decode()
        except UnicodeDecodeError:
            raise EditError(f"{name} is not UTF-8 text; save it as that in another program") from None

    def put(self, name: str, text: str | None) -> None:
        check_name(self.folder, name)
        if name not in self.on_disk and (self.folder / name).exists():
            raise EditError(f"the folder has a {name} that cannot be read")
        content = None if text is None else text.encode(errors="replace")
        if len(content or b"") > MAX_FILE_BYTES:
            raise EditError(f"{name} would be over {MAX_FILE_BYTES // 1024} KiB")
        if name == CONFIG:
            _refuse_password(content, f"{CONFIG} would hold")
        self._changes.setdefault(name, _Change(self.on_disk.get(name), None)).content = content
        if content == self.on_disk.get(name):
            self.revert(name)
        else:
            self._check_not_linked(name)

    def _check_not_linked(self, name: str) -> None:
        """Its other name would change with it, unchecked and unseen."""
        target = (self.folder / name).resolve()
        for other in self.on_disk.keys() - {name}:
            if (self.folder / other).is_symlink() and (self.folder / other).resolve() == target:
                raise EditError(f"{other} is a link to the same file as {name}, and would change too")

    def revert(self, name: str) -> None:
        self._changes.pop(name, None)

    def overrule(self, name: str) -> None:
        """Let the draft's file replace the one that was changed in the folder."""
        if name in self._changes:
            self._changes[name].base = self.on_disk.get(name)

    def save(self, author: str) -> None:
        size = sum(len(content or b"") for content in self.edits.values())
        if size > MAX_DRAFT_BYTES or len(self.files) > MAX_FILES:
            raise EditError(f"a draft holds at most {MAX_DRAFT_BYTES >> 20} MiB and {MAX_FILES} files")
        self.authors = [*(name for name in self.authors if name != author), author] if self._changes else []
        self._path.parent.mkdir(mode=0o700, exist_ok=True)  # it may hold a secret that no check knows
        replace_file(self._path, msgspec.json.encode(_Stored(FORMAT, self._changes, self.authors)))

    def _read(self) -> _Stored:
        try:
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
        except FileNotFoundError:
            return _Stored(FORMAT)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise EditError(f"the draft {self._path} is damaged ({error}); move it away") from None
        if stored.format != FORMAT:
            raise EditError(f"the draft {self._path} is of another version of hotfire; move it away")
        return stored
