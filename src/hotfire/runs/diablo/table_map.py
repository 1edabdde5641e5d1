"""What the Diablo stack's components are called, and what they hold. A name is `<entity>.<field>`."""

import re
from typing import Literal

STAMP = "timestamp_ns"
STATUS = "cal_status"

# The converted value of a sensor's `_Cal` entity, and its unit.
READINGS = {
    "pressure_psi": "psi",
    "temperature_c": "°C",
    "force_kg": "kg",
    "position_deg": "°",
    "current_a": "A",
    "position_pct": "%",
}
CAL_CODES = ("raw_adc", "raw_resistance", "raw_uv")
RAW_CODES = ("raw_adc_counts", "raw_resistance_counts", "raw_angle", "volts")
# A T7's inputs are missing here, since each may be of any kind.
READING_OF_FAMILY = {
    "PT": "pressure_psi",
    "TC": "temperature_c",
    "RTD": "temperature_c",
    "LC": "force_kg",
    "ENC": "position_deg",
    "ACT": "current_a",
    "BV": "position_pct",
}
SIGNED_FAMILIES = ("PT", "TC", "RTD", "LC")  # whose codes are i32, stored as u32

_PRESSURES = ("P_ch", "P_copv", "P_reg", "P_u_fuel", "P_u_ox", "P_d_fuel", "P_d_ox", "P_ch_mp1", "P_ch_mp2")
_CONTROLLER_VALUES = (
    *_PRESSURES,
    "duty_F",
    "duty_O",
    "F_ref",
    "MR_ref",
    "F_estimated",
    "MR_estimated",
    "cost",
)
_SPELLINGS = {field.lower(): field for field in (*_CONTROLLER_VALUES, "u_F_on", "u_O_on")}
UNITS = READINGS | {"volts": "V", "pressure_pa": "Pa", "humidity_rh": "%RH"} | dict.fromkeys(_PRESSURES, "Pa")
_RAW_FIELDS = {*CAL_CODES, *RAW_CODES, STAMP, "sample_ts_ms", "packet_ts_ms", "firmware_seen_ns"}

SENSOR = re.compile(r"(PT|TC|RTD|LC|ENC|ACT|BV|T7)(\d+)(?:_Cal)?\.(CH\d+|AIN\d+)")
VALVE = re.compile(r"(ACT|BV)_CMD\.B\d+\.CH\d+")
# An entity of the Diablo stack's, as the part in capitals and the part that is not.
_KNOWN = re.compile(
    r"((?:pt|tc|rtd|lc|enc|act|bv|t7)\d+(?:_cal)?\.(?:ch\d+|ain\d+|cjc)|(?:act|bv)_cmd\.b\d+\.ch\d+|env\d+"
    r"|board\.hb_\d+|self_test\.board_\d+|sequencer|controller|calibration|psm)((?:\.\w+)?)",
    re.IGNORECASE | re.ASCII,
)


def split(name: str) -> tuple[str, str]:
    """A component's entity and field, with the capitals that elodin-db drops from version 0.17.2."""
    entity, _, field = name.rpartition(".")
    if not (known := _KNOWN.fullmatch(entity)):
        return entity, field
    entity = known[1].upper().replace("_CAL.", "_Cal.") + known[2].lower()
    return entity, _SPELLINGS.get(field.lower(), field.lower())


def family_of(entity: str) -> str:
    if not _KNOWN.fullmatch(entity):
        return "OTHER"
    return "T7" if entity.startswith("T7") else re.split(r"\d|\.", entity)[0]


def use_of(entity: str, field: str) -> Literal["value", "raw", "status"]:
    """Of a field that is not a sensor's reading. Whatever is unknown is shown as a value."""
    if field in _RAW_FIELDS and family_of(entity) != "OTHER":
        return "raw"
    return (
        "value" if field in UNITS or field in _CONTROLLER_VALUES or family_of(entity) == "OTHER" else "status"
    )


def counting_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.lower())
