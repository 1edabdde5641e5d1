"""The config packet that each board needs before it does anything."""

import math
from collections.abc import Iterator, Mapping

from hotfire.calibration.curve import Curve
from hotfire.profile.model import Board, Profile
from hotfire.profile.names import fold
from hotfire.wire.packets import AbortSensor, AbortValve, ActuatorConfig, SensorConfig


def board_config(
    profile: Profile, curves: Mapping[str, Curve], board: Board
) -> SensorConfig | ActuatorConfig | None:
    if board.has_valves:
        valves, sensors = tuple(_abort_valves(profile)), tuple(_abort_sensors(profile, curves))
        return ActuatorConfig(board.id == profile.survivor, valves, sensors, board.log_mode)
    if board.encoding is None:
        return None
    survivor = profile.survivor if board.necessary_for_abort else None
    controller_ip = None if survivor is None else profile.boards[survivor].ip
    return SensorConfig(board.connectors, board.reference, controller_ip, board.log_mode)


def _abort_valves(profile: Profile) -> Iterator[AbortValve]:
    """What boards that lose the server do on their own: first vent, then go where the abort chain ends."""
    if profile.abort_state is None:
        return
    chain = profile.chain(profile.abort_state)
    vent_state = next((state for state in profile.states.values() if fold(state.name) == "vent"), chain[0])
    vent = {move.valve: move.open for move in vent_state.moves}
    final = vent | {move.valve: move.open for state in chain for move in state.moves}
    for name, valve in profile.valves.items():
        if name in final and not valve.is_ball:
            levels = valve.level(vent.get(name, final[name])), valve.level(final[name])
            yield AbortValve(profile.boards[valve.board].ip, valve.channel, *levels)


def _abort_sensors(profile: Profile, curves: Mapping[str, Curve]) -> Iterator[AbortSensor]:
    for name, psi in profile.vented_psi.items():
        channel, code = profile.channels[name], curves[name].code_at(psi)
        if 0 <= code <= 2**31 - 1:
            yield AbortSensor(profile.boards[channel.board].ip, channel.connector, math.ceil(code))
