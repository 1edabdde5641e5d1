"""A short way through the core for the packets of a fast board while nothing happens.

If every sample of a packet is sound and inside every limit, and no limit was being passed, judging them one
by one would only leave each sensor with its last code. That is found for the whole packet at once. Any other
packet, and every packet of a slow board, takes the monitor's usual way.
"""

from collections.abc import Sequence
from functools import lru_cache

from hotfire.core.board import BoardWatch
from hotfire.core.redlines import Redlines
from hotfire.core.sensor import Sensor
from hotfire.wire.bounds import Bounds
from hotfire.wire.packets import SensorData

_bounds = lru_cache(maxsize=256)(Bounds)


class Calm:
    """It holds until the redlines change, the monitor ticks, or the board's samples take the usual way."""

    def __init__(self, watch: BoardWatch, sensors: Sequence[Sensor], bounds: Bounds, edition: int) -> None:
        self._watch, self._sensors, self._bounds = watch, sensors, bounds
        self.edition = edition  # of the redlines

    def take(self, data: bytes, now_ns: int) -> int | None:
        """Returns when its sensors will be stale. With None, nothing has been done."""
        watch, bounds = self._watch, self._bounds
        if not bounds.admit(data) or 0 in (codes := bounds.last_codes(data)):  # 0 may be a failed read
            return None
        stamps_ms = bounds.stamps_ms(data)
        newest_ns = watch.stream.steady(data, stamps_ms, now_ns)
        if newest_ns is None:
            return None
        time_ns = watch.stream.clock.place_last(stamps_ms, newest_ns)
        watch.heard(now_ns)
        watch.data(stamps_ms[-1])
        stale_ns = time_ns + watch.fresh_for_ns
        for sensor, code in zip(self._sensors, codes):  # noqa: B905 (the bounds have checked their number)
            sensor.code, sensor.fault, sensor.sampled_ns, sensor.stale_ns = code, None, time_ns, stale_ns
        return stale_ns


def calm_after(
    packet: SensorData, watch: BoardWatch, sensors: Sequence[Sensor], redlines: Redlines
) -> Calm | None:
    """For further packets like one that has just taken the usual way. `sensors` are in its order."""
    limits = []
    for connector, sensor in zip(packet.connectors, sensors, strict=True):
        codes = redlines.calm_codes(sensor, watch.stream.clock.last_ns)
        if codes is None or sensor.was_stale or sensor.junction or sensor.smoothing_ns:
            return None
        limits.append((connector, *codes))
    bounds = _bounds(len(packet.stamps_ms), packet.encoding == "i", tuple(limits))
    return Calm(watch, sensors, bounds, redlines.edition)
