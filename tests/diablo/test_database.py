"""The database reader, against files that elodin-db itself wrote."""

import json

import numpy as np
import pytest

from hotfire.runs.diablo.database import read_database
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.runs.run import Run
from tests.diablo.recordings import LOG_BYTES, component_id


@pytest.fixture
def recorded(shared, tmp_path):
    """The folder, and what each of its files holds, by the file's path."""
    vectors = json.loads((shared / "vectors" / "elodin.json").read_text())
    fields = {}
    for vector in (vector for vector in vectors if vector["name"].startswith("disk_")):
        path = tmp_path / "bools" / vector["fields"]["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(bytes.fromhex(vector["hex"]))
            if path.name in ("index", "data"):
                file.truncate(LOG_BYTES)
        fields[vector["fields"]["path"]] = vector["fields"]
    return tmp_path / "bools", fields


def test_each_component_reads_as_recorded(recorded):
    folder, fields = recorded
    components, unreadable = read_database(folder)
    assert not unreadable
    assert {c.name for c in components} == {"vehicle.imu.accel", "vehicle.a", "vehicle.b", "vehicle.temp"}
    for component in components:
        number = component_id(component.name)
        (block,) = component.blocks()
        assert component.damage is None
        assert block.written_us.tolist() == fields[f"{number}/index"]["timestamps_us"]
        assert block.values.shape == (16, *(fields[f"{number}/schema"]["shape"] or [1]))
        assert block.values.ravel().tolist() == fields[f"{number}/data"]["values_flat"]


def test_a_database_that_is_not_diablos_imports(recorded, tmp_path):
    folder, fields = recorded
    source = read_source(folder)
    assert source.first_us == int(fields["db_state"]["metadata"]["time.start_timestamp"])
    assert source.size_bytes == sum(entry.get("committed", 0) for entry in fields.values())
    run = Run(import_source(source, tmp_path / "data"))
    assert len(run.channels) == 6
    assert run.channels["vehicle.imu.accel.2"].clock == "db"
    samples, number = run.samples("vehicle.temp"), component_id("vehicle.temp")
    assert samples.value.tolist() == fields[f"{number}/data"]["values_flat"]
    assert np.array_equal(samples.time_ns // 1000, fields[f"{number}/index"]["timestamps_us"])
