"""The views that `hotfire sql` has of the figures and the drift."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from hotfire.campaign.drift import histories
from hotfire.campaign.model import Digest, Filter, Kind
from hotfire.campaign.search import columns_of, firing_rows, in_order
from hotfire.campaign.tables import Record, about, drift_records, remarks
from hotfire.runs.parquet import TIME

_Types = dict[str, pa.DataType]

_TEXT, _NUMBER = pa.string(), pa.float64()
_FIRING: _Types = {
    "run": _TEXT, "firing": pa.int64(), "time": TIME, "t0_s": _NUMBER, "stand": _TEXT, "profile": _TEXT,
    "simulated": pa.bool_(), "version_of": _TEXT, "result": _TEXT, "cause": _TEXT, "notes": _TEXT,
    "description": _TEXT,
}  # fmt: skip
_FIGURE: _Types = {
    "kind": _TEXT, "figure": _TEXT, "label": _TEXT, "unit": _TEXT, "value": _NUMBER, "plus_minus": _NUMBER,
    "remarks": _TEXT,
}  # fmt: skip
_DRIFT: _Types = {
    "stand": _TEXT, "simulated": pa.bool_(), "sensor": _TEXT, "generation": pa.int64(), "unit": _TEXT,
    "full_scale": _NUMBER, "run": _TEXT, "time": TIME, "measure": _TEXT, "source": _TEXT, "error": _NUMBER,
    "plus_minus": _NUMBER, "percent": _NUMBER, "change_percent": _NUMBER, "shown": _NUMBER, "note": _TEXT,
}  # fmt: skip
# The figures that every stand has, by their columns. Those of its feeds are in `figures` alone.
_COLUMNS: dict[Kind, dict[str, str]] = {
    "burn": {
        "ignition_s": "ignition",
        "duration_s": "duration",
        "total_impulse_n_s": "total_impulse",
        "peak_thrust_n": "peak_thrust",
        "mean_thrust_n": "mean_thrust",
        "peak_chamber_psig": "peak_chamber",
        "mean_chamber_psig": "mean_chamber",
        "propellant_kg": "propellant",
        "isp_s": "isp",
        "c_star_m_s": "c_star",
        "steady_flow_kg_s": "steady_flow",
        "mixture_ratio": "mixture_ratio",
        "steady_isp_s": "steady_isp",
        "steady_c_star_m_s": "steady_c_star",
    },
    "flow": {"duration_s": "flow_duration"},
}


def views(digests: Callable[[], Sequence[Digest]]) -> dict[str, Callable[[], pa.Table]]:
    """Nothing is worked out until a view is asked for."""
    return {
        "burns": lambda: _firings(digests(), "burn"),
        "flow_tests": lambda: _firings(digests(), "flow"),
        "figures": lambda: _table(list(_figures(digests())), _FIRING | _FIGURE),
        "drift": lambda: _table(list(drift_records(histories(digests(), Filter()))), _DRIFT),
    }


def _table(records: list[Record], types: _Types) -> pa.Table:
    return pa.Table.from_pylist(records, pa.schema(types))


def _firings(digests: Sequence[Digest], kind: Kind) -> pa.Table:
    records = [
        about(row) | {name: row.firing.figures[key].value for name, key in _COLUMNS[kind].items()}
        for row in in_order(firing_rows(digests, kind, Filter()), "time", descending=False)
    ]
    return _table(records, _FIRING | dict.fromkeys(_COLUMNS[kind], _NUMBER))


def _figures(digests: Sequence[Digest]) -> Iterator[Record]:
    for kind in _COLUMNS:
        rows = firing_rows(digests, kind, Filter())
        columns = {column.key: column for column in columns_of(digests, rows)}
        for row in rows:
            for key, value in row.firing.figures.items():
                figure = kind, key, columns[key].label, columns[key].unit, value.value, value.plus_minus
                yield about(row) | dict(zip(_FIGURE, (*figure, remarks(value)), strict=True))
