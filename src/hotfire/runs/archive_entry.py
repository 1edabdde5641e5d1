"""An archive is laid out as a data folder, with one entry in `catalog/` for each run.

The entry is written last, and makes the run count. It also says which files belong to the run.
"""

import re

import msgspec
from msgspec import Struct

from hotfire.runs.catalog import RunSummary
from hotfire.runs.store import RunError

FORMAT = 1
CATALOG, RUNS, RECORDINGS = "catalog", "runs", "recordings"
MAX_ENTRY_BYTES = 32 * 2**20
# Not hidden, and so neither . nor .., with no separator and nothing that a terminal would obey.
_NAME = re.compile(r"(?!\.)[^/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,255}")


class File(Struct, frozen=True):
    size: int
    sha256: str  # in hex


class _Versioned(Struct, frozen=True):
    format: int


class Entry(_Versioned, frozen=True, kw_only=True):
    """The content of catalog/<id>.json."""

    summary: RunSummary
    files: dict[str, File]  # by path in runs/<id>/
    recordings: dict[str, File] = {}  # by path in recordings/, which is <recording>/<name>

    @property
    def identity(self) -> str:
        """Two runs of one name are the same run if this is. run.json never changes."""
        return self.files["run.json"].sha256


def entry_path(run_id: str) -> str:
    return f"{CATALOG}/{run_id}.json"


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def is_inside(path: str) -> bool:
    return all(map(is_name, path.split("/")))


def encode_entry(entry: Entry) -> bytes:
    return msgspec.json.encode(entry, order="deterministic") + b"\n"


def decode_entry(run_id: str, text: bytes) -> Entry:
    """Its paths are safe to join to a folder."""
    name = entry_path(run_id)
    try:
        if len(text) > MAX_ENTRY_BYTES:
            raise msgspec.DecodeError(f"it is larger than {MAX_ENTRY_BYTES // 2**20} MiB")
        version = msgspec.json.decode(text, type=_Versioned).format
        if version > FORMAT:
            raise RunError(f"{name} has format {version}, and this hotfire reads {FORMAT}: upgrade hotfire")
        entry = msgspec.json.decode(text, type=Entry)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RunError(f"{name} is damaged: {error}") from error
    if entry.summary.id != run_id or not is_name(run_id) or "run.json" not in entry.files:
        raise RunError(f"{name} is damaged: it does not describe that run")
    for path in (*entry.files, *entry.recordings):
        if not is_inside(path):
            raise RunError(f"{name} is refused: the path {path!r} is hidden or leads out of its folder")
    return entry
