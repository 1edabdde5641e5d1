"""The small stand with more boards, simulated, and the same journal decoded."""

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from tests.stands.small import load, write_small


def board(key, kind, id_, roles=(), **keys):
    """Its roles are on its first connectors, and go by their datasheets."""
    keys = {"type": kind, "board_id": id_, "ip": f"127.0.0.{id_}", **keys}
    keys["active_connectors"] = [1, 2, 3, 6, 7][: len(roles)] if kind == "LC" else [*range(1, len(roles) + 1)]
    lines = [f"[boards.{key}]", *(f"{name} = {value!r}" for name, value in keys.items())]
    lines += [f"[sensor_roles_{key}]", *map('"{}" = {}'.format, roles, keys["active_connectors"])]
    return "\n".join([*lines, f"[calibration_model_{key}]", *(f'"{role}" = "physics"' for role in roles), ""])


def derived(name, expression, unit="psi"):
    return f'[derived."{name}"]\nexpression = "{expression}"\nunit = "{unit}"\n'


def simulated(folder, extra="", edits=(), seed=0):
    profile = load(write_small(folder, extra, edits))
    return VirtualStand(profile, datasheet_curves(profile), seed=seed)


def decoder(profile, names=None):
    return Decoder(layout_of(profile, datasheet_curves(profile)), names)


def reading(stand, name):
    return next(reading for reading in stand.status().readings if reading.name == name)
