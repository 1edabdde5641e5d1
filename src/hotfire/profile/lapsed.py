"""Diablo settings that shaped a reading or a valve's movement there, and do nothing here."""

from collections.abc import Iterable

from hotfire.profile.config import Table
from hotfire.profile.model import Board

_FILE_KEYS = ("json_dir", "csv_paths")
_IMPORT = 'give each sensor a model other than "physics", and run `hotfire calibration import` on the file'
_POLYNOMIALS = {  # by board type: its sensors, and what takes the place of a file
    "TC": ("thermocouple", "set each board's `cold_junction`, and check its readings against a reference"),
    "RTD": ("RTD", _IMPORT),
    "LC": ("load cell", _IMPORT),
}
_PULSE_KEYS = {
    "controller_loop_hz": "the controller decides once in each period of `pwm_frequency_hz`",
    "pwm_duration_ms": "each PWM command lasts for one period of `pwm_frequency_hz`",
}


def warn_of_lapsed_settings(root: Table, boards: Iterable[Board], has_controller: bool) -> None:
    """Only where the stand has something that they would have acted on."""
    types = {board.type for board in boards}
    for type_, (sensor, instead) in _POLYNOMIALS.items():
        table = root.child("calibration").child(type_.lower())
        if type_ in types and (keys := [key for key in _FILE_KEYS if table.data.get(key)]):
            named = " and ".join(f"`{key}`" for key in keys)
            message = f"No {sensor} polynomial is loaded from {named}, so readings may differ from before."
            fix = f"If a fit there was in use, {instead}. Then remove {named}."
            root.report.warn(table.at(keys[0]), message, fix)
    table = root.child("controller")
    for key, reason in _PULSE_KEYS.items():
        if has_controller and key in table.data:
            root.report.warn(table.at(key), f"`{key}` has no effect: {reason}.", "Remove it.")
