import json

from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

from hotfire.cli.main import build_app
from hotfire.runs.report.html import render
from tests.browser import chromium


def report(*arguments):
    return CliRunner().invoke(build_app(["report"]), ["report", *map(str, arguments)])


def test_the_summary_and_the_json_say_the_same(day, tmp_path):
    by_id = (day.run.id, "--data", day.run.path.parent.parent, "--firing", 3)
    text, as_json = report(*by_id), report(*by_id, "--json", "-o", tmp_path / "report.html")
    (firing,) = json.loads(as_json.stdout)["firings"]
    assert f"{firing['figures']['total_impulse']['value']:.0f}  N·s" in text.stdout
    assert "SIMULATED" in text.stdout
    assert "Firing 3: Burn, ABORTED" in text.stdout
    assert "\x1b" not in text.stdout
    assert "&lt;b&gt;range" in (tmp_path / "report.html").read_text()


def test_errors_name_their_cause(day, tmp_path):
    for arguments, words in [
        (("nothing", "--data", tmp_path), "nothing"),
        ((day.run.path, "--chamber", "Thrust"), "--chamber needs a sensor in psi"),
        ((day.run.path, "--firing", 4, "-o", tmp_path / "no" / "report.html"), "cannot write"),
        ((day.run.path, "--firing", 4, "-o", day.run.path / "run.json"), "a part of run"),
        ((day.run.path, "--json", "-o", "-"), "both write to standard output"),
    ]:
        result = report(*arguments)
        assert (result.exit_code, result.stdout) == (1, "")
        assert words in result.stderr


def test_a_dash_is_standard_output_and_no_file(day, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = report(day.run.path, "--firing", 4, "-o", "-").stdout.strip()
    assert (page[:9].lower(), page[-7:], list(tmp_path.iterdir())) == ("<!doctype", "</html>", [])


def test_it_overwrites_no_part_of_another_run(day, tmp_path):
    (tmp_path / "run.json").write_text("kept")
    result = report(day.run.path, "--firing", 4, "-o", tmp_path / "run.json")
    assert (result.exit_code, (tmp_path / "run.json").read_text()) == (1, "kept")


def test_the_page_is_legible_whole_and_needs_nothing_else(day, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render(day.run, day.report), encoding="utf-8")
    with sync_playwright() as playwright:
        browser, requests = chromium.launch(playwright), []
        page = browser.new_page()
        page.add_init_script(path=chromium.__file__.replace("chromium.py", "legibility.js"))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        assert page.locator("script").count() == 0
        assert page.get_by_role("img", name="Thrust, N").count() == 4
        assert page.evaluate("illegible()") == []
        assert page.evaluate("document.body.scrollWidth") == 700
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        edges = page.locator(".frame").evaluate_all("all => all.map(e => e.getBoundingClientRect().right)")
        assert 300 < min(edges) <= max(edges) < 360
        browser.close()
