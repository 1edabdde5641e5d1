"""A user's own function as a job. Its text travels with it, so its file need not be on the workers."""

import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import msgspec
import numpy as np
import pyarrow as pa

from hotfire.batch.outcome import BatchError, Result, Row, reason_of
from hotfire.runs.channels import RunChannel
from hotfire.runs.run import Run
from hotfire.runs.store import RunError

MAX_FILE_BYTES = 1024 * 1024
MAX_ROWS = 100_000  # from one run
_FORM = "give FILE.py:FUNCTION or MODULE:FUNCTION"


class NamedFunction:
    """Its file is read here, and run only on the workers."""

    def __init__(self, spec: str) -> None:
        place, _, self._name = spec.rpartition(":")
        if not place or not self._name.isidentifier():
            raise BatchError(f"{spec!r} names no function; {_FORM}")
        is_file = place.endswith(".py")
        path = (Path(place).expanduser() if is_file else _file_of(place)).absolute()
        self._path, self._source = str(path), _source_of(path)
        self._package = "" if is_file else place if path.stem == "__init__" else place.rpartition(".")[0]
        self._root = str(path.parents[len(self._package.split(".")) if self._package else 0])

    @cached_property
    def _function(self) -> Callable[[Run], Any]:
        # Under a name of its own, or a file called stats.py would stand in for any module of that name.
        module = ModuleType(".".join(filter(None, [self._package, "_hotfire_job"])))
        module.__file__, module.__package__ = self._path, self._package
        sys.modules[module.__name__] = module
        sys.path.append(self._root)  # for the files beside it, where this worker has them
        try:
            exec(compile(self._source, self._path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise BatchError(f"{self._path} cannot be run on a worker: {reason_of(error)}") from None
        function: Callable[[Run], Any] | None = getattr(module, self._name, None)
        if not callable(function):
            raise BatchError(f"{self._path} has no function {self._name}")
        return function

    def __call__(self, run: Run) -> Result:
        return Result(rows_of(self._function(run)))


def _file_of(module: str) -> Path:
    """As `python -m` would find it, but without running the packages that hold it."""
    folders, spec = [str(Path.cwd()), *sys.path], None
    for name in module.split("."):
        spec = PathFinder.find_spec(name, folders) if name.isidentifier() else None
        folders = list((spec and spec.submodule_search_locations) or ())
    if spec is None or not (spec.origin or "").endswith(".py"):
        raise BatchError(f"there is no Python module {module!r} here; {_FORM}")
    return Path(str(spec.origin))


def _source_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise BatchError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
        compile(content, str(path), "exec")
        return decode_source(content)
    except OSError as error:
        raise BatchError(f"cannot read {path}: {error.strerror}") from None
    except (SyntaxError, UnicodeDecodeError, RecursionError, MemoryError) as error:
        raise BatchError(f"{path} is not Python: {error}") from None


@contextmanager
def sent_whole(function: Callable[[Run], Any]) -> Iterator[None]:
    """Within it, a function of a module that is not installed is pickled with its code, not by name."""
    module = sys.modules.get(getattr(getattr(function, "func", function), "__module__", ""))
    file = getattr(module, "__file__", None)
    if module is None or file is None or file.startswith((sys.prefix, sys.base_prefix)):
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def rows_of(value: object) -> list[Row]:
    if isinstance(value, pa.Table):
        value = value.slice(0, MAX_ROWS + 1).to_pylist()
    if value is None:
        return []
    items = value if isinstance(value, list) else [value]
    if len(items) > MAX_ROWS:
        raise RunError(f"the function gave over {MAX_ROWS:,} rows")
    return [{str(name): _cell(name, cell) for name, cell in _fields(item).items()} for item in items]


def _fields(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if isinstance(item, msgspec.Struct):
        return msgspec.structs.asdict(item)
    if dataclasses.is_dataclass(item) and not isinstance(item, type):
        return dataclasses.asdict(item)
    return item._asdict() if isinstance(item, tuple) and hasattr(item, "_asdict") else {"result": item}


def _cell(name: object, cell: object) -> object:
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]")
    if isinstance(cell, np.generic | pa.Scalar):
        cell = cell.item() if isinstance(cell, np.generic) else cell.as_py()
    if isinstance(cell, RunChannel):
        return cell.name
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if cell is None or isinstance(cell, date):
        return cell
    for kind in (bool, int, float, str):
        if isinstance(cell, kind):
            return kind(cell)  # a subclass may be one that only the worker has
    raise RunError(f"the function's {name} is a {type(cell).__name__}, and not a number, a text or a time")
