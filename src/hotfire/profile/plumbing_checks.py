"""What can be told about a stand from its plumbing, without simulating it."""

from collections.abc import Collection

from hotfire.profile.plumbing import AMBIENT, CHAMBER, Plumbing, node_of


def sealed_tanks(plumbing: Plumbing, open_valves: Collection[str]) -> list[str]:
    """The tanks with no way to the open air while exactly these valves are open.

    A way may lead through the engine or another tank. It never leads through a supply, or backwards through
    a regulator or a one-way link.
    """
    passages = [
        *plumbing.orifices.values(),
        *(v for name, v in plumbing.valves.items() if name in open_valves),
    ]
    ways = [(link.inlet, link.to) for link in (*passages, *plumbing.regulators.values())]
    ways += [(link.to, link.inlet) for link in passages if not link.is_one_way]
    vented = {AMBIENT, CHAMBER}
    while more := {node_of(a) for a, b in ways if node_of(b) in vented} - vented - set(plumbing.supplies):
        vented |= more
    return [tank for tank in plumbing.tanks if tank not in vented]
