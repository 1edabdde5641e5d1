"""An archive is laid out as a data folder, with one entry in `catalog/` for each run.

The entry is written last, and makes the run count. It also says which files belong to the run.
An update goes beside the files that it replaces, so that writing the entry makes all of it count at once.
"""

import hashlib
import re
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from hotfire.runs.catalog import RunSummary
from hotfire.runs.store import Manifest, RunError

FORMAT = 1
CATALOG, RUNS, RECORDINGS, UPDATES = "catalog", "runs", "recordings", "updates"
MAX_ENTRY_BYTES = 32 * 2**20
CHUNK_BYTES = 256 * 1024
NO_FIGURES = msgspec.Raw(b"null")
# Neither . nor .., with no separator and nothing that a terminal would obey.
_NAME = re.compile(r"(?!\.\.?$)[^/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,255}")


class File(Struct, frozen=True, omit_defaults=True):
    size: int
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    modified_ns: int = 0  # where it was written, by which the later of two versions is known
    crcs: bytes = b""  # of footage, which is read in parts: each chunk's CRC-32, as a little-endian u32
    is_update: bool = False  # see `stored_at`


class _Versioned(Struct, frozen=True):
    format: int


class Entry(_Versioned, frozen=True, kw_only=True):
    """The content of catalog/<id>.json."""

    identity: str  # two runs of one name are the same run if this is the same
    summary: RunSummary
    files: dict[str, File]  # by path in runs/<id>/
    recordings: dict[str, File] = {}  # by path in recordings/, which is <recording>/<name>
    problems: tuple[str, ...] = ()  # the damage that the run had before it was archived
    lacks: dict[str, str] = {}  # the recordings that a push had to leave out, and why
    other_descriptions: tuple[str, ...] = ()  # those that gave way to a later one
    figures: msgspec.Raw = NO_FIGURES  # for the campaign's tables, so that they need read nothing else


def identity_of(manifest: Manifest) -> str:
    """From the parts of run.json that stay when an imported run's channels are named afresh."""
    source = manifest.source
    start = manifest.started_ns, manifest.started_utc_ns, manifest.profile_digest, manifest.simulated
    origin = source and (source.id, source.sound_rows, source.tare_bytes, manifest.imported_ns)
    return hashlib.sha256(msgspec.json.encode((start, origin))).hexdigest()


def entry_path(run_id: str) -> str:
    return f"{CATALOG}/{run_id}.json"


def stored_at(path: str, file: File) -> str:
    """Where the archive has the content of runs/<id>/<name> or recordings/<recording>/<name>."""
    return f"{UPDATES}/{path.split('/')[1]}/{file.sha256}" if file.is_update else path


def is_name(name: str) -> bool:
    """Of a run or a recording. Drafts are hidden."""
    return bool(_NAME.fullmatch(name)) and not name.startswith(".")


def is_inside(path: str) -> bool:
    return all(map(_NAME.fullmatch, path.split("/")))


def _is_footage(path: str) -> bool:
    return path.count("/") == 1 and all(map(is_name, path.split("/")))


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
        if not is_inside(path) or (path in entry.recordings and not _is_footage(path)):
            raise RunError(f"{name} is refused: the path {path!r} leads out of its folder")
    return entry
