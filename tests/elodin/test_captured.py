"""Bytes that the Diablo stack's own clients sent."""

import json

import pytest

from hotfire.calibration.actions import Capture
from hotfire.services.elodin.exchange import Client
from hotfire.wire.elodin import diablo
from hotfire.wire.elodin.ids import component_id
from hotfire.wire.elodin.vtable import decode_vtable, encode_vtable
from tests.elodin.bench import Bench, published
from tests.elodin.client import errors, rows, split

CHUNKS = pytest.mark.parametrize("chunk", [1 << 16, 1], ids=["whole", "byte by byte"])

NO_CH3 = [("active_connectors = [1, 2, 3]", "active_connectors = [1, 2, 5]"), ("Line = 3", "Line = 5")]
TYPES = {"B": "u8", "H": "u16", "I": "u32", "Q": "u64", "f": "f32", "d": "f64"}


@pytest.fixture(scope="module")
def vectors(shared):
    found = json.loads((shared / "vectors" / "elodin.json").read_text())
    return {each["name"]: each | {"bytes": bytes.fromhex(each["hex"])} for each in found}


def joined(vectors, *names):
    return b"".join(vectors[name]["bytes"] for name in names)


def test_every_declaration_reads_as_its_sender_meant(vectors):
    declared = [each for name, each in vectors.items() if name.startswith("vtable_")]
    assert len(declared) == 12
    for each in declared:
        table, columns = decode_vtable(each["bytes"][8:]), each["fields"]["columns"]
        assert [(f.offset, TYPES[f.kind], list(f.shape), f.component) for f in table.fields] == [
            (c["offset"], c["type"], c["shape"], c["component_id"]) for c in columns
        ]
        stamps = {"time_us_at": (0, 1000), "time_ns_at": (0, 1)}
        assert table.stamp == next((stamp for key, stamp in stamps.items() if key in columns[0]), None)
    long = vectors["metadata_long_name"]["fields"]
    assert component_id(long["name"]) == long["component_id"]


def test_our_tables_are_declared_with_the_same_bytes(vectors):
    tables = {
        "pt_raw": diablo.raw(0x20, 3, "PT1.CH3", "raw_adc_counts"),
        "pt_cal": diablo.calibrated(0x20, 3, "PT1.CH3", "pressure_psi", "raw_adc"),
        "heartbeat": diablo.heartbeat(21),
        "firmware_digest": diablo.firmware(21),
        "sequencer_state": diablo.SEQUENCER,
        "state_transition": diablo.TRANSITION,
        "actuator_commanded": diablo.commanded(diablo.low_byte(12, 5), "ACT_CMD.B2.CH5", False),
        "calibration_command": diablo.CALIBRATION,
        "fire_state": diablo.CONTROLLER[3],
    }
    for name, table in tables.items():
        assert encode_vtable(table.vtable) == vectors[f"vtable_{name}"]["bytes"][8:], name
        if sent := vectors.get(f"row_{name}"):
            assert table.row.pack(*map(sent["fields"]["values"].get, table.names)) == sent["bytes"][8:]


@CHUNKS
def test_all_that_was_captured_gives_the_right_channels_and_replies(vectors, tmp_path, chunk):
    """On a stand that has the sensor 2105, but not the PT1.CH3 that these clients publish."""
    bench = Bench(tmp_path, edits=NO_CH3)
    captured = [name for name, each in vectors.items() if each["source"].startswith("captured")]
    replies = bench.send(joined(vectors, *captured), chunk=chunk)

    assert errors(replies) == [
        "table 10 15 is the stand's own, BOARD.HB_21",
        "table 50 00 is the stand's own, SEQUENCER.state",
        "table 43 00 is the stand's own, CONTROLLER.state",
        "impeller incorrect aligned input",
        "impeller postcard: an op has the unknown tag 29",
    ]
    accepted = [each.payload for each in replies if each.id == b"\x47\xb7"]
    assert accepted == [vectors[f"vtable_{n}"]["bytes"][8:] for n in ("pt_raw", "sequencer_state", "pt_cal")]
    assert bench.orders == [("flight software", Capture(("Line",), 100))]
    assert any("44 00" in text and "incorrect aligned" in text for text in bench.alarms)

    expected = {}
    for name in ("pt_raw", "pt_raw_negative", "pt_cal", "actuator_commanded"):
        for component, value in vectors[f"row_{name}"]["fields"]["values"].items():
            # The capture has no names for the valve's table.
            key = str(component_id(component)) if name == "actuator_commanded" else component
            expected.setdefault(key, []).append(value)
    for name, entity in (("controller_measurement", "CONTROLLER.measurement"), ("navigation", "NAVIGATION")):
        expected |= {
            f"{entity}.{key}": [value] for key, value in vectors[f"row_{name}"]["fields"]["values"].items()
        }
    expected |= {"NAVIGATION.altitude": [100], "NAVIGATION.vertical_speed": [30], "NAVIGATION.tilt": [0]}
    assert published(bench.run()) == expected


@CHUNKS
def test_replies_have_elodins_bytes(vectors, tmp_path, chunk):
    bench, reader = Bench(tmp_path, edits=NO_CH3), Client("127.0.0.2", None)

    def replies(client, *names):
        return bench.send(joined(vectors, *names), client, chunk)

    def expected(*names):
        return split(joined(vectors, *names))[0]

    asks = ("subscribe_with_request_id", "request_earliest_timestamp")
    assert replies(reader, *asks) == expected("reply_subscribe_refused", "reply_earliest_timestamp")
    assert replies(None, "vtable_pt_raw") == []
    assert replies(reader, *asks) == expected("reply_subscribe_accepted", "reply_earliest_timestamp")
    assert replies(None, "row_pt_raw", "vtable_fire_state", "row_fire_state") == expected(
        "reply_row_misaligned"
    )
    assert replies(reader) == expected("reply_streamed_row")


@CHUNKS
def test_a_diablo_bridge_cannot_overwrite_a_sensor_that_the_stand_has(vectors, tmp_path, chunk):
    bench = Bench(tmp_path)
    sent = [name for name in vectors if "pt_raw" in name or "pt_cal" in name]
    replies = bench.send(joined(vectors, *sent), chunk=chunk)
    assert errors(replies) == [
        *["table 20 03 is the stand's own, PT1.CH3"] * 2,
        "table 20 13 is the stand's own, PT1_Cal.CH3",
    ]
    assert (bench.records, rows(replies, b"\x20\x13", "21s")) == ([], [])
