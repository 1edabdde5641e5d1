"""[[boards.<key>.channels]]: what is wired to each input of a T7."""

from functools import partial
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator

from hotfire.profile.config import Table
from hotfire.profile.datasheets import AnalogInput
from hotfire.profile.findings import show
from hotfire.profile.schema import DiabloTable, Flag, Name, Positive, wanted, whole
from hotfire.wire.labjack import JUNCTION_AIN, RANGES_V

_MAX_ENTRIES = 64
_LOOP = "4-20mA"
_SIGNALS_V = {"0-5V": (0, 5), "0.5-4.5V": (0.5, 4.5), "1-5V": (1, 5), "0-10V": (0, 10)}
_MARGIN = 0.05  # of full scale, at each end
_NEEDED = {
    "PT": ("role", "full_scale", "signal"),
    "LC": ("role", "full_scale", "sensitivity_mv_per_v", "excitation_v"),
    "TC": ("role", "tc_type"),
    "RTD": ("role", "r0_ohms", "ljtr_ohms"),
    "VOLTAGE": (),
}
_COMMON = ("ain", "kind", "role", "range", "differential")


def _among(*choices: float) -> AfterValidator:
    def check(value: float) -> float:
        if value not in choices:
            raise ValueError(value)
        return value

    return AfterValidator(check)


class _Keys(DiabloTable):
    guarded = ("range", "differential", "vref_v", "role")

    ain: Annotated[int, whole(0, JUNCTION_AIN - 1)]
    kind: Annotated[
        Literal["PT", "LC", "TC", "RTD", "VOLTAGE"], wanted('one of "PT", "LC", "TC", "RTD" and "VOLTAGE"')
    ]
    role: Name | None = None
    range: Annotated[float, _among(*RANGES_V), wanted("one of 10, 1, 0.1 and 0.01")] = 10
    differential: Flag = False
    # A kind that needs one of these is refused without it, so the ones stand in for nothing.
    full_scale: Positive = 1
    signal: Annotated[
        Literal["0-5V", "0.5-4.5V", "1-5V", "0-10V", "4-20mA"],
        wanted('one of "0-5V", "0.5-4.5V", "1-5V", "0-10V" and "4-20mA"'),
    ] = "0-5V"
    shunt_ohms: Positive = 1
    sensitivity_mv_per_v: Positive = 1
    excitation_v: Positive = 1
    tc_type: Annotated[Literal["K"], wanted('"K", the only type that is converted')] = "K"
    r0_ohms: Annotated[float, _among(100, 1000), wanted("100 or 1000")] = 1
    ljtr_ohms: Annotated[
        float, _among(1e3, 1e4, 1e5, 1e6), wanted("one of 1000, 10000, 100000 and 1000000")
    ] = 1
    vref_v: Positive = 2.5


class Declared(NamedTuple):
    table: Table
    role: str | None
    sheet: AnalogInput


def junction_input(board: Table) -> Declared:
    return Declared(board, None, AnalogInput(ain=JUNCTION_AIN, kind="CJC", span=(-73.15, 126.85)))


def roles_of(board: Table) -> list[str]:
    """For a board that is disabled, and so unchecked."""
    entries = board.data.get("channels")
    roles = (
        [each.get("role") for each in entries if isinstance(each, dict)] if isinstance(entries, list) else []
    )
    return [role for role in roles if isinstance(role, str)]


def read_inputs(board: Table) -> list[Declared]:
    declared: list[Declared] = []
    used: dict[int, str] = {}  # by input: for what
    for table in board.array("channels", _MAX_ENTRIES):
        if keys := table.read_entry(_Keys):
            _check_keys(table, keys)
            if _claim(table, keys, used):
                declared.append(Declared(table, keys.role, _sheet(keys)))
                _check_range(table, declared[-1].sheet)
    return declared


def _check_keys(table: Table, keys: _Keys) -> None:
    is_loop = keys.kind == "PT" and keys.signal == _LOOP
    needed = (*_NEEDED[keys.kind], *["shunt_ohms"] * is_loop)
    for key in needed:
        if key not in table.data:
            table.faulty.add(key)
            table.report.error(
                table.at(), f"This {keys.kind} input lacks `{key}`.", f"Add `{key} = ...` to it."
            )
    if "signal" not in table.faulty:
        allowed = {*_COMMON, *needed, *["vref_v"] * (keys.kind == "RTD")}
        what = f"a {keys.signal} sensor" if keys.kind == "PT" else f"an input of kind {show(keys.kind)}"
        for key in keys.model_fields_set - allowed:
            table.report.error(table.at(key), f"`{key}` means nothing for {what}.", "Remove it.")
    if keys.kind == "RTD":
        for key, value in (("differential", False), ("range", 10)):
            if getattr(keys, key) != value:
                message = "An RTD's divider is read single-ended, at ±10 V."
                table.report.error(table.at(key), message, table.setting(key, value))


def _claim(table: Table, keys: _Keys, used: dict[int, str]) -> bool:
    """False if another entry has its input."""
    name, wanted_for = f"the entry at line {table.at().line}", {}
    wanted_for[keys.ain] = name
    if keys.differential and keys.ain % 2:
        fix = f"Wire it to AIN{keys.ain - 1} and AIN{keys.ain}, and set `ain = {keys.ain - 1}`."
        table.report.error(table.at("differential"), "A differential pair starts at an even input.", fix)
    elif keys.differential:
        wanted_for[keys.ain + 1] = f"the negative side of {name}"
    for ain, purpose in wanted_for.items():
        if ain in used:
            message = f"AIN{ain} is already used for {used[ain]}."
            table.report.error(table.at("ain"), message, "Move one of them to a free input.")
            return False
        used[ain] = purpose
    return True


def _sheet(keys: _Keys) -> AnalogInput:
    range_v = 0.1 if keys.kind == "TC" and "range" not in keys.model_fields_set else keys.range
    sheet = partial(
        AnalogInput, ain=keys.ain, kind=keys.kind, range_v=range_v, differential=keys.differential
    )
    top = keys.full_scale
    match keys.kind:
        case "PT" if keys.signal == _LOOP:
            per_ma = keys.shunt_ohms / 1000
            return sheet(
                span=(0, top), signal_v=(4 * per_ma, 20 * per_ma), sound_v=(3.6 * per_ma, 20.5 * per_ma)
            )
        case "PT":
            low, high = _SIGNALS_V[keys.signal]
            margin = _MARGIN * (high - low)
            return sheet(span=(0, top), signal_v=(low, high), sound_v=(low - margin, high + margin))
        case "LC":
            full_v = keys.sensitivity_mv_per_v / 1000 * keys.excitation_v
            return sheet(span=(-top, top), signal_v=(-full_v, full_v))
        case "TC":
            return sheet(span=(-270, 1372))
        case "RTD":
            return sheet(span=(-200, 850), divider=(keys.vref_v, keys.r0_ohms / keys.ljtr_ohms))
    return sheet(span=(-range_v, range_v), signal_v=(-range_v, range_v))


def _check_range(table: Table, sheet: AnalogInput) -> None:
    top_v = sheet.signal_v[1]
    if top_v > sheet.range_v and not table.faulty:
        wider = [range_v for range_v in RANGES_V if range_v >= top_v]
        table.report.warn(
            table.at("range"),
            f"It gives {top_v:g} V at full scale, which saturates its ±{sheet.range_v:g} V input.",
            table.setting("range", min(wider)) if wider else "Bring its signal within ±10 V.",
        )
