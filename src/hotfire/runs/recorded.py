"""The channels that a recording has: the stand's, from its layout, and those of publishers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Literal

from msgspec.structs import astuple, replace

from hotfire.calibration.curve import Calibration
from hotfire.journal.published import Component
from hotfire.journal.records import Calibrated
from hotfire.profile.model import SERVED_TYPES
from hotfire.profile.names import fold
from hotfire.runs.channels import PUBLISHED, Channels, RunChannel, Tare
from hotfire.runs.store import Manifest
from hotfire.telemetry.layout import STATE_ENTITY, ChannelLayout, Layout
from hotfire.wire.elodin.diablo import AIR_FIELDS, SENSOR_TABLES, T7_FIELDS


def layout_channels(layout: Layout) -> Iterator[RunChannel]:
    """All that the decoder yields, as at the run's start."""
    boards = {board.id: board for board in layout.boards}
    for sensor in layout.channels:
        board = boards[sensor.board]
        component, raw_component = _components(sensor, board.type)
        yield RunChannel(
            name=sensor.name,
            entity=sensor.entity,
            component=component,
            kind="sensor",
            family=sensor.family or _family(sensor.entity),
            unit=sensor.unit,
            role=sensor.role,
            calibrated=sensor.curve.calibrated,
            raw_is_float=board.encoding == "f" or board.type in SERVED_TYPES,
            raw_component=raw_component,
            key=sensor.name,
        )
    for name, unit in map(astuple, layout.signals):
        yield RunChannel(
            name=name, entity=name.rpartition(".")[0], component=name, kind="sensor", family=_family(name),
            unit=unit, raw_is_float=True, key=name,
        )  # fmt: skip
    for valve in layout.valves:
        yield _steps(valve.channel, valve.entity, "actuator_state", "valve")
    yield _steps(layout.state_channel, STATE_ENTITY, "current_state", "state")


def _components(sensor: ChannelLayout, board_type: str) -> tuple[str, str | None]:
    if board_type == "ENVIRONMENTAL":
        return f"{sensor.entity.partition('.')[0]}.{AIR_FIELDS.get(sensor.connector, 'value')}", None
    if sensor.formula or board_type == "ELODIN":
        return f"{sensor.entity}.value", None
    if board_type == "T7":
        if sensor.entity.endswith(".CJC"):
            return f"{sensor.entity}.temperature_c", None
        entity = sensor.entity.replace(".", "_Cal.", 1)
        return f"{entity}.{T7_FIELDS[sensor.unit]}", f"{entity}.raw_uv"
    code, value = (
        SENSOR_TABLES[board_type][2:4] if board_type in SENSOR_TABLES else ("raw_adc_counts", "value")
    )
    return f"{sensor.entity.replace('.', '_Cal.', 1)}.{value}", f"{sensor.entity}.{code}"


def _steps(name: str, entity: str, field: str, kind: Literal["valve", "state"]) -> RunChannel:
    return RunChannel(
        name=name, entity=entity, component=f"{entity}.{field}", kind=kind, family=_family(entity),
        role=None if name == entity else name, key=name,
    )  # fmt: skip


def _family(entity: str) -> str:
    return re.split(r"[\d.]", entity, maxsplit=1)[0]


def calibration_history(manifest: Manifest, records: Iterable[Calibrated]) -> list[Calibrated]:
    """Those of the start, then each record that changes something. Restatements do not."""
    current = {c.name: Calibration(channel=c.name, curve=c.curve) for c in manifest.layout.channels}
    history = [Calibrated(manifest.started_ns, calibration) for calibration in current.values()]
    for record in records:
        if current.get(record.calibration.channel, record.calibration) != record.calibration:
            current[record.calibration.channel] = record.calibration
            history.append(record)
    return history


def taken_names(layout: Layout) -> set[str]:
    """Folded, all that the stand's own channels are called, or may come to be."""
    channels = list(layout_channels(layout))
    aliases = {valve.name: valve.channel for valve in layout.valves}
    return Channels(channels, {channel.key: [] for channel in channels}, aliases, with_status=True).spellings


def published_channels(components: Iterable[Component], taken: set[str]) -> Iterator[RunChannel]:
    """For the live view and the stored run alike. A name that is taken is marked, and never hides another."""
    used = taken | {"time"}  # which is a CSV's first column
    for component in components:
        for key, given in component.channels():
            marks = chain([""], [" (published)"], (f" (published {number})" for number in count(2)))
            name = next(given + mark for mark in marks if fold(given + mark) not in used)
            used.add(fold(name))
            yield RunChannel(
                name=name, entity=name, component=name, kind="sensor", family=PUBLISHED, unit=component.unit,
                raw_is_float=True, key=key,
            )  # fmt: skip


def recorded_channels(
    manifest: Manifest, records: Iterable[Calibrated], published: Sequence[Component] = ()
) -> Channels:
    layout = manifest.layout
    flags: defaultdict[str, list[bool]] = defaultdict(list)
    tares: dict[str, list[Tare]] = {}
    for record in calibration_history(manifest, records):
        name, curve, code = record.calibration.channel, record.calibration.curve, record.calibration.tare_code
        flags[name].append(curve.calibrated)
        if code is not None or name in tares:
            offset = 0.0 if code is None else curve.value_at(code)
            tares.setdefault(name, []).append(Tare(manifest.to_utc(record.time_ns), offset))
    sources = {channel.name: channel.sources for channel in layout.channels}

    def judged(channel: RunChannel) -> RunChannel:
        names = [channel.name]
        for name in names:  # a derived value is only as good as its inputs
            names += [source for source in sources.get(name, ()) if source not in names]
        seen = [flags.get(name, [True]) for name in names]
        return replace(channel, calibrated=all(map(all, seen)), ever_calibrated=all(map(any, seen)))

    aliases = {valve.name: valve.channel for valve in layout.valves}
    others = published_channels(published, taken_names(layout)) if published else ()
    return Channels([*map(judged, layout_channels(layout)), *others], tares, aliases, with_status=True)
