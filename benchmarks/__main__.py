"""Runs every benchmark in this folder, or those that are named, and lists what was missed.

A benchmark is a module that can be run. It marks a target that it misses with the word MISSED.
"""

import subprocess
import sys
from pathlib import Path


def benchmarks_in(folder):
    modules = sorted(folder.glob("[!_]*.py"))
    return [path.stem for path in modules if '\nif __name__ == "__main__":' in path.read_text()]


def run(folder, name):
    """Passes its output on, and returns the lines for the closing list."""
    print(f"\n==== {name} ====", flush=True)
    command, faults = [sys.executable, "-u", "-m", f"{folder.name}.{name}"], []
    with subprocess.Popen(command, cwd=folder.parent, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            if "MISSED" in line:
                faults.append(f"{name}: {' '.join(line.split())}")
    if process.returncode:
        faults.append(f"{name}: FAILED with status {process.returncode}")
    return faults


def main(folder, names):
    known = benchmarks_in(folder)
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(known)}.")
    faults = [fault for name in names or known for fault in run(folder, name)]
    print("\n==== Missed targets and failures ====", *(faults or ["None."]), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).parent, sys.argv[1:]))
