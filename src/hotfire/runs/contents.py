"""All the pieces of a run at one moment: the sealed ones, and the journal wherever there is none."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hotfire.journal.published import Component, learn
from hotfire.journal.records import Calibrated
from hotfire.runs import store
from hotfire.runs.channels import RunChannel
from hotfire.runs.cutter import PIECE_BYTES, Cutter
from hotfire.runs.index import Block, Stretch
from hotfire.runs.location import AnyPath
from hotfire.runs.parquet import metadata_of
from hotfire.runs.pieces import Column, MemoryPiece, Style, piece_paths
from hotfire.runs.recorded import layout_channels
from hotfire.runs.stored_piece import DamagedError, Piece, StoredPiece, stored_pieces
from hotfire.runs.thinning import Points
from hotfire.telemetry.events import LogLine

NO_JOURNAL = "the journal is missing"


def style_of(manifest: store.Manifest, channels: Sequence[RunChannel] | None = None) -> Style:
    channels = list(layout_channels(manifest.layout)) if channels is None else channels
    discrete = {channel.key for channel in channels if channel.discrete}
    return Style(discrete, manifest.source is None, metadata_of(manifest, channels))


def stretches(pieces: Sequence[Piece]) -> list[Stretch]:
    return [piece.about.stretch for piece in pieces if piece.about.stretch]


def sealed_bytes(pieces: Sequence[Piece]) -> int:
    """How far into the journal they reach."""
    return max((stretch.end.offset for stretch in stretches(pieces)), default=0)


def published_in(parts: Sequence[Stretch]) -> list[Component]:
    known: dict[str, Component] = {}
    for stretch in parts:
        learn(known, stretch.published)
    return list(known.values())


class _Seen(NamedTuple):
    start: int  # the offset at which the sealed pieces end
    inode: int
    size: int
    changed_ns: int


class _Unsealed:
    """The pieces of a part of the journal. Full ones go to a scratch folder, so memory stays bounded."""

    def __init__(self, stop: int | None) -> None:
        self._stop = stop
        self._lock = Lock()
        self._cutter: Cutter | None = None
        self._seen = _Seen(0, 0, 0, 0)
        self._pieces: list[Piece] = []  # the last may still be filling

    def pieces(self, run: AnyPath, manifest: store.Manifest, earlier: Sequence[Piece]) -> list[Piece]:
        """Those that follow the earlier ones."""
        before = stretches(earlier)
        with self._lock:
            stat = store.journal_path(run).stat()
            seen = _Seen(before[-1].end.offset if before else 0, stat.st_ino, stat.st_size, stat.st_ctime_ns)
            if seen != self._seen:
                cutter, self._cutter = self._cutter, None  # one that fails midway is not used again
                if not (
                    cutter and self._can_go_on(cutter, seen) and self._read(cutter, manifest, seen.start)
                ):
                    cutter, self._pieces = Cutter(run, manifest, before), []
                    self._read(cutter, manifest, seen.start)
                self._cutter, self._seen = cutter, seen
            return self._pieces[:]

    def _can_go_on(self, cutter: Cutter, seen: _Seen) -> bool:
        """Whether the run has merely grown, and by so little that catching up beats starting afresh."""
        old = self._seen
        has_grown = seen.inode == old.inode and (seen.size > old.size or seen.changed_ns == old.changed_ns)
        return has_grown and old.start <= seen.start <= cutter.position.offset + 2 * PIECE_BYTES

    def _read(self, cutter: Cutter, manifest: store.Manifest, start: int) -> bool:
        """Returns whether what it has then begins at `start`."""

        def is_wanted(piece: Piece) -> bool:
            return stretches([piece])[0].end.offset > start

        pieces: list[Piece] = [p for p in self._pieces if isinstance(p, StoredPiece) and is_wanted(p)]
        pieces += (_set_aside(p, style_of(manifest)) for p in cutter.advance(self._stop) if is_wanted(p))
        if rest := cutter.rest():
            pieces.append(rest)
        self._pieces = pieces
        return bool(pieces) and stretches(pieces)[0].start.offset == start


@lru_cache(maxsize=4)
def _unsealed(_run: str, stop: int | None) -> _Unsealed:
    return _Unsealed(stop)


def _set_aside(piece: MemoryPiece, style: Style) -> StoredPiece:
    folder = Path(tempfile.mkdtemp(prefix="hotfire-piece-"))
    try:
        paths = piece_paths(folder, piece.about.number)
        for path, content in zip(paths, piece.encode(style), strict=True):
            path.parent.mkdir()
            path.write_bytes(content)
    except BaseException:
        shutil.rmtree(folder)
        raise
    stored = StoredPiece(paths[1])
    weakref.finalize(stored, shutil.rmtree, folder, ignore_errors=True)
    return stored


class Place(NamedTuple):
    """Where a block is."""

    piece: int
    key: str
    position: int  # among that channel's blocks in the piece
    block: Block


class Contents:
    def __init__(self, run: AnyPath, manifest: store.Manifest, damage: dict[str, None]) -> None:
        """Whatever is found damaged, now or later, is added to the keys of `damage`."""
        self._run, self._manifest, self._damage = run, manifest, damage
        self.pieces: list[Piece] = []
        self.lacks_pieces = False  # which nothing stands in for, so any channel may have lost samples
        with store.reading(run):
            sealed, errors = stored_pieces(run, manifest.imported_pieces)
            damage |= dict.fromkeys(map(str, errors))
            if manifest.source:
                self.pieces += sealed
                self.lacks_pieces = bool(errors)
            elif not self._chain(sealed):
                self.lacks_pieces |= bool(errors)

    def _chain(self, sealed: list[StoredPiece]) -> bool:
        """Returns whether the journal is there, and reaches as far as the pieces."""
        offset = 0
        for piece in sealed:
            stretch = piece.about.stretch
            if stretch is None or stretch.start.offset < offset:
                continue
            if stretch.start.offset > offset:
                self._damage[f"the piece before index/{piece.index.name} cannot be used"] = None
                made = self._from_journal(self.pieces, stretch.start.offset)
                self.pieces += made
                self.lacks_pieces |= not made or stretches(made)[-1].end != stretch.start
            self.pieces.append(piece)
            offset = stretch.end.offset
        journal = store.journal_path(self._run)
        if not journal.exists():
            self._damage[NO_JOURNAL] = None
            return False
        size = journal.stat().st_size
        if size > offset:
            self.pieces += self._from_journal(self.pieces, None)
        elif size < offset:
            self._damage["the journal is cut short"] = None
        return size >= offset

    def _from_journal(self, earlier: Sequence[Piece], stop: int | None) -> list[Piece]:
        with store.reading(self._run):
            if not store.journal_path(self._run).exists():
                return []
            return _unsealed(str(self._run), stop).pieces(self._run, self._manifest, earlier)

    @property
    def events(self) -> list[LogLine]:
        return [line for piece in self.pieces for line in piece.about.events]

    @property
    def calibrated(self) -> list[Calibrated]:
        return [record for stretch in stretches(self.pieces) for record in stretch.calibrated]

    @property
    def published(self) -> list[Component]:
        return published_in(stretches(self.pieces))

    def note(self, error: DamagedError) -> None:
        self._damage[str(error)] = None

    def places(self, key: str) -> Iterator[Place]:
        for number, piece in enumerate(self.pieces):
            for position, block in enumerate(piece.blocks(key)):
                yield Place(number, key, position, block)

    def view(self, place: Place, name: str) -> Points | None:
        piece, view = self.pieces[place.piece], place.block.views.get(name)
        if view and isinstance(piece, StoredPiece):
            try:
                return piece.view(view)
            except DamagedError as error:
                self.note(error)
        return None

    def columns(self, place: Place, names: Sequence[Column]) -> list[NDArray[Any]] | None:
        """None for a block that is damaged, and that the journal cannot replace."""
        try:
            return self.pieces[place.piece].columns(place.key, place.position, names)
        except DamagedError as error:
            self.note(error)
        again = self.made_again(place.piece)
        if again is None or place.position >= len(again.blocks(place.key)):
            return None
        return again.columns(place.key, place.position, names)

    def made_again(self, number: int) -> Piece | None:
        stretch = self.pieces[number].about.stretch
        if stretch is None:
            return None
        return next(iter(self._from_journal(self.pieces[:number], stretch.end.offset)), None)
