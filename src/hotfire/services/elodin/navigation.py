"""What the thrust controller needs of the navigation table, whose frame is north, east, down."""

import math
import struct

from hotfire.journal.published import Component
from hotfire.wire.elodin import diablo
from hotfire.wire.elodin.ids import component_id
from hotfire.wire.elodin.vtable import VTable

_RESULTS = struct.Struct("<3d")
COMPONENTS = [
    Component(component_id(name), "d", ("",), name, unit)
    for name, unit in ((diablo.ALTITUDE, "m"), (diablo.VERTICAL_SPEED, "m/s"), (diablo.TILT, "°"))
]


def is_navigation(table: VTable) -> bool:
    """A publisher may give it names and vectors of its own, if the numbers stay where they are."""
    doubles = {f.offset + 8 * n for f in table.fields if f.kind == "d" for n in range(f.elements)}
    size = diablo.NAVIGATION.row.size
    return table.id == diablo.NAVIGATION.id and table.size == size and doubles >= set(range(8, size, 8))


def worked_out(row: bytes) -> bytes:
    """The tilt is that of the body's z axis from the vertical."""
    _, _, _, down, _, _, sinking, w, x, y, z, *_ = diablo.NAVIGATION.row.unpack(row)
    leaning, upright = math.hypot(x, y), math.hypot(w, z)
    tilt = math.degrees(2 * math.atan2(leaning, upright)) if 0 < leaning + upright < math.inf else math.nan
    return _RESULTS.pack(-down, -sinking, tilt)
