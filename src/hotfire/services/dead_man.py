"""The end of a process that hangs with nobody left to end it.

systemd starts no new server until every process of the last has gone, and it is given no time limit,
since one could cut an abort chain short.
"""

import signal

SILENT_S = 45  # longer than a supervisor allows for a start, and shorter than a new server waits


def put_off_death() -> None:
    """The kernel ends this process unless it calls again in time."""
    signal.alarm(SILENT_S)
