"""What applying a draft would do that its changed lines do not show."""

from collections.abc import Iterator

from hotfire.calibration.book import Book
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.entry import Sensor
from hotfire.core.board_config import board_config
from hotfire.profile.model import Profile
from hotfire.wire.packets import AbortValve, ActuatorConfig


def cautions(old: Profile, new: Profile, book: Book) -> Iterator[str]:
    kept = {sensor.blank.key for sensor in Sensor.all_of(new).values()}
    for name, sensor in Sensor.all_of(old).items():
        if sensor.blank.key not in kept and not book.entry(sensor).is_blank:
            yield f"{name} would lose its calibration, which holds only for that name and hardware."

    states = {state.id: state for state in old.states.values()}
    for state in new.states.values():
        was = states.get(state.id)
        if was and was.name != state.name and was.lock and not state.lock:
            yield f"{state.name} could be entered. As {was.name} it is locked: {was.lock}"

    before, after = _own_aborts(old), _own_aborts(new)
    moved = [
        name
        for name, valve in new.valves.items()
        if (coil := (new.boards[valve.board].ip, valve.channel)) in before and before[coil] != after.get(coil)
    ]
    if moved:
        yield (
            f"Boards that lose the server would move {', '.join(moved)} differently. "
            "They follow the state called Vent, and then the abort chain."
        )


def _own_aborts(profile: Profile) -> dict[tuple[str, int], AbortValve]:
    curves = datasheet_curves(profile)
    configs = (board_config(profile, curves, board) for board in profile.boards.values())
    config = next((each for each in configs if isinstance(each, ActuatorConfig)), None)
    return {(valve.ip, valve.channel): valve for valve in config.valves} if config else {}
