"""The real `hotfire view`, for tests and benchmarks."""

import csv
import io
import os
import re
import signal
import subprocess

from tests.serving import HOTFIRE


class Viewer:
    """A context manager with the `url`, `link` and `token` of a server."""

    def __init__(self, data, *options, **environment):
        self.data = data
        environment = {"PORT": "0", "ELODIN_DB_DIR": f"{data}/no-elodin", **environment}
        self.process = subprocess.Popen(
            [*HOTFIRE, "view", "--data", str(data), *options],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {name: str(value) for name, value in environment.items()},
        )

    def __enter__(self):
        for line in self.process.stdout:
            if found := re.search(r"((http://[^/]+)/(?:signin(?:\?token=(\S+))?)?)", line):
                self.link, self.url, self.token = found.groups()
                return self
        self.__exit__()
        raise AssertionError("the viewer printed no link")

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=30)


def stuck_run(data):
    """The id of a run whose reading never ends, as on a disk that hangs."""
    (data / "runs" / "stuck").mkdir(parents=True)
    os.mkfifo(data / "runs" / "stuck" / "run.json")
    return "stuck"


def wide_columns(text):
    """The (Unix time, value) pairs of a wide CSV, by role."""
    _, roles, *rows = csv.reader(io.StringIO(text))
    return {
        role: [(float(row[0]), float(row[i])) for row in rows if row[i]] for i, role in enumerate(roles) if i
    }
