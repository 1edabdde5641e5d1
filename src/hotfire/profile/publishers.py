"""[publishers.<key>]: what programs publish on the Elodin port, as boards and channels of the stand."""

from typing import Annotated, Any

from hotfire.profile import schema
from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.datasheets import Publication
from hotfire.profile.findings import Place, show
from hotfire.profile.model import Board, Channel
from hotfire.wire.batch import ROW_WAIT_MS
from hotfire.wire.elodin.diablo import ALTITUDE, TILT, VERTICAL_SPEED
from hotfire.wire.elodin.vtable import MAX_ELEMENTS

MAX_PUBLISHERS, MAX_CHANNELS = 8, 64  # the latter for each
_FIRST_ID = 256  # past every real board's


class PublisherKeys(schema.OurTable):
    navigation: schema.Flag = False
    stale_ms: schema.Interval | None = None
    channels: Any = None  # a table of its own


class ChannelKeys(schema.OurTable):
    unit: schema.Unit
    component: schema.Text = ""
    element: Annotated[int, schema.whole(0, MAX_ELEMENTS - 1)] = 0
    quantity: schema.Name | None = None


_NAVIGATION = {
    "Altitude": ChannelKeys(component=ALTITUDE, unit="m", quantity="altitude"),
    "Vertical Speed": ChannelKeys(component=VERTICAL_SPEED, unit="m/s", quantity="speed"),
    "Tilt": ChannelKeys(component=TILT, unit="°", quantity="tilt"),
}


def read_publishers(root: Table, channels: Channels, peers: dict[str, str]) -> dict[int, Board]:
    """Their channels are added to the others."""
    parent, boards = root.child("publishers"), {}
    parent.refuse_past(len(parent.data), MAX_PUBLISHERS, "publishers")
    if parent.data and not peers:
        fix = 'List its address under [peers], as in `"127.0.0.1" = "flight software"`.'
        root.report.warn(parent.at(), "No program may publish these channels.", fix)
    for id_, key in enumerate(parent.data, _FIRST_ID):
        table = parent.child(key)
        keys, connectors = table.read(PublisherKeys), []
        for connector, (name, place, own) in enumerate(_declared(table, keys), 1):
            if channel := _channel(name, place, own, id_, connector, channels, table):
                channels.by_name[name] = channel
                connectors.append(connector)
        boards[id_] = Board(
            id=id_, key=key, type="ELODIN", ip="", connectors=tuple(connectors), stale_ms=keys.stale_ms,
            batch_ms=ROW_WAIT_MS,
        )  # fmt: skip
    return boards


def _declared(table: Table, keys: PublisherKeys) -> list[tuple[str, Place, ChannelKeys]]:
    listed = table.child("channels")
    listed.refuse_past(len(listed.data), MAX_CHANNELS, "channels from one publisher")
    if not (keys.navigation or listed.data or table.faulty):
        fix = (
            'Add `navigation = true`, or a line such as `channels."Bay" = { component = "t", unit = "°C" }`.'
        )
        table.report.error(table.at(), "This publisher has no channels.", fix)
    found = [(name, table.at("navigation"), own) for name, own in _NAVIGATION.items() if keys.navigation]
    for name in listed.data:
        if own := listed.child(name).read_entry(ChannelKeys):
            found.append((name, listed.at(name), own))
    return found


def _channel(
    name: str, place: Place, keys: ChannelKeys, board: int, connector: int, channels: Channels, table: Table
) -> Channel | None:
    if channels.find(name, place):
        fix = "Rename one of them, by more than case and spaces."
        table.report.error(place, f"The name {show(name)} is taken by another channel.", fix)
        return None
    if not channels.names.declare(name, place):
        return None
    channels.roles.admit(name)
    alike = (other.quantity for other in channels.by_name.values() if other.unit == keys.unit)
    return Channel(
        name=name,
        entity=f"ELODIN{board - _FIRST_ID + 1}.CH{connector}",
        board=board,
        connector=connector,
        unit=keys.unit,
        datasheet=Publication(keys.component or name, keys.element),
        quantity=keys.quantity or next(alike, "published"),
    )


def published_as(channels: Channels, component: str) -> list[str]:
    return [name for name, channel in channels.by_name.items() if channel.datasheet == Publication(component)]
