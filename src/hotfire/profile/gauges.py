"""[pressure_limits] and the console's pressure bars. Nothing here moves a valve."""

import re
from itertools import pairwise

from hotfire.profile.channels import Channels
from hotfire.profile.config import Table
from hotfire.profile.findings import show
from hotfire.profile.lookup import Namespace, closest
from hotfire.profile.model import Bar, Limits
from hotfire.profile.schema import BarKeys, GuiKeys, LimitsKeys, Texts
from hotfire.script.slugs import slug

MAX_BARS = 64


def read_gauges(root: Table, channels: Channels) -> tuple[dict[str, Limits], tuple[Bar, ...]]:
    parent, gui = root.child("pressure_limits"), root.child("gui")
    names = Namespace("[pressure_limits] table", root.report)
    declared = {
        name: _read_limits(parent.child(name)) for name in parent.data if names.declare(name, parent.at(name))
    }
    attached: dict[str, str] = {}  # by channel, the name of its limits
    tables = gui.array("pressure_bars", MAX_BARS)
    bars = [bar for table in tables if (bar := _read_bar(table, channels, names, attached))]
    for name in declared:
        if name not in attached.values():
            _attach_by_slug(parent.child(name), name, channels, attached)
    limits = {sensor: declared[name] for sensor, name in attached.items() if declared[name] != Limits()}
    if not tables:
        roles = channels.pressure_roles
        bars = [
            Bar(label=role, sensors=(role,)) for role in [role for role in roles if role in limits] or roles
        ]
    return limits, tuple(bars)


def _read_limits(table: Table) -> Limits:
    keys = table.read(LimitsKeys)
    given = [(key, psi) for key, psi in keys if psi is not None]
    for (lower, lower_psi), (upper, upper_psi) in pairwise(given):
        if upper_psi < lower_psi:
            message = f"In {table.title}, {upper} ({upper_psi:g} psi) is below {lower} ({lower_psi:g} psi)."
            table.report.warn(table.at(upper), message, "Make NOP the lowest, then MEOP, then POP.")
    return Limits(nop=keys.NOP, meop=keys.MEOP, pop=keys.POP)


def _read_bar(table: Table, channels: Channels, limits: Namespace, attached: dict[str, str]) -> Bar | None:
    keys, report = table.read(BarKeys), table.report
    place = table.at("avg_roles" if keys.avg_roles else "role")
    sensors = []
    for written in keys.avg_roles or [keys.role]:
        channel = channels.find(written, place)
        if channel is None:
            problem, fix = channels.why_not(written)
            report.warn(place, f"{problem}, so this bar is left out.", fix)
            return None
        if channel.unit != "psi":
            report.warn(place, f"{show(written)} is not a pressure, so this bar is left out.", "Remove it.")
            return None
        sensors.append(channel.name)
    place = table.at("limits")
    if name := limits.find(keys.limits, place):
        for sensor in sensors:
            if attached.setdefault(sensor, name) != name:
                message = f"{show(sensor)} keeps the limits {show(attached[sensor])}, from an earlier bar."
                report.warn(place, message, table.setting("limits", attached[sensor]))
    elif keys.limits:
        fix = f"Add a table [pressure_limits.{show(keys.limits)}] with NOP and MEOP, or name another."
        report.warn(place, f"There are no pressure limits called {show(keys.limits)}.", fix)
    return Bar(label=keys.label or sensors[0], sensors=tuple(sensors), color=_color(table, keys.color))


def _color(table: Table, written: str) -> str | None:
    if re.fullmatch(r"#[0-9a-fA-F]{6}", written):
        return written
    if re.fullmatch(r"#[0-9a-fA-F]{3}", written):
        return "#" + "".join(digit * 2 for digit in written[1:])
    if written:
        message = f"{show(written)} is not a colour in hex, and is ignored."
        table.report.warn(table.at("color"), message, 'Write it as "#rrggbb".')
    return None


def _attach_by_slug(table: Table, name: str, channels: Channels, attached: dict[str, str]) -> None:
    roles = channels.pressure_roles
    matches = [role for role in roles if role == name] or [role for role in roles if slug(role) == slug(name)]
    if len(matches) == 1 and matches[0] not in attached:
        attached[matches[0]] = name
        return
    fix = f"Put `limits = {show(name)}` in its sensor's [[gui.pressure_bars]] entry, or remove this table."
    if guess := closest(name, (role for role in roles if role not in attached)):
        fix = f"Did you mean [pressure_limits.{show(guess)}]? If so, write that."
    table.report.warn(table.at(), f"The limits {show(name)} attach to no pressure sensor.", fix)


def read_groups(root: Table, channels: Channels) -> dict[str, tuple[str, ...]]:
    table, groups = root.child("gui").child("groups"), {}
    for group, roles in table.entries(Texts).items():
        found = {role: channels.find(role, table.at(group)) for role in roles}
        if missing := [role for role, channel in found.items() if channel is None]:
            problem, fix = channels.why_not(missing[0])
            more = f", and {len(missing) - 1} more have no channel" if missing[1:] else ""
            table.report.warn(table.at(group), f"In the group {show(group)}, {problem}{more}.", fix)
        if names := tuple(dict.fromkeys(channel.name for channel in found.values() if channel)):
            groups[group] = names
    return groups


def read_tabs(root: Table) -> tuple[str, ...]:
    return tuple(root.child("gui").read(GuiKeys).tabs)
