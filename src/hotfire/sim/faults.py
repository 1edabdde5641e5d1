"""What can be made to go wrong on the simulated stand. Scenarios, tests and the console share these."""

from dataclasses import dataclass
from typing import Literal

from hotfire.profile.model import Board, Profile
from hotfire.profile.names import fold
from hotfire.profile.plumbing import CHAMBER, Plumbing

FaultKind = Literal[
    "lost_link",
    "reboot",  # happens once, so it is never active and needs no clearing
    "dead_sensor",
    "frozen_sensor",
    "sensor_error",
    "noisy_sensor",
    "saturated_sensor",
    "stuck_valve",
    "regulator_open",
    "no_ignition",
    "packet_loss",
    "delay",
    "duplication",
]

ALL_BOARDS = "all boards"


class FaultError(ValueError):
    """This stand cannot have that fault. The text says what it can have."""


@dataclass(frozen=True, slots=True)
class Fault:
    kind: FaultKind
    target: str | None = None  # None: every board, or the only target that there is
    amount: float | None = None  # None: the default, for a kind that takes one

    @property
    def key(self) -> tuple[FaultKind, str | None]:
        """A fault replaces, or clears, the one with the same key."""
        return self.kind, self.target

    def __str__(self) -> str:
        label, unit, _, _ = _KINDS[self.kind]
        amount = "" if self.amount is None else f", {self.amount:g} {unit}"
        return f"{label.lower()} ({self.target or ALL_BOARDS}{amount})"


@dataclass(frozen=True, slots=True)
class FaultChoice:
    kind: FaultKind
    label: str
    unit: str | None  # of the amount; this and the next two are None for a kind that takes none
    default: float | None
    maximum: float | None
    targets: tuple[str, ...]


_KINDS: dict[FaultKind, tuple[str, str | None, float | None, float | None]] = {
    "lost_link": ("Lost link", None, None, None),
    "reboot": ("Board reboot", None, None, None),
    "dead_sensor": ("Dead sensor", None, None, None),
    "frozen_sensor": ("Frozen sensor", None, None, None),
    "sensor_error": ("Sensor error", "%", 5, 50),
    "noisy_sensor": ("Noisy sensor", "times", 50, 1000),
    "saturated_sensor": ("Saturated sensor", None, None, None),
    "stuck_valve": ("Stuck valve", None, None, None),
    "regulator_open": ("Regulator fails open", None, None, None),
    "no_ignition": ("No ignition", None, None, None),
    "packet_loss": ("Packet loss", "%", 10, 100),
    "delay": ("Packet delay", "ms", 200, 60_000),
    "duplication": ("Packet duplication", "%", 50, 100),
}


def simulated_boards(profile: Profile) -> dict[int, Board]:
    """All but those that stand for other programs."""
    return {id: board for id, board in profile.boards.items() if board.scanning or not board.is_served}


def available_faults(profile: Profile, plumbing: Plumbing | None) -> list[FaultChoice]:
    """A board is named by its key in the profile, and anything else by its name."""
    simulated = simulated_boards(profile)
    boards = (ALL_BOARDS, *(board.key for board in simulated.values()))
    channels = {name: c for name, c in profile.channels.items() if c.board in simulated}
    sensors = tuple(channels)
    analogue = tuple(name for name, c in channels.items() if c.family in ("PT", "LC", "TC", "RTD", "T7"))
    targets: dict[FaultKind, tuple[str, ...]] = dict.fromkeys(_KINDS, boards) | {
        "dead_sensor": sensors,
        "frozen_sensor": sensors,
        "sensor_error": tuple(name for name, c in channels.items() if c.can_be_fitted),
        "noisy_sensor": analogue,
        "saturated_sensor": analogue,
        "stuck_valve": tuple(profile.valves),
        "regulator_open": tuple(plumbing.regulators) if plumbing else (),
        "no_ignition": (CHAMBER,) if plumbing and plumbing.chamber else (),
    }
    return [FaultChoice(kind, *_KINDS[kind], targets[kind]) for kind in _KINDS if targets[kind]]


def resolve(fault: Fault, choices: list[FaultChoice]) -> Fault:
    """The fault with its target spelled as the stand spells it and its defaults filled in."""
    choice = next((choice for choice in choices if choice.kind == fault.kind), None)
    if choice is None:
        kinds = ", ".join(choice.kind for choice in choices)
        raise FaultError(f'this stand has no fault "{fault.kind}"; it has {kinds}')
    if fault.target is None and (len(choice.targets) == 1 or choice.targets[0] == ALL_BOARDS):
        target: str | None = choice.targets[0]
    elif fault.target in choice.targets:
        target = fault.target
    else:
        target = next((name for name in choice.targets if fold(name) == fold(fault.target or "")), None)
    if target is None:
        problem = "needs a target" if fault.target is None else f'has no target "{fault.target}"'
        raise FaultError(f"{fault.kind} {problem}; choose from {', '.join(choice.targets)}")
    if fault.amount is None:
        return Fault(choice.kind, target, choice.default)
    if choice.maximum is None:
        raise FaultError(f"{fault.kind} takes no amount")
    if not 0 < fault.amount <= choice.maximum:
        raise FaultError(f"{fault.kind} takes an amount above 0 and up to {choice.maximum:g} {choice.unit}")
    return Fault(choice.kind, target, fault.amount)
