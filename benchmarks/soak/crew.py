"""An operator who cycles through states and burns, and a live subscriber. Both use the Python client."""

from contextlib import suppress

import hotfire
from hotfire.client import RefusedError, Sample, StandError
from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns

OPERATOR = "operator-1"
NEXT_STATES = {
    "Idle": ["Armed"],
    "Armed": ["Fire"] * 5 + ["Press", "Press", "Flow", "Auto", "Vent"],
    "Press": ["Armed", "Armed", "Vent"],
    "Vent": ["Idle", "Armed"],
    "Engine Abort": ["Vent", "Armed"],
}


def _again_and_again(server, timer, act):
    """Lost connections are part of the soak, and so are refusals of anything but an abort."""
    while timer.rest(0.5):
        with suppress(StandError), hotfire.connect(server.url, server.tokens[OPERATOR]) as stand:
            act(stand)


def _abort(stand, diary):
    asked_ns = now_ns()
    try:
        stand.abort()
    except RefusedError as error:
        diary.refused_aborts.append(f"an abort was refused: {error}")
    else:
        diary.aborts_ns.append((asked_ns, now_ns()))


def operate(server, timer, diary, chance):
    def act(stand):
        while timer.rest(chance.uniform(0.3, 1.5)):
            state, luck, asked_ns = stand.status().state, chance.random(), now_ns()
            if luck < 0.05:
                _abort(stand, diary)
            elif luck < 0.1:
                stand.acknowledge()
            elif state == "Fire" and luck < 0.3:
                diary.extensions_ns.append(asked_ns)
                stand.extend_burn()
            elif state in NEXT_STATES:
                stand.transition(chance.choice(NEXT_STATES[state]))

    _again_and_again(server, timer, act)


def subscribe(server, timer, diary, _):
    def act(stand):
        for sample in stand.stream("Chamber"):
            if isinstance(sample, Sample) and sample.value is not None:
                if not 101.9 < sample.value < 104:
                    diary.live_errors.append(f"the subscriber was shown {sample}")
                is_fresh = abs(now_ns() - sample.time_ns) < 2 * SECOND
                if is_fresh and now_ns() - max(diary.live_ns[-1:], default=0) > SECOND:
                    diary.live_ns.append(now_ns())
            if not timer.rest(0):
                return

    _again_and_again(server, timer, act)
