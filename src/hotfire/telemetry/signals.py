"""The thrust controller's rows as channels, under the Diablo stack's names."""

import math

from msgspec.structs import asdict

from hotfire.journal.commands import Propose
from hotfire.journal.control import Diagnostics, Measurement
from hotfire.journal.records import Pulsed, Record, Requested

FAMILY = "CONTROLLER"

_ROWS = {
    "actuation": ("duty_F", "duty_O", "u_F_on", "u_O_on", "valid"),
    "diagnostics": Diagnostics.__struct_fields__,
    "measurement": Measurement.__struct_fields__,
    "fire": ("fire_active", "duty_F", "duty_O"),
}
UNITS = {
    f"{FAMILY}.{row}.{field}": {"F_": "N", "P_": "Pa"}.get(field[:2], "")
    for row, fields in _ROWS.items()
    for field in fields
}


def signals_in(record: Record) -> list[tuple[str, float]]:
    """Actuation and fire are what the core sent; the others come with each proposal."""
    match record:
        case Pulsed(_, (fuel_ms, ox_ms), period_ms, is_valid, next_ns):
            duties = {"duty_F": fuel_ms / period_ms, "duty_O": ox_ms / period_ms}
            rows = {
                "actuation": duties | {"u_F_on": fuel_ms > 0, "u_O_on": ox_ms > 0, "valid": is_valid},
                "fire": duties | {"fire_active": next_ns is not None},
            }
        case Requested() if isinstance(proposal := record.request.command, Propose):
            step = proposal.step
            rows = {"diagnostics": asdict(step.diagnostics), "measurement": asdict(step.measurement)}
        case _:
            return []
    return [
        (f"{FAMILY}.{row}.{field}", math.nan if value is None else value)
        for row, fields in rows.items()
        for field, value in fields.items()
    ]
