import io
import math
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from typer.testing import CliRunner

from hotfire.cli.main import build_app
from hotfire.control.npz import from_npz, to_npz
from hotfire.profile.controller_table import LookupTable, TableError, from_bin, to_bin
from hotfire.profile.load import load_profile
from tests.control.profiles import STAND

SMALL = LookupTable({"x": [0, 1]}, {"y": [4, math.nan]})


def lut(*arguments):
    return CliRunner().invoke(build_app(["lut"]), ["lut", *map(str, arguments)])


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def test_diablos_own_tables(shared):
    data = (shared / "controller/controller_lut.bin").read_bytes()
    table = from_npz((shared / "controller/controller_lut_ddp_small.npz").read_bytes())
    assert to_bin(table) == to_bin(from_bin(data)) == to_bin(from_npz(to_npz(table))) == data
    corner, middle = (dict(zip(table.axes, at, strict=True)) for at in ((4e6, 4e6, 7000), (3e6, 3e6, 5000)))
    assert [table.read(name, corner) for name in ("F", "u_safe_F")] == pytest.approx([6481.74, 0.2])
    assert table.read("mdot_F", middle) == pytest.approx(0.7376, abs=1e-4)


def test_reading_is_multilinear_and_held_to_the_grid():
    chance = np.random.default_rng(0)
    axes, values = {"a": [0, 1, 3], "b": [-2, 5], "c": [1, 2, 4, 8]}, chance.normal(size=(3, 2, 4))
    table = from_bin(to_bin(LookupTable(axes, {"y": values.ravel().tolist()})))
    expected = RegularGridInterpolator(list(axes.values()), values)
    for point in chance.uniform(-3, 9, (100, 3)):
        held = point.clip([0, -2, 1], [3, 5, 8])
        assert table.read("y", dict(zip(axes, point, strict=True))) == pytest.approx(expected(held)[0])


def test_a_failed_node_is_never_zero():
    assert [SMALL.read("y", {"x": x}) for x in (0, 0.4)] == [4, 4]
    assert math.isnan(SMALL.read("y", {"x": 0.6}))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    trap, duties = np.array([Trap(tmp_path / "sprung")]), np.arange(4.0).reshape(2, 1, 1, 1, 2)
    axes = {"axes_0": [1, 2], "axes_1": [1], "axes_2": [1], "axes_3": [1]}
    table = from_npz(npz(**axes, u_grid=duties, bounds_mode=trap))
    assert table.outputs == {"duty_F": [0, 2], "duty_O": [1, 3]}
    with pytest.raises(TableError, match="plain numbers"):
        from_npz(npz(meta=trap))
    assert not (tmp_path / "sprung").exists()


def test_damaged_tables_are_refused():
    data, packed = to_bin(SMALL), to_npz(SMALL)
    for bad in [*(data[:n] for n in range(len(data))), data + b"\0", data[:10] + b"\xff" * 4 + data[14:]]:
        with pytest.raises(TableError):
            from_bin(bad)
    with zipfile.ZipFile(large := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("meta.npy", bytes(9 << 20))
    meta = '{"axes": [{"name": "x"}], "outputs": ["y"]}'
    grids = ([1, 0], [0, 1, 2], ["a", "b"], [0, math.inf], 1)
    odd = [npz(meta=meta, **{"axes/x": grid, "data/y": [1, 2]}) for grid in grids]
    for bad in [b"", packed[:-30], npz(a=1), npz(meta="[" * 10**5), npz(meta=meta), large.getvalue(), *odd]:
        with pytest.raises(TableError):
            from_npz(bad)


def test_an_engine_table_is_built_converted_and_read(tmp_path):
    first, second = tmp_path / "engine.npz", tmp_path / "engine.bin"
    assert lut("engine", STAND, "-o", first, "--fuel-psi", 450, 550, "--ox-psi", 500, 600).exit_code == 0
    assert lut("convert", first, second).exit_code == 0
    assert "axis P_u_fuel: 3.20397e+06 to 3.89344e+06, 25 points" in lut("show", second).output
    lines = lut("show", second, "--at", "P_u_fuel=3.5e6", "--at", "P_u_ox=3.8e6").output.splitlines()
    values = {name: float(value) for name, value in (line.split(" = ") for line in lines)}
    assert [values["F"], values["mdot_F"], values["MR"]] == pytest.approx([6550, 1.121, 1.372], 1e-3)


def test_a_policy_table_can_be_built_for_the_profile_that_names_it(tmp_path):
    folder = shutil.copytree(STAND, tmp_path / "stand")
    config = folder / "config.toml"
    config.write_text(config.read_text().replace("[controller]", '[controller]\nlut_path = "policy.bin"'))
    assert load_profile(folder).control is None
    assert (
        lut("policy", folder, "-o", folder / "policy.bin", "--points", 2, "--thrust-points", 2).exit_code == 0
    )
    policy = load_profile(folder).control.policy
    full = {"P_u_fuel": 9e6, "P_u_ox": 2e6, "thrust_desired": 9000, "MR_ref": 1.37}
    assert (policy.shape, policy.read("u_safe_F", full)) == ((2, 2, 2, 1), 0)
    assert policy.read("u_safe_O", full) > 0.5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["engine", STAND, "-o", "kept.bin"], "add --force"),
        (["engine", STAND, "-o", "a.csv"], ".bin or .npz"),
        (["engine", STAND, "-o", "a.bin", "--ox-psi", 5, 1], "--ox-psi takes"),
        (["engine", ".", "-o", "a.bin"], "no working thrust controller"),
        (["policy", STAND, "-o", "a.bin", "--points", 300], "the limit is"),
        (["policy", STAND, "-o", "a.bin", "--ratio", "nan"], "--ratio"),
        (["show", "absent.bin"], "no file"),
        (["show", "kept.bin", "--at", "z=1"], "for each of x"),
    ],
)
def test_bad_arguments(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.bin").write_bytes(to_bin(SMALL))
    result = lut(*arguments)
    assert (result.exit_code, words in result.output) == (1, True), result.output
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [to_bin(SMALL)]
