"""The people: who holds control, whether anyone is at the pad, the go/no-go poll and the countdown."""

from msgspec import Struct

from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.status import Ballot
from hotfire.journal.records import MS
from hotfire.profile.model import Profile, State
from hotfire.profile.names import fold


class Roster(Struct, gc=False, array_like=True):
    """What a checkpoint keeps of the crew."""

    holder: str | None = None
    asking: list[str] = []
    pad_locked_by: str | None = None
    countdown_ns: int | None = None
    ballots: dict[str, Ballot] = {}


class Crew:
    def __init__(self, profile: Profile, out: Outbox) -> None:
        self._profile = profile
        self._out = out
        self._stations = {fold(name): name for name in profile.poll.stations}
        self.roster = Roster()
        self._occupied_ns = -NEVER

    def check_control(self, operator: str | None) -> None:
        """`operator` is None for a peer or a terminal, which may command while nobody holds control."""
        if (holder := self.roster.holder) not in (None, operator):
            raise RefusedError(f"{holder} holds control", "no control")

    def take(self, operator: str | None, over: str | None = None) -> None:
        holder, operator = self.roster.holder, _named(operator)
        if holder == operator:
            return
        if holder is not None and holder != over:
            raise RefusedError(f"{holder} holds control", "no control")
        self._pass_to(operator)
        if holder:
            self._out.event("control", "warning", f"{operator} took control over from {holder}")
        else:
            self._out.event("control", "info", f"{operator} took control")

    def ask(self, operator: str | None, on: bool) -> None:
        roster, operator = self.roster, _named(operator)
        if on and roster.holder in (None, operator):
            self.take(operator)
        else:
            roster.asking = [name for name in roster.asking if name != operator] + [operator] * on

    def release(self, operator: str | None, to: str | None) -> None:
        if _named(operator) != self.roster.holder:
            raise RefusedError(f"{operator} does not hold control", "no control")
        if to is not None and to not in self.roster.asking:
            raise RefusedError(f"{to} has not asked for control")
        self._pass_to(to)
        text = f"{operator} handed control to {to}" if to else f"{operator} gave up control"
        self._out.event("control", "info", text)

    def _pass_to(self, operator: str | None) -> None:
        roster = self.roster
        roster.holder, roster.asking = operator, [name for name in roster.asking if name != operator]

    def vote(self, sender: str, written: str, go: bool, seen_ns: int) -> None:
        station = self._stations.get(fold(written))
        if station is None:
            raise RefusedError(f"the poll has no station called {written}")
        last = self.roster.ballots.get(station)
        if go and last and not last.go and last.time_ns > seen_ns:
            raise RefusedError(f"{last.by} has just given a NO-GO for {station}")
        self.roster.ballots[station] = Ballot(go, sender, self._out.now_ns)

    def new_poll(self, seen_ns: int) -> None:
        """A NO-GO that the operator cannot have seen stays."""
        ballots = self.roster.ballots
        self.roster.ballots = {name: b for name, b in ballots.items() if not b.go and b.time_ns > seen_ns}

    def ballot(self, station: str, now_ns: int) -> Ballot | None:
        """A GO lapses. A NO-GO stands until it is changed."""
        ballot = self.roster.ballots.get(station)
        lapsed = ballot and ballot.go and now_ns > ballot.time_ns + self._profile.poll.valid_ms * MS
        return None if lapsed else ballot

    def entered(self, state: State) -> None:
        """A poll is good for one entry, and no GO outlasts an abort."""
        if state.is_abort or state.name in self._profile.poll.required_for:
            self.roster.ballots = {name: each for name, each in self.roster.ballots.items() if not each.go}

    def objection(self, state: State, now_ns: int) -> str | None:
        """Why the crew's word stands in the way of a state."""
        if pad := self.pad_objection(state):
            return pad
        if state.name not in self._profile.poll.required_for:
            return None
        ballots = {station: self.ballot(station, now_ns) for station in self._profile.poll.stations}
        if no_go := [station for station, ballot in ballots.items() if ballot and not ballot.go]:
            return f"NO-GO from {', '.join(no_go)}"
        missing = [station for station, ballot in ballots.items() if not ballot]
        return f"the poll lacks a GO from {', '.join(missing)}" if missing else None

    def occupy_pad(self, sender: str) -> None:
        self.roster.pad_locked_by, self._occupied_ns = sender, self._out.now_ns

    def clear_pad(self, seen_ns: int) -> None:
        if self._occupied_ns > seen_ns:
            raise RefusedError(f"{self.roster.pad_locked_by} has just marked the pad as occupied")
        self.roster.pad_locked_by = None

    def pad_objection(self, state: State) -> str | None:
        return None if self._profile.allows_people(state) else self._pad_occupied()

    def check_hand_move(self, valve: str) -> None:
        if valve not in self._profile.pad.valves and (occupied := self._pad_occupied()):
            raise RefusedError(occupied)

    def _pad_occupied(self) -> str | None:
        return self.roster.pad_locked_by and f"the pad is occupied (marked by {self.roster.pad_locked_by})"


def _named(operator: str | None) -> str:
    if operator is None:
        raise RefusedError("only an operator who is signed in can hold control", "no control")
    return operator
