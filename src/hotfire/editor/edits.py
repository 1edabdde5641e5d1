"""What an editor can ask for."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from hotfire.profile.folder import MAX_FILE_BYTES

GridName = Literal["positions", "delays", "transitions"]

_Text = Annotated[str, Field(max_length=500, pattern=r"^[^\x00-\x1f\x7f-\x9f\u2028\u2029]*$")]
_Scalar = bool | Annotated[int, Field(gt=-(2**63), lt=2**63)] | float | _Text
_Value = _Scalar | Annotated[list[_Scalar], Field(max_length=256)]
_Key = _Text | Annotated[int, Field(ge=0, le=10_000)]
_Path = Annotated[list[_Key], Field(min_length=2, max_length=6)]


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class SetKey(_Edit):
    """A key of config.toml. Null removes it."""

    do: Literal["set"]
    path: _Path
    value: _Value | None


class AddTable(_Edit):
    do: Literal["add table"]
    path: _Path
    values: Annotated[dict[_Text, _Value], Field(max_length=32)]


class AddState(_Edit):
    do: Literal["add state"]
    name: _Text
    like: _Text = Field(description="The state whose valve positions it starts with")


class AddValve(_Edit):
    """In every state it starts where it is without power."""

    do: Literal["add valve"]
    name: _Text
    polarity: Literal["NC", "NO"]
    channel: Annotated[int, Field(ge=0, le=255)]
    board: Annotated[int, Field(ge=0, le=255)]


class Rename(_Edit):
    """A state, valve, sensor or set of limits, given by its path in config.toml, and what refers to it."""

    do: Literal["rename"]
    path: _Path
    name: _Text


class Remove(_Edit):
    """An entry of config.toml, with its rows, columns and settings."""

    do: Literal["remove"]
    path: _Path


class SetCell(_Edit):
    do: Literal["set cell"]
    grid: GridName
    row: _Text
    column: _Text
    value: _Text


class WriteFile(_Edit):
    """It is checked against the file's `version`, and not against the draft's revision."""

    do: Literal["write file"]
    file: _Text
    version: _Text = Field(description="Of the file that this replaces; empty for a new one")
    text: Annotated[str, Field(max_length=MAX_FILE_BYTES)] | None = Field(description="Null removes it")


class SettleFile(_Edit):
    """Drop the draft's changes to a file, or let them replace those that were made in the folder."""

    do: Literal["revert file", "overrule file"]
    file: _Text


class Discard(_Edit):
    do: Literal["discard"]


FormEdit = SetKey | AddTable | AddState | AddValve | Rename | Remove | SetCell
Edit = Annotated[FormEdit | WriteFile | SettleFile | Discard, Field(discriminator="do")]
