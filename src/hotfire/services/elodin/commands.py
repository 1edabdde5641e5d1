"""The calibration commands of table 46 00, as the actions that the console has."""

import math
from collections import deque

from hotfire.calibration import actions
from hotfire.calibration.actions import Action
from hotfire.profile.model import Profile
from hotfire.services.elodin.registry import RefusedError
from hotfire.wire.elodin.diablo import CALIBRATION

_REMEMBERED = 32
_ALL = 0
_NOTHING_TO_DO = {
    2: "asked to save the calibration: every change is saved as it is made",
    7: "asked to reload the calibration: the store's is always the one in use",
}


class Commands:
    def __init__(self, profile: Profile) -> None:
        measured = {name: c for name, c in profile.channels.items() if not c.formula}
        self._sensors = {100 * c.board + c.connector: name for name, c in measured.items()}
        self._cells = tuple(name for name, c in measured.items() if c.unit == "kg" and c.role)
        self.done: deque[bytes] = deque(maxlen=_REMEMBERED)

    def read(self, row: bytes) -> tuple[bytes, Action | str]:
        """The row in the table's own layout, and its action, or else a line for the event log."""
        if len(row) < CALIBRATION.row.size:
            raise RefusedError("impeller buffer underflow")
        time_ns, kind, _, reference = CALIBRATION.row.unpack_from(row)
        sensor = self._sensor(row)
        row = CALIBRATION.row.pack(time_ns, kind, sensor, reference)
        if row in self.done:
            raise RefusedError("this calibration command repeats one that is done, with the same time")
        return row, _NOTHING_TO_DO.get(kind) or self._action(kind, sensor, reference)

    def _sensor(self, row: bytes) -> int:
        """Older senders put the id one byte earlier. Whichever byte is spare is 0."""
        newer, older = int.from_bytes(row[10:12], "little"), int.from_bytes(row[9:11], "little")
        meant = {id_ for id_, spare in ((newer, row[9]), (older, row[11])) if not spare}
        match sorted(id_ for id_ in meant if id_ == _ALL or id_ in self._sensors):
            case [sensor]:
                return sensor
            case []:
                raise RefusedError(f"there is no sensor {newer if newer in meant else older}")
            case _:
                raise RefusedError(f"the sensor may be {newer} or, in the older layout, {older}")

    def _action(self, kind: int, sensor: int, reference: float) -> Action:
        names = () if sensor == _ALL else (self._sensors[sensor],)
        if kind > 8:
            instead = "; to zero a load cell, send 0 with its sensor_id" if kind == 9 else ""
            raise RefusedError(f"there is no calibration command {kind}; they are 0 to 8{instead}")
        if kind == 0:
            return actions.Zero(names)
        if kind == 8:
            if math.isnan(reference):
                raise RefusedError("a tare's reference is 0 to set it, or 1 to clear it")
            return actions.Tare(names or self._cells, on=reference < 0.5)
        if not names:
            raise RefusedError(f"calibration command {kind} needs one sensor")
        # Seven digits are all that the sender's 32 bits hold.
        return actions.Clear(names) if kind in (4, 6) else actions.Capture(names, float(f"{reference:.7g}"))
