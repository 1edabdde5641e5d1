"""[checkout]: what the sheet, the indicators and the leak check hold each sensor to."""

from typing import Annotated

from msgspec import Struct, field
from pydantic import AfterValidator, Field

from hotfire.profile import schema
from hotfire.profile.channels import Channels
from hotfire.profile.checklists import Checklist, read_checklists
from hotfire.profile.conditions import pressures_of
from hotfire.profile.config import Table
from hotfire.profile.datasheets import Air, AnalogInput, SensorType
from hotfire.profile.findings import show
from hotfire.profile.folder import Folder
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Channel, Profile
from hotfire.profile.plumbing import Plumbing

# Shares of full scale.
_VENTED, _NOISE, _STABLE_PER_MIN = 0.02, 0.0025, 0.005
_OUTDOORS_C, _NOISE_C = (-20.0, 55.0), 1.0


def _rising(ends: list[float]) -> list[float]:
    low, high = ends
    if low >= high:
        raise ValueError(ends)
    return ends


_Window = Annotated[int, schema.whole(2000, 60_000, " of milliseconds")]
_Range = Annotated[
    list[schema.Number], AfterValidator(_rising), schema.wanted("[lowest, highest], such as [-5, 5]")
]
_Percent = Annotated[float, Field(ge=0, le=50), schema.wanted("a number from 0 to 50")]


class CheckoutKeys(schema.OurTable):
    approach: schema.Texts | None = None
    approach_psi: schema.Positive = 25
    approach_ms: _Window = 10_000
    stable_ms: _Window = 10_000
    settle_ms: schema.Ms = 60_000
    leak_psi_min: schema.Positive = 2
    loss_percent: _Percent = 0
    disk_gb: schema.Positive = 5
    sensors: object = None


class SensorKeys(schema.OurTable):
    range: _Range | None = None
    noise: schema.Positive | None = None
    may_rest: schema.Flag | None = None
    stable_psi_min: schema.Positive | None = None
    leak_psi_min: schema.Positive | None = None
    rise_psi_min: schema.Positive | None = None
    settle_in: schema.Texts = []


class SensorChecks(Struct, frozen=True):
    range: tuple[float, float]  # with the stand at rest
    noise: float | None  # the most that its standard deviation may be


class PressureChecks(Struct, frozen=True):
    stable_psi_min: float
    leak_psi_min: float
    rise_psi_min: float | None
    settle_in: tuple[str, ...]


class Checks(Struct, frozen=True, kw_only=True):
    keys: CheckoutKeys = field(default_factory=CheckoutKeys)
    approach: tuple[str, ...] = ()
    can_freeze: frozenset[str] = frozenset()  # the channels whose code never rests while they work
    sensors: dict[str, SensorChecks] = {}
    pressures: dict[str, PressureChecks] = {}
    checklists: tuple[Checklist, ...] = ()


def read_checks(
    root: Table, folder: Folder, profile: Profile, channels: Channels, plumbing: Plumbing | None
) -> Checks:
    table = root.child("checkout")
    keys, pressures = table.read(CheckoutKeys), pressures_of(profile)
    feedback = {valve.feedback for valve in profile.valves.values()}
    sensors = {n: c for n, c in profile.channels.items() if c.role and not c.formula and n not in feedback}
    given = _read_sensors(table.child("sensors"), sensors, channels)
    states = Namespace("state", root.report, profile.states)
    pressure_checks = {}
    for name in pressures:
        own_table, own = given.get(name, (table, SensorKeys()))
        pressure_checks[name] = PressureChecks(
            own.stable_psi_min or _STABLE_PER_MIN * sensors[name].span[1],
            own.leak_psi_min or keys.leak_psi_min,
            own.rise_psi_min,
            own_table.names("settle_in", own.settle_in, states),
        )
    listed = pressures if keys.approach is None else keys.approach
    approach = table.names("approach", listed, Namespace("pressure", root.report, pressures))
    if keys.approach is None:
        _warn_of_other_units(table, sensors)
    elif plumbing:
        _warn_of_unlisted_tanks(table, plumbing, pressures, approach)
    own_keys = dict.fromkeys(profile.channels, SensorKeys()) | {name: own for name, (_, own) in given.items()}
    return Checks(
        keys=keys,
        approach=approach,
        can_freeze=frozenset(n for n, c in profile.channels.items() if _can_freeze(c, own_keys[n])),
        sensors={name: _sensor(channel, own_keys[name]) for name, channel in sensors.items()},
        pressures=pressure_checks,
        checklists=read_checklists(folder, profile, root.report),
    )


def _warn_of_other_units(table: Table, sensors: dict[str, Channel]) -> None:
    for name, channel in sensors.items():
        if (
            channel.quantity == "pressure"
            and channel.unit != "psi"
            and not isinstance(channel.datasheet, Air)
        ):
            message = f'{show(name)} is in {channel.unit}, so "safe to approach" leaves it out.'
            table.report.warn(
                table.at(), message, "Convert it to psi, or list those that count in [checkout] `approach`."
            )


def _warn_of_unlisted_tanks(
    table: Table, plumbing: Plumbing, pressures: list[str], approach: tuple[str, ...]
) -> None:
    for tank in plumbing.tanks:
        gauges = [name for name in pressures if plumbing.sensors.get(name) == tank]
        if gauges and not set(gauges) & set(approach):
            message = (
                f"The tank {show(tank)} may be under pressure while the stand is called safe to approach."
            )
            table.report.warn(table.at("approach"), message, f"Add {show(gauges[0])} to `approach`.")


def _can_freeze(channel: Channel, keys: SensorKeys) -> bool:
    """The noise of a board's 32-bit converter lets no code repeat for long.

    A coarser one may rest, but a false alarm costs less than a frozen pressure that is called safe.
    """
    if keys.may_rest is not None:
        return not keys.may_rest
    is_pressure = channel.unit == "psi" and isinstance(channel.datasheet, AnalogInput | SensorType)
    return is_pressure or channel.family in ("PT", "LC", "TC", "RTD")


def _read_sensors(
    parent: Table, sensors: dict[str, Channel], channels: Channels
) -> dict[str, tuple[Table, SensorKeys]]:
    given: dict[str, tuple[Table, SensorKeys]] = {}
    for written in parent.data:
        table, channel = parent.child(written), channels.find(written, parent.at(written))
        if channel is None:
            problem, fix = channels.why_not(written)
            parent.report.error(table.at(), f"These limits hold for nothing: {problem}.", fix)
        elif channel.name not in sensors:
            message = f"{show(channel.name)} is not a measured sensor with a role."
            parent.report.error(table.at(), message, "Remove this table.")
        elif channel.name in given:
            parent.report.error(table.at(), f"{show(channel.name)} has two tables.", "Merge them.")
        else:
            given[channel.name] = table, table.read(SensorKeys)
            for key in given[channel.name][1].model_fields_set - {"range", "noise", "may_rest"}:
                if channel.unit != "psi":
                    parent.report.error(table.at(key), f"`{key}` is only for a pressure.", "Remove it.")
    return given


def _sensor(channel: Channel, keys: SensorKeys) -> SensorChecks:
    usual, noise = channel.span, None
    if channel.unit == "psi":
        usual = (-_VENTED * channel.span[1], _VENTED * channel.span[1])
    elif channel.unit == "°C":
        usual, noise = _OUTDOORS_C, _NOISE_C
    if (channel.can_be_fitted and channel.unit != "°C") or isinstance(channel.datasheet, SensorType):
        noise = _NOISE * max(map(abs, channel.span))
    low, high = keys.range or usual
    return SensorChecks((low, high), keys.noise or noise)
