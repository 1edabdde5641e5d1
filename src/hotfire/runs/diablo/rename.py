"""Putting new names in an imported run. No sample changes."""

from pathlib import Path

from hotfire.runs import store
from hotfire.runs.channels import RunChannel, read_channels, write_channels
from hotfire.runs.contents import style_of
from hotfire.runs.pieces import MemoryPiece, StoredPiece, stored_pieces, write_piece
from hotfire.runs.sealing import write_tables
from hotfire.telemetry.decoder import Samples, merged
from hotfire.telemetry.events import LogLine


def rename(run: Path, channels: list[RunChannel], events: list[LogLine]) -> None:
    """`channels` are those that the run stores, and `events` take the place of all that it has."""
    manifest, old = store.read_manifest(run), read_channels(run)
    events = sorted(events, key=lambda line: line.time_ns)
    with store.writing(run):
        pieces, damage = stored_pieces(run)
        if damage or not pieces:
            raise store.RunError(f"run {run.name} is damaged, so it is left as it is")
        last = pieces[-1]  # which holds an imported run's events
        held = [channel for channel in old.stored if last.blocks(channel.key)]
        piece = MemoryPiece(last.about.number, {c.key: _samples(last, c.key) for c in held}, events, None)
        write_piece(run, last.about.number, piece.encode(style_of(manifest, held)))
        write_channels(run, channels, {channel.key: old.tares(channel) for channel in old.stored})
        write_tables(run, manifest, events)


def _samples(piece: StoredPiece, key: str) -> Samples:
    places = range(len(piece.blocks(key)))
    return merged(Samples(*piece.columns(key, n, ("time", "raw", "value", "arrival"))) for n in places)
