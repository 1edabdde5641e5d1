"""The ways in which a stand can get from state to state, and where they leave its valves."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from hotfire.profile.model import Profile, State

Node = TypeVar("Node", bound=Hashable)
Path = tuple[str, ...]


def walk(start: Node, following: Callable[[Node], Iterable[Node]]) -> Iterator[tuple[Node, ...]]:
    """A shortest path to each node that can be reached, nearest first."""
    seen, queue = {start}, deque[tuple[Node, ...]]([(start,)])
    while queue:
        yield (path := queue.popleft())
        for node in following(path[-1]):
            if node not in seen:
                seen.add(node)
                queue.append((*path, node))


def draw(path: Iterable[str]) -> str:
    return " -> ".join(path)


class Graph:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        states = profile.states.values()
        aborts = [state.name for state in states if state.is_abort]
        # By state: where it goes by itself; also where the table allows; also where trouble can send it.
        self.automatic = {state.name: automatic_targets(state) for state in states}
        self.planned = {state.name: (*state.exits, *self.automatic[state.name]) for state in states}
        self.possible = {
            state.name: tuple(dict.fromkeys([*self.planned[state.name], *self._retreats(state), *aborts]))
            for state in states
        }

    def arrivals(self, valves: frozenset[str]) -> Iterator[tuple[Path, frozenset[str]]]:
        """Each way that these valves can stand once a state's column has run: a path, and which are open."""
        profile = self._profile
        columns = {
            s.name: [move for move in s.moves if move.valve in valves] for s in profile.states.values()
        }

        def after(name: str, opened: frozenset[str], with_delayed: bool = True) -> frozenset[str]:
            moves = [move for move in columns[name] if with_delayed or not move.delay_ms]
            return (opened - {move.valve for move in moves}) | {move.valve for move in moves if move.open}

        def following(node: tuple[str, frozenset[str]]) -> Iterator[tuple[str, frozenset[str]]]:
            # A state can be left before its delayed moves, or at any line of its script.
            name, on_entry = node
            settled = after(name, on_entry)
            script = profile.states[name].script
            scripted = valves & set(script.program.valves if script else ())
            outcomes = (settled, after(name, on_entry, False), settled - scripted, settled | scripted)
            return ((to, opened) for opened in dict.fromkeys(outcomes) for to in self.possible[name])

        unpowered = frozenset(name for name in valves if profile.valves[name].normally_open)
        for path in walk((profile.boot_state, unpowered), following):
            yield tuple(name for name, _ in path), after(*path[-1])

    def _retreats(self, state: State) -> list[str]:
        if state.is_safing or state.is_abort:
            return []
        return [line.target for line in self._profile.redlines if line.target and state.name in line.states]


def automatic_targets(state: State) -> tuple[str, ...]:
    return (state.hold.then,) if state.hold else state.script.targets if state.script else ()
