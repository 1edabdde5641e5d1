"""Figures are ready early, and never outlive the code that made them."""

import subprocess
import sys
from pathlib import Path

import httpx

from hotfire.campaign import cache
from tests.report.drawn import engine, maker
from tests.serving import wait_for
from tests.web.viewing import Viewer


def test_all_the_code_that_works_out_a_figure_counts_as_the_analysis():
    script = "import sys, hotfire.campaign.digest; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    package = Path(cache.__file__).parents[1]
    modules = [name.split(".")[1:] for name in loaded.stdout.split() if name.startswith("hotfire.")]
    files = {package.joinpath(*parts).with_suffix(".py") for parts in modules}
    counted = {path for pattern in cache._ANALYSIS for path in package.glob(pattern)}
    assert {path.name for path in files - counted if path.exists()} == {"disk.py"}  # which only writes


def test_the_viewer_works_out_the_figures_before_they_are_asked_for(tmp_path):
    maker(tmp_path)(engine())
    assert cache.survey(tmp_path).pending
    with Viewer(tmp_path) as viewer:
        headers = {"authorization": f"Bearer {viewer.token}"}
        httpx.get(f"{viewer.url}/api/runs", headers=headers, timeout=60, trust_env=False).raise_for_status()
        wait_for(lambda: not cache.survey(tmp_path).pending, 90)
