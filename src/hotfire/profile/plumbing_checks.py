"""What can be told about a stand from its plumbing, without simulating it."""

from collections.abc import Collection

from hotfire.profile.plumbing import AMBIENT, CHAMBER, Plumbing, node_of


def reached_from(start: str, plumbing: Plumbing, open_valves: Collection[str]) -> set[str]:
    """The places that can be fed from one, itself included, while exactly these valves are open.

    A way may lead through the engine or a tank. It never leads through a supply or the open air, or backwards
    through a regulator or a one-way link.
    """
    passages = [
        *plumbing.orifices.values(),
        *(v for name, v in plumbing.valves.items() if name in open_valves),
    ]
    ways = [(link.inlet, link.to) for link in (*passages, *plumbing.regulators.values())]
    ways += [(link.to, link.inlet) for link in passages if not link.is_one_way]
    reached, ends = {start}, {AMBIENT, *plumbing.supplies} - {start}
    while more := {node_of(b) for a, b in ways if node_of(a) in reached - ends} - reached:
        reached |= more
    return reached


def sealed_tanks(plumbing: Plumbing, open_valves: Collection[str]) -> list[str]:
    """Those with no way to the open air."""
    return [t for t in plumbing.tanks if not reached_from(t, plumbing, open_valves) & {AMBIENT, CHAMBER}]
