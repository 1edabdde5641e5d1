import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotfire.wire import packets as p
from hotfire.wire.codec import MalformedError, decode, encode

ENCODINGS = {"i32": "i", "u32": "I", "f32": "f"}


def rows(entries):
    return tuple(tuple(entry.values()) for entry in entries)


def sensor_data(f, encoding):
    chunks = [chunk["samples"] for chunk in f["chunks"]]
    connectors = tuple(sample["sensor_id"] for sample in chunks[0]) if chunks else ()
    columns = tuple(tuple(chunk[k]["value"] for chunk in chunks) for k in range(len(connectors)))
    return encoding, connectors, tuple(chunk["timestamp_ms"] for chunk in f["chunks"]), columns


def packet_of(vector):
    f = dict(vector["fields"])
    header = {"timestamp_ms": f.pop("timestamp_ms"), "version": f.pop("version")}
    kind, body = {
        1: (p.BoardHeartbeat, lambda: (bytes.fromhex(f["firmware_hash"]), *list(f.values())[1:])),
        2: (p.ServerHeartbeat, f.values),
        3: (p.SensorData, lambda: sensor_data(f, ENCODINGS[vector["value_encoding"]])),
        4: (p.ActuatorCommand, lambda: [rows(f["commands"])]),
        5: (
            p.SensorConfig,
            lambda: (tuple(f["sensor_ids"]), f["reference_voltage"], f["controller_ip"], f["log_mode"]),
        ),
        6: (
            p.ActuatorConfig,
            lambda: (
                f["is_abort_controller"],
                tuple(p.AbortValve(*row) for row in rows(f["abort_actuators"])),
                tuple(p.AbortSensor(*row) for row in rows(f["abort_pts"])),
                f["log_mode"],
            ),
        ),
        7: (p.Abort, f.values),
        8: (p.AbortDone, f.values),
        9: (p.ClearAbort, f.values),
        10: (p.PwmCommand, lambda: [rows(f["commands"])]),
        11: (p.NoConnectionAbort, f.values),
        12: (p.SelfTest, lambda: (f["adc_good"], rows(f["results"]))),
        13: (p.EnvironmentalData, f.values),
        14: (p.StacklightCommand, f.values),
        15: (p.Logs, lambda: (f["flags"], bytes.fromhex(f["text_hex"]))),
        16: (p.ValveCurrentConfig, lambda: [rows(f["valves"])]),
        17: (p.ValveTestCurrent, lambda: [rows(f["valves"])]),
    }[f.pop("type")]
    return kind(*body(), **header)


@pytest.fixture
def golden(shared):
    return json.loads((shared / "vectors/packets.json").read_text())


def test_every_vector_matches_in_both_directions(golden):
    vectors = [vector for vector in golden["vectors"] if not vector["packet"].startswith("SWITCH")]
    assert {vector["fields"]["type"] for vector in vectors} == set(range(1, 18))
    for vector in vectors:
        data, packet = bytes.fromhex(vector["hex"]), packet_of(vector)
        assert encode(packet) == data, vector["name"]
        assert decode(data, ENCODINGS[vector.get("value_encoding", "i32")]) == packet, vector["name"]


def accepts(data):
    try:
        decode(data)
    except MalformedError:
        return False
    return True


def test_altered_packets_get_the_firmware_librarys_verdict(golden):
    cases = golden["parser_cases"]
    assert {case["name"]: accepts(bytes.fromhex(case["hex"])) for case in cases} == {
        case["name"]: case["library_accepts"] for case in cases
    }


# Written out from the packet layouts.
LAID_OUT = [
    ("0200 07000000 03", p.ServerHeartbeat(3, timestamp_ms=7)),
    ("0400 00000000 02 0301 0a00", p.ActuatorCommand(((3, 1), (10, 0)))),
    ("0500 00000000 02 0402 01 01 7f00000c 02", p.SensorConfig((4, 2), 1, "127.0.0.12", 2)),
    ("0500 00000000 01 04 00 00 03", p.SensorConfig((4,), 0, None, 3)),
    (
        "0600 00000000 01 01 0c00007f 020100 01 1500007f 05 00010000 02",
        p.ActuatorConfig(
            True, (p.AbortValve("127.0.0.12", 2, 1, 0),), (p.AbortSensor("127.0.0.21", 5, 256),), 2
        ),
    ),
    (
        "0300 00000000 02 02 0a000000 05feffffff 0101000000 17000000 0503000000 0104000000",
        p.SensorData("i", (5, 1), (10, 23), ((-2, 3), (1, 4))),
    ),
    ("0a00 00000000 01 03 d0070000 0000003f 0000c040", p.PwmCommand(((3, 2000, 0.5, 6.0),))),
    ("0f00 00000000 01 0200 6869", p.Logs(1, b"hi")),
]


@pytest.mark.parametrize(("text", "packet"), LAID_OUT)
def test_layout(text, packet):
    data = bytes.fromhex(text)
    assert encode(packet) == data
    assert decode(data) == decode(data + b"trailing") == packet
    assert not any(accepts(data[:length]) for length in range(len(data)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("030000", "short header"),
        ("6300 00000000", "unknown type"),
        ("0300 00000000 01 01 00000000 01", "short body"),
        ("0300 00000000 01 02 00000000 0101000000 0102000000", "connector repeated"),
        ("0300 00000000 02 01 00000000 0101000000 00000000 0202000000", "chunks disagree on connectors"),
    ],
)
def test_malformed_packets_name_their_cause(text, cause):
    with pytest.raises(MalformedError, match=f"^{cause}$"):
        decode(bytes.fromhex(text))


@settings(max_examples=2000)
@given(st.integers(0, 22), st.lists(st.integers(0, 3) | st.integers(0, 255), max_size=80))
def test_any_bytes_are_refused_or_survive_a_round_trip(number, body):
    data = bytes([number, 0, 0, 0, 0, 0, *body])
    if accepts(data):
        again = encode(decode(data))
        assert len(again) <= len(data)
        assert encode(decode(again)) == again
