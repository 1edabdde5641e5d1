"""A small stand, and journals for it that are written by hand."""

import re
from datetime import UTC, datetime
from pathlib import Path

from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import frames
from hotfire.journal.file import JournalWriter
from hotfire.journal.records import MS, SECOND, Received, Started
from hotfire.profile import datasheets
from hotfire.profile import model as m
from hotfire.runs.store import create_run, journal_path
from hotfire.wire import codec, packets

START_NS = 500 * SECOND
START = datetime(2026, 11, 7, 22, 3, 22, tzinfo=UTC)
START_UTC_NS = 1_794_089_002 * SECOND
BEGIN = Started(START_NS, None, False)
FILES = {"config.toml": b"\xef\xbb\xbf# bench\r\n", "scripts/purge.script": b"delay(1)\n"}


def pt(name, connector, model="physics"):
    return m.Channel(
        name=name, entity=f"PT1.CH{connector}", board=21, connector=connector, unit="psi",
        datasheet=datasheets.Ratiometric(1000), model=model,
    )  # fmt: skip


def profile(pts=("Fuel Tank", "Ox Tank"), states=((1, "Idle"), (16, "Fire")), **fields):
    coil = m.Channel(
        name="Fuel Main current",
        entity="ACT2.CH3",
        board=12,
        connector=3,
        unit="A",
        datasheet=datasheets.CoilCurrent(),
    )
    channels = [pt(pts[0], 5), pt(pts[1], 6, model="cubic"), coil]
    return m.Profile(
        name="bench",
        digest="0" * 64,
        boards={
            21: m.Board(
                id=21, key="pt", type="PT", ip="127.0.0.21", connectors=(5, 6), reference=1, settle_ms=100
            ),
            12: m.Board(id=12, key="valves", type="ACTUATOR", ip="127.0.0.12", connectors=(3,)),
        },
        channels={channel.name: channel for channel in channels},
        valves={"Fuel Main": m.Valve(name="Fuel Main", entity="ACT_CMD.B2.CH3", board=12, channel=3)},
        states={name: m.State(id=id_, name=name) for id_, name in states},
        boot_state=states[0][1],
        **fields,
    )


def at(ms):
    return START_NS + round(ms * MS)


def code(psi):
    """What a 1000 psi ratiometric sensor sends."""
    return round((0.1 + 0.8 * psi / 1000) * 2**31)


def samples(arrival_ms, stamps_ms, columns, board=21):
    encoding = "i" if board == 21 else "f"
    packet = packets.SensorData(
        encoding,
        tuple(columns),
        tuple(stamps_ms),
        tuple(map(tuple, columns.values())),
        timestamp_ms=stamps_ms[-1],
    )
    return Received(at(arrival_ms), board, codec.encode(packet))


def fuel(arrival_ms, *psi, uptime_ms=None):
    """A packet of Fuel Tank samples 10 ms apart, from a board that was up for 100 s when the run began."""
    newest_ms = 100_000 + arrival_ms if uptime_ms is None else uptime_ms
    stamps_ms = range(newest_ms - 10 * (len(psi) - 1), newest_ms + 1, 10)
    return samples(arrival_ms, stamps_ms, {5: map(code, psi)})


def framed(records, first=0):
    return [frames.pack(number, frames.encode_record(r)) for number, r in enumerate(records, first)]


def append(run, records, skip=0):
    writer = JournalWriter(journal_path(run))
    writer.append(framed(records, writer.next_number + skip))
    writer.close()


def record_run(data, records=(), stand=None, simulated=False, utc_ns=START_UTC_NS):
    stand = stand or profile()
    run = create_run(data, stand, FILES, datasheet_curves(stand), simulated, START_NS, utc_ns)
    append(run, [BEGIN, *records])
    return run


def damage_block(run, name, position=0):
    """Flip a bit among one channel's rows in the first piece."""
    opened = open_run(run)
    piece = opened.contents().pieces[0]
    rows = piece.blocks(opened.channels[name].key)[position].rows
    content = bytearray(piece.path.read_bytes())
    content[rows.offset + rows.length // 2] ^= 1
    piece.path.write_bytes(content)


def by_the_manual(library):
    """The names that the manual's lines for a library leave, when run in the current folder."""
    manual = (Path(__file__).parents[2] / "docs" / "runs.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (lines,) = [block for block in blocks if f"import {library}" in block]
    exec(lines, found := {})
    return found
