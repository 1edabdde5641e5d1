"""A run's log of load cell tares. The recorded force is gross, and stays so."""

from collections import defaultdict
from typing import Annotated, Literal, NamedTuple

import msgspec

from hotfire.runs.channels import Tare
from hotfire.runs.diablo.component import END_OF_TIME_US


class _Line(msgspec.Struct, rename="camel"):
    entity: str
    event: Literal["set", "recal", "clear"]
    applied_at_ms: Annotated[float, msgspec.Meta(gt=0, lt=END_OF_TIME_US // 1000)]
    offset_kg: float | None = None


class TareLog(NamedTuple):
    tares: dict[str, list[Tare]]  # in order, by the sensor's entity: LC2.CH1
    unreadable: list[int]  # the numbers of lines


def read_tares(text: bytes) -> TareLog:
    tares: defaultdict[str, list[Tare]] = defaultdict(list)
    unreadable = []
    for number, written in enumerate(text.decode("utf-8-sig", errors="replace").splitlines(), 1):
        if written.strip():
            if found := _tare(written):
                tares[found[0]].append(found[1])
            else:
                unreadable.append(number)
    return TareLog(
        {e: sorted(log, key=lambda tare: tare.from_utc_ns) for e, log in tares.items()}, unreadable
    )


def _tare(written: str) -> tuple[str, Tare] | None:
    try:
        line = msgspec.json.decode(written, type=_Line)
    except (msgspec.DecodeError, RecursionError):
        return None
    if (offset_kg := 0.0 if line.event == "clear" else line.offset_kg) is None:
        return None
    return line.entity.replace("_Cal.", "."), Tare(round(line.applied_at_ms * 1000) * 1000, offset_kg)
