"""In a worker: a run's report. Apart from the rest, so that a plot never waits for its imports."""

from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.html import render
from hotfire.web.viewer.jobs import Folders
from hotfire.web.viewer.reading import open_run


def page(folders: Folders, run_id: str) -> bytes:
    run = open_run(folders, run_id)
    return render(run, analyse(run)).encode()
