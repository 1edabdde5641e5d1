"""The soak: `python -m benchmarks.soak`. It exits with 1 if a verdict fails. See docs/soak.md."""

import argparse
import os
import shutil
import sys

from tests.namespaces import isolated, obstacle

parser = argparse.ArgumentParser(prog="make soak", description=__doc__)
parser.add_argument("--minutes", type=float, default=30, help="from 1 to 120; default 30")
parser.add_argument("--seed", type=int, default=1, help="chooses the faults and the commands")
arguments = parser.parse_args()
if not 1 <= arguments.minutes <= 120:
    parser.error("--minutes must be from 1 to 120")
if reason := obstacle("true") or (not shutil.which("cc") and "`cc` is not installed"):
    sys.exit(f"error: the soak cannot run here: {reason}")
command = isolated("benchmarks.soak.inside", arguments.minutes, arguments.seed)
os.execvp(command[0], command)
