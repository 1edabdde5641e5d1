"""The Parquet files of a run's folder, which other tools can read by themselves."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from hotfire.runs.channels import RunChannel
from hotfire.runs.store import FORMAT, Manifest
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.samples import Samples

TIME = pa.timestamp("us", "UTC")

ENCODINGS = {"time": "DELTA_BINARY_PACKED", "value": "BYTE_STREAM_SPLIT", "raw": "BYTE_STREAM_SPLIT"}
_TEXT_KEYS = ("name", "entity", "component", "kind", "family", "field", "unit", "role", "clock")


def samples_schema(narrow: bool) -> pa.Schema:
    return pa.schema(
        [
            pa.field("channel", pa.dictionary(pa.int32(), pa.string()), nullable=False),
            pa.field("time", TIME, nullable=False),
            pa.field("value", pa.float32() if narrow else pa.float64()),
            pa.field("raw", pa.float64()),
            pa.field("arrival", TIME, nullable=False),
        ]
    )


class _Times:
    """A board's channels have the same times, and comparing them is quicker than converting them again."""

    def __init__(self) -> None:
        self._times_ns = np.empty(0, np.int64)
        self._column = _array(self._times_ns, TIME)

    def of(self, times_ns: NDArray[np.int64]) -> "pa.Array[Any]":
        if not np.array_equal(times_ns, self._times_ns):
            self._times_ns, self._column = times_ns, _array(times_ns // 1000, TIME)
        return self._column


def encode_samples(groups: Iterable[tuple[str, Samples]], narrow: bool, metadata: Mapping[str, str]) -> bytes:
    schema, sink = samples_schema(narrow), pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=["channel"],  # type: ignore[arg-type]
        write_statistics=["channel", "time"],
        column_encoding=ENCODINGS,
        write_batch_size=32_768,
        store_schema=False,  # so that `channel` reads as plain text, which every reader can filter by
    ) as writer:
        writer.add_key_value_metadata(dict(metadata))
        times, arrivals = _Times(), _Times()
        for key, block in groups:
            columns = [
                pa.DictionaryArray.from_arrays(
                    _array(np.zeros(len(block), np.int32), pa.int32()), _texts([key]), safe=False
                ),
                times.of(block.time_ns),
                _array(block.value.astype(np.float32) if narrow else block.value, schema.field("value").type),
                _array(block.raw, pa.float64()),
                arrivals.of(block.arrival_ns),
            ]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))
    return sink.getvalue().to_pybytes()


def _array(values: NDArray[Any], type_: pa.DataType) -> "pa.Array[Any]":
    """NaN becomes null. `pa.array` would spend half a second of a stopping server's on importing pandas."""
    is_null = np.isnan(values) if values.dtype.kind == "f" else None
    valid = np.packbits(~is_null, bitorder="little") if is_null is not None and is_null.any() else None
    buffers: Any = [
        None if valid is None else pa.py_buffer(valid.data),
        pa.py_buffer(np.ascontiguousarray(values).data),
    ]
    return pa.Array.from_buffers(type_, len(values), buffers)


def column_of(column: "pa.ChunkedArray[Any]") -> NDArray[Any]:
    """Times in nanoseconds, or 64-bit values with NaN for null. `to_numpy` too would import pandas."""
    array: Any = column.chunk(0)  # a block is far shorter than Arrow's longest chunk
    valid, data = array.buffers()
    if array.type == TIME:
        return np.frombuffer(data, np.int64, len(array)) * 1000
    with np.errstate(invalid="ignore"):  # any bits may lie under a null
        values = np.frombuffer(data, f"f{array.type.byte_width}", len(array)).astype(np.float64)
    if array.null_count:
        values[np.unpackbits(np.frombuffer(valid, np.uint8), count=len(array), bitorder="little") == 0] = (
            np.nan
        )
    return values


def _texts(texts: Sequence[str]) -> "pa.Array[Any]":
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers: Any = [None, pa.py_buffer(offsets.data), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def metadata_of(manifest: Manifest, channels: Iterable[RunChannel]) -> dict[str, str]:
    described = {c.key: {key: getattr(c, key) for key in ("entity", "unit", "role")} for c in channels}
    return {
        "hotfire.format": str(FORMAT),
        "hotfire.simulated": str(manifest.simulated).lower(),
        "hotfire.channels": msgspec.json.encode(described).decode(),
        "hotfire.states": msgspec.json.encode({s.id: s.name for s in manifest.layout.states}).decode(),
    }


def channels_table(channels: Sequence[RunChannel]) -> pa.Table:
    columns = {"channel": _texts([channel.key for channel in channels])}
    columns |= {key: _texts([getattr(channel, key) or "" for channel in channels]) for key in _TEXT_KEYS}
    columns["calibrated"] = _array(np.array([c.calibrated for c in channels], np.uint8), pa.uint8()).cast(
        pa.bool_()
    )
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def events_table(lines: Sequence[LogLine]) -> pa.Table:
    columns = {"time": _array(np.array([line.time_ns // 1000 for line in lines], np.int64), TIME)}
    columns |= {key: _texts([getattr(line, key) for line in lines]) for key in ("kind", "level", "text")}
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def encode_table(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue().to_pybytes()
