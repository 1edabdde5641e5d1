"""Reading a TOML file that is wholly ours, plumbing or a scenario, into a model. Every key must be known."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar, get_args, get_origin

from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from hotfire.profile.config import Table, parse_config
from hotfire.profile.findings import Finding, HopelessError, Report, show
from hotfire.profile.lookup import closest


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid", frozen=True)


Model = TypeVar("Model", bound=Strict)


def read_model(
    file: str, text: str, kind: type[Model], check: Callable[[Model, Table], Model]
) -> tuple[Model | None, list[Finding]]:
    """`check` reports what the types cannot tell, and returns the model with its names resolved."""
    report, model = Report(), None
    with suppress(HopelessError):
        table = parse_config(text, report)
        try:
            parsed = kind.model_validate(table.data)
        except ValidationError as error:
            for fault in error.errors():
                _report(fault, table, kind)
        else:
            model = check(parsed, table)
    return None if report.error_count else model, [replace(f, file=file) for f in report.findings()]


def _report(fault: ErrorDetails, table: Table, kind: type[Strict]) -> None:
    path = [key for key in fault["loc"] if key != "[key]"]
    key = next(key for key in reversed(path) if isinstance(key, str))
    if fault["type"] == "missing":
        message, fix = f"`{key}` is missing.", f"Add `{key} = ...` here."
    elif fault["type"] == "extra_forbidden":
        known = _keys(_model_at(kind, path[:-1]))
        guess = closest(key, known)
        message = f"{show(key)} is not a key here."
        fix = f"Did you mean `{guess}`? If so, write that." if guess else f"The keys are {', '.join(known)}."
    else:
        is_table = fault["type"] in ("model_type", "dict_type")
        wanted = "a table" if is_table else fault["msg"].removeprefix("Input should be ")
        message = f"{show(key)} cannot {'hold' if path[-1] != key else 'be'} {show(fault['input'])}."
        fix = f"{wanted}." if wanted[0].isupper() else f"Make it {wanted}."
    table.report.error(table.at(*path), message, fix)


def _keys(kind: type[Strict]) -> dict[str, object]:
    return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}


def _model_at(kind: type[Strict], path: list[str | int]) -> type[Strict]:
    keys = iter(path)
    for key in keys:
        annotation = _keys(kind)[str(key)]
        if get_origin(annotation) in (dict, list):
            next(keys)  # an entry's name or number
        kind = next(_models_in(annotation))
    return kind


def _models_in(annotation: object) -> Iterator[type[Strict]]:
    if isinstance(annotation, type) and issubclass(annotation, Strict):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
