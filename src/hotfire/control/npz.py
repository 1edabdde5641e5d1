"""A lookup table in the Diablo stack's `.npz` forms. Nothing is ever unpickled."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np

from hotfire.profile.controller_table import MAX_TABLE_BYTES, POLICY_AXES, LookupTable, TableError

_UNITS = {"P_u_fuel": "Pa", "P_u_ox": "Pa", "P_ch": "Pa", "thrust_desired": "N"}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, MemoryError),
    *(ValueError, TypeError, IndexError),
)


def to_npz(table: LookupTable) -> bytes:
    meta = {
        "axes": [{"name": name, "units": _UNITS.get(name, ""), "description": ""} for name in table.axes],
        "outputs": list(table.outputs),
        "engine_config_path": "",
        "controller_config_path": "",
        "metadata": {},
    }
    arrays: dict[str, Any] = {f"axes/{name}": np.array(grid, float) for name, grid in table.axes.items()}
    arrays |= {f"data/{name}": np.reshape(values, table.shape) for name, values in table.outputs.items()}
    file = BytesIO()
    np.savez_compressed(file, meta=json.dumps(meta), **arrays)
    return file.getvalue()


def from_npz(data: bytes) -> LookupTable:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_BYTES:
                raise TableError(f"it unpacks to more than {MAX_TABLE_BYTES >> 20} MiB")
        with np.load(BytesIO(data), allow_pickle=False) as arrays:
            axes, outputs = _design_policy(arrays) if "u_grid" in arrays else _general(arrays)
        shape = tuple(map(len, axes.values()))
        if any(grid.ndim != 1 for grid in axes.values()) or any(v.shape != shape for v in outputs.values()):
            raise TableError("an output does not have the shape of its axes")
        return LookupTable(_as_lists(axes), _as_lists(outputs))
    except TableError:
        raise
    except KeyError as error:
        raise TableError(f"a part is missing: {error.args[0]}") from None
    except _DAMAGE as error:
        raise TableError(f"it is not an .npz of plain numbers: {error}") from None


def _general(arrays: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    meta = json.loads(str(arrays["meta"]))
    axes = {str(axis["name"]): arrays[f"axes/{axis['name']}"] for axis in meta["axes"]}
    return axes, {str(name): arrays[f"data/{name}"] for name in meta["outputs"]}


def _design_policy(arrays: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    duties = arrays["u_grid"]
    axes = {name: arrays[f"axes_{index}"] for index, name in enumerate(POLICY_AXES[:4])}
    return axes, {"duty_F": duties[..., 0], "duty_O": duties[..., 1]}


def _as_lists(arrays: dict[str, Any]) -> dict[str, Any]:
    return {name: array.astype(float, casting="same_kind").ravel().tolist() for name, array in arrays.items()}
