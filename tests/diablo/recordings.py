"""Diablo runs for tests, built from the documented layouts.

run = import_source(read_source(hot_fire().save(tmp_path / "elodin")), tmp_path / "data")
"""

import json
import struct
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

RUN_ID = "daq_20261107_140322"
START_US = 1_794_089_002_000_000  # 2026-11-07 22:03:22 UTC
BOOT_US = START_US - 5_000_000_000  # when the host booted
LOG_BYTES = 8 * 2**30 + 1
TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "b1", "f4", "f8"]

CONFIG = """
[boards.pt_board]
type = "PT"
board_id = 21
[boards.lc_board]
type = "LC"
board_id = 42
[boards.valves]
type = "ACTUATOR"
board_id = 12

[sensor_roles_pt_board]
"Fuel Tank" = 5
"Chamber" = 6
[sensor_roles_lc_board]
"Thrust" = 1
[actuator_roles]
"Fuel Main" = ["NC", 3, 12]

[fire]
state = "Fire"
[[states]]
id = 1
name = "Idle"
[[states]]
id = 2
name = "Armed"
[[states]]
id = 12
name = "Fire"
[[states]]
id = 16
name = "Ox Vent"
"""


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def component_id(name):
    digest = 0xCBF29CE484222325
    for byte in name.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return digest % 2**63


def write_log(path, extra, parts):
    with path.open("wb") as file:
        file.seek(24)
        file.writelines(parts)
        used = file.tell()
        file.write(b"\x7f" * 64)  # stale bytes, which a reader must ignore
        file.truncate(LOG_BYTES)
        file.seek(0)
        file.write(struct.pack("<QQQ", used, 0, extra))


def write_component(database, name, dtype, shape, times, values):
    """`times` and `values` give arrays, so that a long component need not be held whole."""
    folder = database / str(component_id(name))
    folder.mkdir(parents=True, exist_ok=True)
    (database / "db_state").write_bytes(b"\x01\x00" + varint(16_666_667) + b"\x00")
    (folder / "metadata").write_bytes(
        varint(component_id(name)) + varint(len(name.encode())) + name.encode() + b"\0"
    )
    (folder / "schema").write_bytes(bytes([TYPES.index(dtype.str[1:]), len(shape), *shape]))
    write_log(folder / "index", 2**63 - 1, (part.astype("<i8").tobytes() for part in times))
    write_log(folder / "data", dtype.itemsize * int(np.prod(shape)), (part.tobytes() for part in values))


def unsigned(codes):
    return np.asarray(codes).astype("i4").view("u4")


@dataclass
class Recording:
    config: str | None = CONFIG
    description: str = ""
    tares: list = field(default_factory=list)
    components: dict = field(default_factory=dict)  # (write times, values) by name

    def add(self, entity, written_us, **fields):
        for name, values in fields.items():
            self.components[f"{entity}.{name}"] = (np.asarray(written_us, "i8"), np.asarray(values))
        return self

    def sensor(self, entity, value_field, times_s, values, codes, status=1):
        """A raw entity and its calibrated twin. Rows are written up to 50 ms late, a packet at a time."""
        stamps_us = START_US + np.round(np.asarray(times_s) * 1e6).astype("i8")
        written_us = (stamps_us // 50_000 + 1) * 50_000
        shared = {
            "timestamp_ns": (stamps_us * 1000).astype("u8"),
            "channel_id": np.full(len(stamps_us), int(entity.rpartition("CH")[2]), "u1"),
        }
        self.add(entity, written_us, **shared, raw_adc_counts=unsigned(codes))
        return self.add(
            entity.replace(".", "_Cal."),
            written_us + 300,
            **shared,
            **{value_field: np.asarray(values, "f4")},
            raw_adc=unsigned(codes),
            cal_status=np.broadcast_to(status, len(stamps_us)).astype("u1"),
        )

    def steps(self, entity, value_field, levels_at_s):
        """Stamped since boot. The first row is written at once, and the others 2 ms late."""
        times_us = START_US + np.array([round(time_s * 1e6) for time_s in levels_at_s])
        return self.add(
            entity,
            times_us + 2000 * (times_us > times_us[0]),
            timestamp_ns=((times_us - BOOT_US) * 1000).astype("u8"),
            **{value_field: np.array(list(levels_at_s.values()), "u1")},
        )

    def save(self, folder, name=RUN_ID):
        """As a database, with the files that lie in and beside one."""
        for component, (times, values) in self.components.items():
            write_component(folder / name, component, values.dtype, values.shape[1:], [times], [values])
        if self.tares:
            (folder / name / "lc_tare.jsonl").write_text("".join(f"{json.dumps(t)}\n" for t in self.tares))
        return self._save_beside(folder, name)

    def export(self, folder, name=RUN_ID, lower=False, **options):
        """As elodin-db exports it: from 0.17.2, in lower case."""
        (folder / name).mkdir(parents=True)
        for component, (times, values) in self.components.items():
            stem = component.lower() if lower else component
            columns = {stem: values}
            if values.ndim > 1:
                columns = {f"{stem}{'_' if lower else '.'}{n}": part for n, part in enumerate(values.T)}
            table = pa.table({"time": pa.array(times, pa.timestamp("us")), **columns})
            pq.write_table(table, folder / name / f"{stem}.parquet", **options)
        return self._save_beside(folder, name)

    def _save_beside(self, folder, name):
        if self.config is not None:
            (folder / f"{name}.toml").write_text(self.config)
        if self.description:
            runs = {name: {"text": self.description, "updated_at": "2026-11-07T22:03:22+00:00"}}
            (folder / "run_descriptions.json").write_text(json.dumps({"version": 1, "runs": runs}))
        return folder / name


def tare(time_s, offset_kg, event="set", entity="LC2_Cal.CH1"):
    at_ms = START_US // 1000 + round(time_s * 1000)
    return {"entity": entity, "uid": 4201, "event": event, "offsetKg": offset_kg, "appliedAtMs": at_ms}


def hot_fire(**options):
    """10 s at 100 Hz. From 4 s to 7 s it burns at 300 psi and 100 kg, on a cell that rests at -2 kg."""
    times_s = np.arange(1000) / 100
    burning = (times_s >= 4) & (times_s < 7)
    tank_psi, chamber_psi, thrust_kg = 500 - 5 * times_s, 300.0 * burning, 100.0 * burning - 2
    coil_bits = (0.5 * burning).astype("f4").view("u4")
    return (
        Recording(**{"description": "First light", "tares": [tare(1, -2.0)], **options})
        .sensor("PT1.CH5", "pressure_psi", times_s, tank_psi, (0.1 + 0.0008 * tank_psi) * 2**31)
        .sensor("PT1.CH6", "pressure_psi", times_s, chamber_psi, (0.1 + 0.0008 * chamber_psi) * 2**31)
        .sensor("LC2.CH1", "force_kg", times_s, thrust_kg, thrust_kg * 458_130)
        .sensor("ACT2.CH3", "current_a", times_s, coil_bits / 4095 * 3.3, coil_bits)
        .steps("SEQUENCER.state", "current_state", {0: 1, 2: 2, 4: 12, 7: 2, 9: 16})
        .steps("ACT_CMD.B2.CH3", "actuator_state", {2: 0, 4: 1, 7: 0})
    )
