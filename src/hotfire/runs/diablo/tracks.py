"""Which components make which channel.

A connector is recorded twice: as it arrived (`PT1.CH5`) and converted (`PT1_Cal.CH5`), the second perhaps
with fewer rows. Its channel is the converted one, with the codes that it was converted from. Every other
component becomes a channel too, but for the stamps, which become times.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hotfire.runs.channels import RunChannel
from hotfire.runs.diablo import table_map as tables
from hotfire.runs.diablo import values
from hotfire.runs.diablo.clocks import Clock, beside, clock_of, first_write_us, pairs
from hotfire.runs.diablo.component import Block, Component
from hotfire.runs.diablo.values import Column, Convert
from hotfire.telemetry.layout import STATE_ENTITY
from hotfire.telemetry.samples import Samples
from hotfire.wire.elodin.diablo import STATUS_UNCALIBRATED


@dataclass(slots=True)
class Track:
    """A channel, and how to read it. It is named by its hardware until a snapshot is applied."""

    channel: RunChannel
    component: Component
    clock: Clock
    convert: Convert = values.plain
    element: int = 0
    codes: Component | None = None
    status: Component | None = None
    blanks: int = 0  # samples so far with no value

    def samples(self) -> Iterator[Samples]:
        signed = self.channel.family in tables.SIGNED_FAMILIES
        holds_codes = self.component.name.lower().endswith((*tables.CAL_CODES, *tables.RAW_CODES))
        rows = zip(self.clock.times_us(self.component), beside(self.codes), beside(self.status), strict=False)
        for (block, times_us), codes, status in rows:
            count = len(times_us)
            numbers = _numbers(block.values[:, self.element], signed and holds_codes)
            value, raw = self.convert(numbers, _column(codes, count, signed), _column(status, count))
            self.blanks += int(np.isnan(value).sum())
            yield Samples(times_us * 1000, raw, value, block.written_us * 1000)


class _Entity:
    """Hands out each of its fields once."""

    def __init__(self, name: str, fields: dict[str, Component]) -> None:
        self.name, self.fields = name, fields
        stamps = fields.get(tables.STAMP)
        self._clock = clock_of(stamps)
        if self._clock.stamps and any(
            pairs(self._clock.stamps, f) for f in fields.values() if f is not stamps
        ):
            del fields[tables.STAMP]

    def first_of(self, fields: Iterable[str]) -> str | None:
        return next(
            (field for field in fields if field in self.fields and self.fields[field].width == 1), None
        )

    def take(self, field: str, convert: Convert = values.plain, /, **about: Any) -> Track:
        component = self.fields.pop(field)
        clock = self._clock if self._clock.stamps and pairs(self._clock.stamps, component) else Clock()
        name = f"{self.name}.{field}" if self.name else field
        channel = RunChannel(
            name=name,
            entity=self.name or name,
            component=name,
            kind="sensor",
            family=tables.family_of(self.name),
            unit=tables.UNITS.get(field, ""),
            clock=clock.kind,
        )
        return Track(replace(channel, **about), component, clock, convert)

    def rest(self) -> Iterator[Track]:
        for field in list(self.fields):
            track = self.take(field, field=tables.use_of(self.name, field))
            if track.component.width == 1:
                yield track
                continue
            for element in range(track.component.width):
                name = f"{track.channel.name}.{element}"
                channel = replace(track.channel, name=name, component=name)
                yield Track(channel, track.component, track.clock, element=element)


def tracks_of(components: list[Component], loop_floors: dict[str, float]) -> list[Track]:
    entities = {name: _Entity(name, fields) for name, fields in _by_entity(components).items()}
    tracks = []
    for name in dict.fromkeys(
        name.replace("_Cal.", ".") for name in entities if tables.SENSOR.fullmatch(name)
    ):
        raw, cal = (entities.get(n) or _Entity(n, {}) for n in (name, name.replace(".", "_Cal.")))
        if track := _sensor(raw, cal, loop_floors.get(name.partition(".")[0], -np.inf)):
            tracks.append(track)
    for name, entity in entities.items():
        if tables.VALVE.fullmatch(name) and entity.first_of(["actuator_state"]):
            tracks.append(entity.take("actuator_state", values.level, name=name, kind="valve"))
        elif name == STATE_ENTITY and entity.first_of(["current_state"]):
            tracks.append(entity.take("current_state", values.level, name="State", kind="state"))
    return tracks + [track for entity in entities.values() for track in entity.rest()]


def _by_entity(components: list[Component]) -> dict[str, dict[str, Component]]:
    """In the order in which people count, so that CH2 comes before CH10."""
    entities: defaultdict[str, dict[str, Component]] = defaultdict(dict)
    for component in sorted(components, key=lambda component: tables.counting_order(component.name)):
        if component.rows:
            entity, field = tables.split(component.name)
            while field in entities[entity]:
                field += "'"  # nothing stops two components from having one name
            entities[entity][field] = component
    return entities


def _sensor(raw: _Entity, cal: _Entity, floor: float) -> Track | None:
    family = tables.family_of(raw.name)
    reading, raw_codes, cal_codes = (
        cal.first_of(tables.READINGS), raw.first_of(tables.RAW_CODES), cal.first_of(tables.CAL_CODES),
    )  # fmt: skip
    about: dict[str, Any] = {"name": raw.name, "entity": raw.name}
    if field := tables.READING_OF_FAMILY.get(family):
        about |= {"component": f"{cal.name}.{field}", "unit": tables.UNITS[field]}
    if family == "ACT":
        return _coil(raw if raw_codes else cal, raw_codes or cal_codes, cal, about)
    if reading:
        return _converted(cal, reading, cal_codes, floor, about)
    if raw_codes == "volts":
        return raw.take("volts", name=raw.name)
    if not raw_codes:
        return None
    about["raw_component"] = f"{raw.name}.{raw_codes}"
    return raw.take(
        raw_codes,
        values.angle if family == "ENC" else values.unconverted,
        calibrated=family == "ENC",
        **about,
    )


def _coil(source: _Entity, codes: str | None, cal: _Entity, about: dict[str, Any]) -> Track | None:
    """The recorded current is the firmware's float taken for a count, so it is never shown as amps."""
    if codes is None:
        return cal.take("current_a", field="raw", unit="") if cal.first_of(["current_a"]) else None
    cal.fields.pop("current_a", None)
    return source.take(codes, values.coil, raw_component=f"{source.name}.{codes}", raw_is_float=True, **about)


def _converted(cal: _Entity, reading: str, codes: str | None, floor: float, about: dict[str, Any]) -> Track:
    # A T7 gives microvolts, of which 0 is a true reading.
    convert = values.reading if tables.family_of(cal.name) == "T7" else values.board_reading
    track = cal.take(reading, partial(convert, floor=floor), **about)
    if codes and _follows(cal.fields[codes], track.component):
        track.codes = cal.fields.pop(codes)
        track.channel = replace(track.channel, raw_component=f"{cal.name}.{codes}")
    if (status := cal.fields.get(tables.STATUS)) and _follows(status, track.component):
        track.status = status
        # A thermocouple or an RTD follows its standard, which the Diablo stack calls uncalibrated.
        if reading != "temperature_c":
            track.channel = replace(track.channel, calibrated=_is_calibrated(track.component, status))
    return track


def _follows(field: Component, readings: Component) -> bool:
    """Whether its rows are those of the readings, though it may have lost its last ones."""
    return pairs(field, readings) or (
        field.rows < readings.rows and first_write_us(field) == first_write_us(readings)
    )


def _is_calibrated(readings: Component, statuses: Component) -> bool:
    """Whether it ever was, and every value that it keeps is from such a time."""
    ever = False
    for block, beside_it in zip(readings.blocks(), beside(statuses), strict=False):
        status = _column(beside_it, len(block.values))
        if block.values[status == STATUS_UNCALIBRATED].any():
            return False
        ever |= bool((status > STATUS_UNCALIBRATED).any())
    return ever


def _column(block: Block | None, rows: int, signed: bool = False) -> Column:
    """Of a component beside another, with NaN for the rows that it lacks."""
    column = np.full(rows, np.nan)
    if block is not None:
        column[: len(block.values)] = _numbers(block.values[:rows, 0], signed)
    return column


def _numbers(stored: NDArray[Any], signed: bool) -> Column:
    with np.errstate(invalid="ignore"):  # a float can carry any bits
        return (stored.view(np.int32) if signed and stored.dtype == np.uint32 else stored).astype(np.float64)
