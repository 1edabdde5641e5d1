"""Cold junctions and derived channels, by the core's own code, given each packet as the core is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from hotfire.calibration.curve import Calibration
from hotfire.core.board_clock import Placement
from hotfire.core.derived import Derived
from hotfire.core.sensor import Columns, Sensor
from hotfire.telemetry.layout import ChannelLayout


def with_sources(channels: Sequence[ChannelLayout], wanted: Sequence[ChannelLayout]) -> list[ChannelLayout]:
    """The wanted channels, and all that they are worked out from."""
    by_name, found = {channel.name: channel for channel in channels}, list(wanted)
    for channel in found:
        found += [by_name[name] for name in channel.sources if by_name[name] not in found]
    return found


class Computed:
    def __init__(self, channels: Sequence[ChannelLayout]) -> None:
        self.sensors = {c.name: Sensor(c.name, c.unit, c.curve) for c in channels}
        self._derived = Derived(channels, self.sensors)
        sources = {name for channel in channels for name in channel.sources}
        self.followed: dict[int, dict[int, Sensor]] = {}  # by board and connector
        for channel in channels:
            if channel.name in sources:
                self.followed.setdefault(channel.board, {})[channel.connector] = self.sensors[channel.name]
        # By derived channel, since they were last cleared: time, value and arrival.
        self.rows: defaultdict[str, list[tuple[int, float, int]]] = defaultdict(list)

    def calibrate(self, calibration: Calibration) -> None:
        if sensor := self.sensors.get(calibration.channel):
            sensor.calibrate(calibration)

    def take(self, board: int, columns: Columns, placed: Placement, settled_ns: int, now_ns: int) -> None:
        unsettled = bisect_left(placed.times_ns, settled_ns)
        times_ns, inputs = placed.times_ns[unsettled:], {}
        for connector, column in columns:
            sensor, codes = self.followed[board].get(connector), column[unsettled:]
            if sensor and not codes:
                sensor.settling()
            elif sensor:
                if sensor.junction:
                    codes = sensor.junction.compensate(codes, sensor.curve, now_ns)
                if not placed.overtaken:
                    sensor.take(times_ns, codes, fresh_for_ns=0)  # a junction has a limit of its own
                if sensor.name in self._derived.inputs:
                    inputs[sensor] = codes
        for results in self._derived.take(times_ns, inputs) if inputs else ():
            rows = zip(results.times_ns, results.codes, strict=True)
            self.rows[results.sensor.name] += [(time_ns, code, now_ns) for time_ns, code in rows]
