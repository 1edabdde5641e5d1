"""An imported run's version: its pieces again, with the corrected values worked out from the codes."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from hotfire.calibration.curve import Curve
from hotfire.runs import store
from hotfire.runs.channels import RunChannel, Tare, write_channels
from hotfire.runs.contents import style_of
from hotfire.runs.pieces import MemoryPiece, write_piece
from hotfire.runs.run import Run
from hotfire.runs.sealing import write_tables
from hotfire.runs.stored_piece import Piece
from hotfire.runs.version import Version
from hotfire.telemetry.conversion import convert
from hotfire.telemetry.samples import Samples, merged


def problem_with(run: Run, name: str, unit: str) -> str | None:
    """Why a sensor of an import cannot be read with another curve."""
    channel = next((each for each in run.channels.stored if each.name == name), None)
    if channel is None or not channel.raw_component:
        return "the import has no raw codes of it"
    if channel.family == "T7":
        return "the import has its microvolts, which are not the codes of a curve"
    return None if channel.unit == unit else f"the import has it in {channel.unit}, not {unit}"


def write_imported(run: Run, version: Version, draft: Path) -> None:
    contents, old = run.contents(), run.channels
    if contents.lacks_pieces:
        raise store.RunError("some of its pieces are lost, so a version would lack samples")
    curves = {old[name].key: curve for name, curve in version.curves.items()}
    channels = [replace(c, calibrated=True) if c.key in curves else c for c in old.stored]
    manifest = replace(run.manifest, version=version)
    for piece in contents.pieces:
        held = [channel for channel in channels if piece.blocks(channel.key)]
        samples = {channel.key: _samples(piece, channel.key, curves.get(channel.key)) for channel in held}
        again = MemoryPiece(piece.about.number, samples, piece.about.events, None)
        write_piece(draft, piece.about.number, again.encode(style_of(manifest, held)))
    tares = {c.key: _tares(run, c, curves[c.key]) if c.key in curves else old.tares(c) for c in old.stored}
    write_channels(draft, channels, tares)
    write_tables(draft, manifest, contents.events)
    store.write_manifest(draft, manifest)


def _samples(piece: Piece, key: str, curve: Curve | None) -> Samples:
    blocks = range(len(piece.blocks(key)))
    old = merged(Samples(*piece.columns(key, n, ("time", "raw", "value", "arrival"))) for n in blocks)
    return Samples(old.time_ns, old.raw, convert(curve, old.raw), old.arrival_ns) if curve else old


def _tares(run: Run, channel: RunChannel, curve: Curve) -> list[Tare]:
    """An import has a tare as a value. Its code is found from the samples for which it was in force."""
    tares = run.channels.tares(channel)
    samples = run.samples(channel.name) if tares else merged([])
    edges = [*samples.time_ns.searchsorted([tare.from_utc_ns for tare in tares]), len(samples)]
    return [
        Tare(
            tare.from_utc_ns, curve.value_at(_code_of(tare.offset, samples.take(slice(first, end)), channel))
        )
        if tare.offset and first < end
        else tare
        for tare, first, end in zip(tares, edges, edges[1:], strict=False)
    ]


def _code_of(value: float, samples: Samples, channel: RunChannel) -> float:
    known = samples.take(np.isfinite(samples.value) & np.isfinite(samples.raw))
    if len(known):
        nearest = np.abs(known.value - value).argmin()
        code, miss = float(known.raw[nearest]), value - float(known.value[nearest])
        if not miss:
            return code
        if np.ptp(known.value):
            return code + miss * float(np.polyfit(known.value - known.value.mean(), known.raw, 1)[0])
    raise store.RunError(f"the code at which {channel.name} was tared cannot be told from its samples")
