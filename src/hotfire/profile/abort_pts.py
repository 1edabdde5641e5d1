"""[abort_pts]: the pressures at which boards that abort on their own take a tank to be vented."""

from hotfire.profile import datasheets, schema
from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.findings import show
from hotfire.profile.model import Valve
from hotfire.wire.packets import BOARD_BUFFER_BYTES


def read_vented_psi(root: Table, channels: Channels, valves: dict[str, Valve]) -> dict[str, float]:
    """They go to the actuator boards in one packet with every solenoid valve."""
    table = root.child("abort_pts")
    vented: dict[str, float] = {}
    for written, psi in table.entries(schema.Number).items():
        channel = channels.find(written, table.at(written))
        if channel is None:
            problem, fix = channels.why_not(written)
            root.report.warn(table.at(written), f"{problem}, so the boards are not told of it.", fix)
        elif channel.unit != "psi" or channel.formula:
            root.report.warn(table.at(written), f"{show(written)} is not a pressure sensor.", "Remove it.")
        elif isinstance(channel.datasheet, datasheets.AnalogInput | datasheets.Publication):
            message = f"{show(written)} is from a T7 or a publisher, which the boards cannot hear."
            root.report.warn(table.at(written), message, "Remove it.")
        elif vented.setdefault(channel.name, psi) != psi:
            root.report.error(table.at(written), f"{show(channel.name)} is listed twice.", "Remove one.")
    size = 10 + 7 * sum(not valve.is_ball for valve in valves.values()) + 9 * len(vented)
    if size > BOARD_BUFFER_BYTES:
        root.report.error(
            root.at("actuator_roles"),
            f"The actuator boards' config is {size} bytes, and they drop one over {BOARD_BUFFER_BYTES}.",
            f"Save {size - BOARD_BUFFER_BYTES} bytes: a solenoid valve takes 7, an [abort_pts] entry 9.",
        )
    return vented
