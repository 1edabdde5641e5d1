"""[poll] and [pad_occupied]: the interlocks that people set."""

from typing import Annotated

from pydantic import Field

from hotfire.profile import schema
from hotfire.profile.config import Table
from hotfire.profile.findings import show
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Pad, Poll
from hotfire.profile.states import States
from hotfire.profile.valves import Valves

MAX_STATIONS = 24


class PollKeys(schema.OurTable):
    stations: Annotated[
        list[schema.Name],
        Field(max_length=MAX_STATIONS),
        schema.wanted(f"a list of at most {MAX_STATIONS} names in quotes"),
    ] = []
    required_for: schema.Texts = []
    valid_ms: Annotated[int, schema.whole(10_000, schema.MAX_MS, " of milliseconds")] = Poll().valid_ms


class PadKeys(schema.OurTable):
    allow_states: schema.Texts = []
    allow_valves: schema.Texts = []


def read_poll(root: Table, states: States) -> Poll:
    table = root.child("poll")
    keys = table.read(PollKeys)
    stations = Namespace("station", root.report)
    for index, name in enumerate(keys.stations):
        stations.declare(name, table.at("stations", index))
    required = table.names("required_for", keys.required_for, states.names)
    if required and not keys.stations and "stations" not in table.faulty:
        fix = table.setting("stations", ["Operations", "Pad"])
        root.report.error(table.at("required_for"), "This poll has nobody to give a GO.", fix)
    for name in required:
        draft = states.drafts[name]
        if draft is states.boot or draft.keys.is_safing or draft.keys.is_abort:
            message = f"{show(name)} makes the stand safe, so no poll may hold it up."
            root.report.error(table.at("required_for"), message, "Remove it from the list.")
    return Poll(stations=tuple(stations.names), required_for=required, valid_ms=keys.valid_ms)


def read_pad(root: Table, states: States, valves: Valves) -> Pad:
    table = root.child("pad_occupied")
    keys = table.read(PadKeys)
    allowed = table.names("allow_states", keys.allow_states, states.names)
    if states.burn and states.burn.name in allowed:
        message = f"{show(states.burn.name)} is the burn state, which people at the pad must rule out."
        root.report.error(table.at("allow_states"), message, "Remove it from the list.")
    return Pad(states=allowed, valves=table.names("allow_valves", keys.allow_valves, valves.names))
