"""Scenario files: an operator's steps, faults, and what should come of them, all checked up front."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from hotfire.profile.config import Table
from hotfire.profile.findings import Place, printable, show
from hotfire.profile.folder import MAX_FILE_BYTES
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Profile
from hotfire.profile.plumbing import Plumbing
from hotfire.profile.plumbing_toml import Strict, read_model
from hotfire.sim.faults import Fault, FaultError, FaultKind, available_faults, resolve

MAX_STEPS = 200
MAX_DURATION_MS = 3_600_000  # of all waits and timeouts together

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256)]
Names = Annotated[list[Words], Field(min_length=1, max_length=100)]
Bounds = Annotated[dict[Words, float], Field(min_length=1, max_length=100)]
Ms = Annotated[int, Field(ge=1, le=MAX_DURATION_MS)]


class ScenarioError(ValueError):
    """The file cannot be played. The text gives each cause, with its line."""


class Condition(Strict):
    """Every part that is given must hold."""

    # What the core reports.
    state: Words | None = None
    above: Bounds = Field(default={})
    below: Bounds = Field(default={})
    no_reading: Names = Field(default=[])
    alarm: Words | None = None  # part of its text
    no_alarms: Literal[True] | None = None
    abort_cause: Words | None = None  # likewise
    # What is really so.
    open: Names = Field(default=[])
    closed: Names = Field(default=[])
    peak_above: Bounds = Field(default={})
    peak_below: Bounds = Field(default={})


class Step(Strict):
    """One verb, and the options that go with it."""

    go: Words | None = None
    abort: Literal[True] | None = None
    extend: Literal[True] | None = None
    acknowledge: Literal[True] | None = None
    debug: bool | None = None
    open: Words | None = None
    close: Words | None = None
    bypass: Words | None = None
    inject: FaultKind | None = None
    clear: FaultKind | None = None
    wait_ms: Ms | None = None
    until: Condition | None = None
    expect: Condition | None = None

    hold_ms: Ms | None = None
    refused: Words | None = None  # part of the reason
    target: Words | None = None
    amount: float | None = None
    timeout_ms: Ms = 10_000

    @property
    def fault(self) -> Fault | None:
        kind = self.inject or self.clear
        return Fault(kind, self.target, self.amount) if kind else None


_OPTIONS: dict[str, tuple[str, ...]] = {
    "go": ("hold_ms", "refused"),
    **dict.fromkeys(("abort", "extend", "acknowledge", "debug", "open", "close", "bypass"), ("refused",)),
    "inject": ("target", "amount"),
    "clear": ("target",),
    "wait_ms": (),
    "until": ("timeout_ms",),
    "expect": (),
}


class _File(Strict):
    version: Literal[1] = 1
    description: Annotated[str, Field(max_length=500)] = ""
    steps: Annotated[list[Step], Field(max_length=MAX_STEPS)]


@dataclass(frozen=True)
class Scenario:
    name: str
    description: str
    steps: tuple[Step, ...]  # with every name spelled as the profile spells it


def load_scenario(path: Path, profile: Profile, plumbing: Plumbing | None) -> Scenario:
    shown = printable(str(path))
    try:
        if not path.is_file():
            raise ScenarioError(f"{shown} is not a file")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ScenarioError(f"{shown} is larger than {MAX_FILE_BYTES // 1024} KiB")
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise ScenarioError(f"cannot read {shown}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ScenarioError(f"{shown} is not UTF-8 text; save it with that encoding") from None
    file, findings = read_model(
        shown, text, _File, lambda file, table: _Checker(table, profile, plumbing).check(file)
    )
    if file is None:
        raise ScenarioError("\n".join(str(finding) for finding in findings if finding.level == "error"))
    return Scenario(printable(path.stem), file.description, tuple(file.steps))


class _Checker:
    def __init__(self, table: Table, profile: Profile, plumbing: Plumbing | None) -> None:
        self._table, self._report = table, table.report
        self._choices = available_faults(profile, plumbing)
        self._injected: set[tuple[FaultKind, str | None]] = set()
        states = Namespace("state", table.report, profile.states)
        valves = Namespace("valve", table.report, profile.valves)
        sensors = Namespace("sensor", table.report, profile.channels)
        plumbed = Namespace("plumbing.toml sensor", table.report, plumbing.sensors if plumbing else ())
        # What each key of a step or a condition names.
        self._namespaces = {
            **dict.fromkeys(("go", "state"), states),
            **dict.fromkeys(("open", "close", "closed"), valves),
            **dict.fromkeys(("above", "below", "no_reading"), sensors),
            **dict.fromkeys(("peak_above", "peak_below"), plumbed),
            "bypass": Namespace("redline", table.report, (redline.name for redline in profile.redlines)),
        }

    def check(self, file: _File) -> _File:
        steps = [self._step(step, self._table.at("steps", i)) for i, step in enumerate(file.steps)]
        place = self._table.at("steps")
        if not any(step.expect or step.until or step.refused for step in steps):
            fix = 'Add a step such as `{ expect = { state = "Idle" } }`.'
            self._report.error(place, "This scenario expects nothing, so it could never fail.", fix)
        if sum(step.timeout_ms if step.until else step.wait_ms or 0 for step in steps) > MAX_DURATION_MS:
            message = f"The waits and timeouts add up to more than {MAX_DURATION_MS // 60_000} minutes."
            self._report.error(place, message, "Shorten them.")
        return file.model_copy(update={"steps": steps})

    def _step(self, step: Step, place: Place) -> Step:
        verbs = [verb for verb in _OPTIONS if verb in step.model_fields_set]
        if len(verbs) != 1:
            message = f"A step does one thing, and this one has {' and '.join(verbs) or 'nothing to do'}."
            self._report.error(place, message, f"Give each step one of {', '.join(_OPTIONS)}.")
            return step
        for key in sorted(step.model_fields_set - {*verbs, *_OPTIONS[verbs[0]]}):
            self._report.error(place, f"`{key}` does not go with `{verbs[0]}`.", "Remove it.")
        update = self._names(step, place)
        if condition := step.until or step.expect:
            if not condition.model_fields_set:
                fix = f"Give it one or more of {', '.join(Condition.model_fields)}."
                self._report.error(place, f"This `{verbs[0]}` is empty.", fix)
            update[verbs[0]] = condition.model_copy(update=self._names(condition, place))
        if step.fault:
            update |= self._fault(step.fault, step.clear is not None, place)
        return step.model_copy(update=update)

    def _fault(self, fault: Fault, clears: bool, place: Place) -> dict[str, Any]:
        try:
            fault = resolve(fault, self._choices)
        except FaultError as error:
            self._report.error(place, "This fault cannot be simulated.", f"Note that {error}.")
            return {}
        if not clears:
            self._injected.add(fault.key)
        elif fault.key not in self._injected:
            message = f"No earlier step injects {fault.kind} on {show(fault.target)}."
            self._report.error(
                place, message, "Clear a fault by the kind and target that it was injected with."
            )
        return {"target": fault.target, "amount": None if clears else fault.amount}

    def _names(self, model: Step | Condition, place: Place) -> dict[str, Any]:
        resolved: dict[str, Any] = {}
        for key in sorted(model.model_fields_set & self._namespaces.keys()):
            names = self._namespaces[key]
            match getattr(model, key):
                case dict(bounds):
                    resolved[key] = {self._find(names, name, place): bound for name, bound in bounds.items()}
                    if len(resolved[key]) < len(bounds):
                        self._report.error(place, f"`{key}` names a sensor twice.", "Remove one.")
                case list(written):
                    resolved[key] = [self._find(names, name, place) for name in written]
                case name:
                    resolved[key] = self._find(names, name, place)
        return resolved

    def _find(self, names: Namespace, written: str, place: Place) -> str:
        name = names.get(written)
        if name is None:
            self._report.error(place, f"There is no {names.kind} {show(written)}.", names.hint(written))
        return name or written
