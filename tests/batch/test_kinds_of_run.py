"""Versions of runs that are not the example's own: filmed, of Cal STAR's stand, and the Diablo stack's."""

import numpy as np
from msgspec.structs import replace

from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.calibration.entry import Point, Sensor
from hotfire.profile.load import load_profile, load_sensors
from hotfire.runs.sealing import verify
from hotfire.sim.virtual import VirtualStand
from tests.archive.copies import CLIP, add_footage, archive
from tests.batch.season import START_S, near, read_by, save_run, write_store
from tests.batch.test_versions import reprocess
from tests.diablo import recordings
from tests.runs.cli import hotfire


def measured(sensor, points):
    return replace(sensor.blank, points=tuple(Point(code, value, START_S) for code, value in points))


def test_a_version_has_its_originals_video_also_where_it_is_alone(data, ids, tmp_path):
    add_footage(data)
    version, _ = reprocess(open_run(ids[-1], data), data)
    archive("push", tmp_path / "usb", data, version.id)
    archive("pull", tmp_path / "usb", tmp_path / "back")
    assert (tmp_path / "back" / CLIP).read_bytes() == (data / CLIP).read_bytes()


def test_a_sensor_of_le4_that_was_uncalibrated(shared, tmp_path):
    loaded = load_profile(shared / "profiles" / "le4")
    curves, sensor = datasheet_curves(loaded.profile), Sensor.all_of(loaded.profile)["FT-PT-R"]
    stand = VirtualStand(loaded.profile, curves, loaded.plumbing, 0)
    stand.run_until_ready()
    stand.run_for(500)
    run = save_run(tmp_path, loaded, curves, stand)
    points = [(sensor.datasheet.code_at(read), read * 1.03 + 2) for read in (0, 800)]
    version, row = reprocess(run, write_store(tmp_path / "calibration", (measured(sensor, points),)))
    was = run.samples(sensor.name)
    assert (row["sensors"], np.isfinite(was.value).any()) == (sensor.name, True)
    assert version.samples(sensor.name).value == near(read_by(points, was))
    assert [each.channels[sensor.name].calibrated for each in (run, version)] == [False, True]
    for name in set(run.channels) - {sensor.name}:
        assert version.read(name).equals(run.read(name)), name


def test_a_diablo_recording(tmp_path):
    config = recordings.CONFIG.replace(
        "board_id = 21", 'board_id = 21\nip = "127.0.0.21"\nactive_connectors = [5, 6]'
    )
    config = config.replace("board_id = 42", 'board_id = 42\nip = "127.0.0.42"\nactive_connectors = [1]')
    source = recordings.hot_fire(config=config).save(tmp_path / "elodin")
    assert hotfire("import", source, "--data", tmp_path).exit_code == 0
    run, profile = open_run(next((tmp_path / "runs").iterdir())), load_sensors(config.encode())
    sensors = Sensor.all_of(profile)
    chamber = [((0.1 + 0.0008 * read) * 2**31, read * 1.04 + 3) for read in (0, 800)]
    thrust = [(read * 458_130, read * 0.9 + 1) for read in (0, 200)]
    entries = measured(sensors["Chamber"], chamber), measured(sensors["Thrust"], thrust)
    version, _ = reprocess(run, write_store(tmp_path / "calibration", entries), profile=profile)
    assert version.samples("Chamber").value == near(run.samples("Chamber").value * 1.04 + 3)
    assert version.samples("Thrust").value == near(run.samples("Thrust").value * 0.9 + 1)
    assert version.samples("Thrust tared", 1).value == near(run.samples("Thrust tared", 1).value * 0.9)
    for name in set(run.channels) - {"Chamber", "Thrust"}:
        assert version.read(name).equals(run.read(name)), name
    assert (version.events, verify(version.path).problems) == (run.events, [])
    assert reprocess(run, tmp_path, profile=profile)[1]["outcome"] == "there already"
