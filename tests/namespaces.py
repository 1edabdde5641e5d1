"""Running a program in namespaces of its own. They have no names, so they end with it, however it ends."""

import os
import shutil
import subprocess
import sys

# The program is the first process of its namespace, so all that it starts dies with it, as it does with us.
_UNSHARE = ["setpriv", "--pdeathsig", "KILL", "unshare", "--net", "--pid", "--mount-proc", "--kill-child"]


def isolated(module, *arguments):
    """The command line. The module calls `settle_in` first."""
    return [*_UNSHARE, sys.executable, "-m", module, *map(str, arguments)]


def obstacle(*trial):
    """Why namespaces cannot be made here, or a command be run in them, if so."""
    for program in ("ip", "setpriv", "unshare", "nsenter", "mount"):
        if not shutil.which(program):
            return f"`{program}` is not installed (iproute2, util-linux)"
    result = subprocess.run([*_UNSHARE, *trial], capture_output=True, text=True)
    return (
        f"it takes root's privileges over namespaces: {result.stderr.strip()}" if result.returncode else None
    )


def run(*command):
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True).stdout


def settle_in():
    assert os.getpid() == 1, "this runs only in namespaces of its own"
    assert run("ip", "route", "show", "table", "all") == "", "its network is not new"
    run("mount", "-t", "tmpfs", "memory", "/dev/shm")
    run("ip", "link", "set", "lo", "up")
