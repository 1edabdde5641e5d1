"""The keys of config.toml: their types, ranges and defaults. What they mean together is checked elsewhere."""

from ipaddress import IPv4Address
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import PydanticCustomError

from hotfire.profile import model
from hotfire.profile.lookup import MAX_NAME_CHARS, is_name

STRICT = ConfigDict(strict=True, allow_inf_nan=False)
MAX_MS = 3_600_000


def wanted(description: str) -> WrapValidator:
    """Whichever way a value is wrong, say what a right one is."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("wanted", "{what}", {"what": description}) from None

    return WrapValidator(validate)


def whole(low: int, high: int, unit: str = "") -> WrapValidator:
    def within(value: object, _: ValidatorFunctionWrapHandler) -> int:
        if type(value) is not int or not low <= value <= high:
            raise PydanticCustomError(
                "wanted", "{what}", {"what": f"a whole number{unit} from {low} to {high}"}
            )
        return value

    return WrapValidator(within)


def _name(text: str) -> str:
    if not is_name(text):
        raise ValueError(text)
    return text


_ipv4 = AfterValidator(lambda text: str(IPv4Address(text)))
_an_address = wanted('an IPv4 address in quotes, such as "192.168.2.20"')

Flag = Annotated[bool, wanted("true or false, without quotes")]
Text = Annotated[str, Field(max_length=256), wanted("text in quotes, of at most 256 characters")]
Texts = Annotated[list[Text], Field(max_length=256), wanted("a list of at most 256 names in quotes")]
Name = Annotated[
    str, AfterValidator(_name), wanted(f"a name in quotes, of 1 to {MAX_NAME_CHARS} printable characters")
]
Whole = Annotated[int, wanted("a whole number")]
Number = Annotated[float, Field(ge=-1e9, le=1e9), wanted("a finite number, within ±1e9")]
Positive = Annotated[float, Field(ge=1e-6, le=1e9), wanted("a number above 0 (from 1e-6 to 1e9)")]
Address = Annotated[str, _ipv4, _an_address]
AddressOrBlank = Annotated[Literal[""] | Address, _an_address]
Port = Annotated[int, whole(1, 65535)]
Ms = Annotated[int, whole(0, MAX_MS, " of milliseconds")]
Interval = Annotated[int, whole(1, 60_000, " of milliseconds")]
Model = Annotated[
    model.Model,
    BeforeValidator(lambda word: "physics" if word == "datasheet" else word),
    wanted('one of "physics" (or "datasheet"), "linear", "cubic", "robust" and "blend"'),
]
ValveRole = Annotated[
    tuple[str, int, int, Literal["", "pwm_fuel", "pwm_ox"]],
    BeforeValidator(lambda items: (*items, "")[: max(4, len(items))] if isinstance(items, list) else items),
    wanted('[polarity, channel, board id], such as ["NC", 1, 12], with an optional "pwm_fuel" or "pwm_ox"'),
]


class DiabloTable(BaseModel):
    """Unknown keys are ignored, but for near misses of the guarded ones: a mistyped limit is no limit."""

    model_config = STRICT
    guarded: ClassVar[tuple[str, ...]] = ()


class OurTable(DiabloTable):
    model_config = ConfigDict(extra="forbid")


# Keys that mean something in one table only. TOML files a line under whichever header is above it, so a
# forgotten header or a line added at the end of the file would otherwise be ignored.
HOMES = {
    **dict.fromkeys(("above", "below"), "[[redlines]]"),
    **dict.fromkeys(("is_abort", "is_safing", "hold_ms"), "[[states]]"),
    "abort_state": "[safety]",
    "required_for": "[poll]",
    **dict.fromkeys(("stale_ms", "cold_junction"), "[boards.<key>]"),
    "travel_ms": '[valves."<name>"]',
}


class Root(DiabloTable):
    guarded = (
        *("safety", "peers", "redlines", "valves", "sensor_types", "derived", "smoothing_ms"),
        *("poll", "pad_occupied", "checkout", "cameras", "controller", "thrust_control", "publishers"),
        *("boards", "states", "fire", "flow", "actuator_roles", "pressure_limits"),
    )


class NetworkKeys(DiabloTable):
    bind_ip: Address = "0.0.0.0"
    sensor_port: Port = 5006
    actuator_cmd_port: Port = 5005


class HeartbeatKeys(DiabloTable):
    """[server_heartbeat] and [heartbeat_service]."""

    enabled: Flag = False
    interval_ms: Interval = 1000
    broadcast_ip: AddressOrBlank = ""
    broadcast_port: Port | None = None


class ConfigBroadcastKeys(DiabloTable):
    interval_ms: Interval = 1000


class ActuatorServiceKeys(DiabloTable):
    bind_address: Address = "0.0.0.0"
    port: Port = 9998


class DatabaseKeys(DiabloTable):
    host: Address = "127.0.0.1"
    port: Port = 2240


class LogsKeys(DiabloTable):
    backend_udp_port: Port = 8092


class ControllerServiceKeys(DiabloTable):
    host: Address = "127.0.0.1"
    port: Port = 9999
    sequencer_owns_valves: Flag = False
    fire_duration_ms: Ms = 6000
    fire_extended_ms: Ms = 10_000


class SequencerKeys(DiabloTable):
    command_deadline_ms: Interval = 1500
    wedge_threshold_ms: Interval = 3000


class TimeSyncKeys(DiabloTable):
    mode: Text = "board-clock"
    window_seconds: Positive = 10
    max_plausible_gap_s: Positive = 60
    max_batch_age_s: Positive = 5
    resync_threshold_ms: Positive = 1000


class BoardKeys(DiabloTable):
    guarded = (
        "stale_ms",
        "cold_junction",
        "enabled",
        "active_connectors",
        "voltage_reference",
        "pt_type",
        "hp_pt_full_scale_psi",
    )

    type: Text
    board_id: Whole | None = None
    id: Whole | None = None  # the old spelling
    ip: AddressOrBlank = ""
    enabled: Flag = True
    active_connectors: Annotated[
        list[int], Field(max_length=32), wanted("a list of connector numbers, such as [1, 2, 3]")
    ] = []
    listen_port: Port = 5005
    send_port: Port = 5005
    voltage_reference: Annotated[int, whole(0, 2)] = 0
    enable_serial_printing: Annotated[bool | int, wanted("a whole number from 0 to 3, true or false")] = 0
    necessary_for_abort: Flag = False
    designated_survivor: Flag = False
    pt_type: Text = ""
    hp_pt_connectors: Any = None  # only its presence counts
    hp_pt_full_scale_psi: Positive = 5000
    hp_pt_sense_resistor_ohms: Positive = 120
    adc_ref_voltage: Positive = 2.5
    stale_ms: Interval | None = None
    cold_junction: Annotated[
        Annotated[float, Field(ge=-200, le=850)] | Name | None,
        wanted("a temperature channel's name in quotes, or a temperature from -200 to 850 °C"),
    ] = None


class ThermocoupleKeys(DiabloTable):
    adc_ref_voltage: Positive = 2.5


class RtdKeys(DiabloTable):
    adc_ref_voltage: Positive = 2.5
    excitation_ua: Positive = 1000
    r0_ohm: Positive = 1000


class LoadCellKeys(DiabloTable):
    sensitivity_mv_per_v: Positive = 2
    pga_gain: Positive = 32
    full_scale_value: Positive = 300


class StateMachineKeys(DiabloTable):
    actuator_csv: Text = ""
    actuator_delay_csv: Text = ""
    transitions_csv: Text = ""


class StateKeys(DiabloTable):
    guarded = (
        *("is_boot", "is_abort", "is_flow", "is_safing", "hold_ms", "then", "engine_state", "stacklight"),
        *("script_file", "script_timeout_ms", "script_return_target", "script_timeout_target"),
    )

    id: Annotated[int, whole(0, 255)]
    name: Name
    is_boot: Flag = False
    is_abort: Flag = False
    is_flow: Flag = False
    is_safing: Flag = False
    panel_row: Annotated[int, whole(-1, 99)] = -1
    panel_col: Annotated[int, whole(-1, 99)] = -1
    script_file: Text = ""
    script_timeout_ms: Annotated[int, Field(ge=0), wanted("a whole number of milliseconds above 0")] = 0
    script_return_target: Text = ""
    script_timeout_target: Text = ""
    hold_ms: Ms | None = None
    then: Text = ""
    engine_state: Annotated[
        Literal["safe", "pressurizing", "lox_fill", "firing", "post_fire"] | None,
        wanted('one of "safe", "pressurizing", "lox_fill", "firing" and "post_fire"'),
    ] = None
    stacklight: Annotated[
        list[model.Light] | None, wanted('a list of any of "red", "yellow", "green" and "buzzer"')
    ] = None


class FireKeys(DiabloTable):
    guarded = ("state", "expiry_target", "duration_ms", "extended_ms", "gate_actuator")

    state: Text = ""
    expiry_target: Text = ""
    duration_ms: Ms | None = None
    extended_ms: Ms | None = None
    gate_actuator: Text = ""


class FlowKeys(DiabloTable):
    guarded = ("return_target", "duration_ms", "max_ms", "gate_actuator")

    return_target: Text = ""
    duration_ms: Ms = 0
    max_ms: Ms = 0
    gate_actuator: Text = ""


class LimitsKeys(DiabloTable):
    guarded = ("NOP", "MEOP", "POP")

    NOP: Number | None = None
    MEOP: Number | None = None
    POP: Number | None = None


class GuiKeys(DiabloTable):
    tabs: Texts = []


class BarKeys(DiabloTable):
    label: Text = ""
    role: Text = ""
    avg_roles: Texts = []
    limits: Text = ""
    color: Text = ""


class SafetyKeys(OurTable):
    abort_state: Text | None = None


class ValveKeys(OurTable):
    travel_ms: Interval | None = None
    energised_amps: Annotated[float, Field(gt=0, lt=3.3), wanted("a current above 0 and below 3.3")] = 0.1


Unit = Annotated[
    str, Field(max_length=12), AfterValidator(_name), wanted("a unit in quotes, of 1 to 12 characters")
]
_Pair = Annotated[list[Annotated[float, Field(ge=-1e12, le=1e12)]], Field(min_length=2, max_length=2)]


class SensorTypeKeys(OurTable):
    encoding: Annotated[
        Literal["int32", "uint32", "float32"], wanted('one of "int32", "uint32" and "float32"')
    ]
    quantity: Name
    unit: Unit
    valid: Annotated[_Pair, wanted("its lowest and highest value, such as [-5000, 5000]")]
    conversion: Annotated[
        list[_Pair],
        Field(min_length=2, max_length=129),
        wanted("2 to 129 pairs of a code and its value, such as [[0, 0], [1000000, 250]]"),
    ]
    zero_is_failure: Flag | None = None
    rate_hz: Annotated[float, Field(ge=0.1, le=1000), wanted("a number from 0.1 to 1000")] = 75
    samples_per_packet: Annotated[int, whole(1, 10)] = 9


class DerivedKeys(OurTable):
    expression: Text
    unit: Unit
    quantity: Name | None = None


class RedlineKeys(OurTable):
    sensor: Text
    above: Number | None = None
    below: Number | None = None
    for_ms: Ms = 0
    after_ms: Ms = 0
    states: Texts | None = None
    action: Text = "abort"
