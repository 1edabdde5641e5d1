"""A curve against its sensor's datasheet. A check refuses what no such sensor gives, or warns."""

from collections.abc import Sequence

from hotfire.calibration.curve import Curve
from hotfire.calibration.entry import CalibrationError, Sensor
from hotfire.calibration.points import Pair, span_of

# Slopes against the datasheet's, either way. A bridge's depends on its excitation and its board's gain, and a
# polynomial's may be taken far beyond the points that it was made from.
_USUAL_GAIN, _MOST_GAIN, _MOST_POLYNOMIAL_GAIN, _MOST_BRIDGE_GAIN = 1.05, 1.25, 1.5, 100
_USUAL_OFFSET, _MOST_OFFSET = 0.05, 0.15  # of full scale
_ADVICE = (
    "Check that it is the right sensor, the references and their unit, and its full scale in the profile"
)


def check_signal(sensor: Sensor, pairs: Sequence[Pair]) -> None:
    reads, asked = [pair.read for pair in pairs], span_of(pairs)
    moved = max(reads) - min(reads)
    if not asked / _MOST_BRIDGE_GAIN < moved < asked * _MOST_BRIDGE_GAIN:
        raise CalibrationError(
            f"its references differ by {asked:g} {sensor.unit}, "
            f"but by its datasheet its signal moved {sensor.show(moved)}"
        )


def check_curve(sensor: Sensor, curve: Curve, references: int | None) -> list[str]:
    """`references` is None for an imported polynomial."""
    assert curve.fitted
    (low, high), sheet = curve.fitted, sensor.datasheet
    gain = (curve.value_at(high) - curve.value_at(low)) / (sheet.value_at(high) - sheet.value_at(low))
    slope = f"{gain:.2f} times the datasheet's slope"
    is_usual = 1 / _USUAL_GAIN < gain < _USUAL_GAIN
    if sensor.can_be_tared:  # a bridge, which may even be wired backwards
        return (
            [] if is_usual or references != 2 else [f"It has {slope}; confirm that with a third reference."]
        )
    if gain < 0:
        raise CalibrationError("it would read less as the true value rises")
    most = _MOST_GAIN if references else _MOST_POLYNOMIAL_GAIN
    if not 1 / most < gain < most:
        raise CalibrationError(f"it would have {slope}, for a sensor of {sensor.blank.hardware}. {_ADVICE}")
    return check_offset(sensor, curve) + ([] if is_usual else [f"It has {slope}; check the references."])


def check_offset(sensor: Sensor, curve: Curve) -> list[str]:
    if sensor.can_be_tared:  # it may carry any dead load
        return []
    lowest = sensor.channel.span[0]
    read = curve.value_at(sensor.datasheet.code_at(lowest))
    off = f"{sensor.show(read)} where its datasheet reads {lowest:g}"
    share = abs(read - lowest) / sensor.full_scale
    if share > _MOST_OFFSET:
        raise CalibrationError(f"it would read {off}. {_ADVICE}")
    return [f"It reads {off}; check the references."] if share > _USUAL_OFFSET else []
