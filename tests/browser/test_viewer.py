"""The run viewer, as a test engineer uses it after a fire."""

import re
import struct

import pytest
from playwright.sync_api import expect

import hotfire
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.sim.example import EXAMPLE
from tests import serving
from tests.browser.console import DESKTOP, LIVE, PHONE, Console, assert_legible
from tests.diablo.recordings import CONFIG, RUN_ID, hot_fire
from tests.web.viewing import Viewer, wide_columns

BARE_ID = "daq_20261108_090000"


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    """One rehearsed burn and one imported, whose T-0 is elsewhere; and an Elodin run with no snapshot."""
    folder = tmp_path_factory.mktemp("viewer")
    data = folder / "data"
    assert serving.hotfire("rehearse", EXAMPLE, "nominal", "--data", data).returncode == 0
    (rehearsed,) = (data / "runs").iterdir()
    imported = import_source(read_source(hot_fire().save(folder / "elodin")), data)
    hot_fire(config=None, description="").save(folder / "elodin", BARE_ID)
    with Viewer(data, ELODIN_DB_DIR=folder / "elodin") as viewer:
        viewer.rehearsed, viewer.imported = hotfire.open_run(rehearsed), imported.name
        yield viewer


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def settled(page):
    expect(page.get_by_label("Plots", exact=True)).to_have_attribute("aria-busy", "false")


def address(page):
    """Asked of the page, because Playwright's own copy follows a moment later."""
    return page.evaluate("location.href")


def span_of(page):
    return [float(time) for time in re.search(r"span=([^&]+)", address(page))[1].split("_")]


def peak(page, name):
    line = page.get_by_label("Chart of psi").get_by_role("listitem").filter(has_text=name)
    return float(line.locator(".figure").inner_text())


def download(page, name):
    with page.expect_download() as begun:
        button(page, name).click()
    return begun.value.path().read_bytes()


def drag(page, start, end):
    """Between two shares of the time axis. The button stays down."""
    box = page.locator(".area").bounding_box()
    for share in (start, end):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=2)
        if share == start:
            page.mouse.down()


def test_from_the_list_to_a_zoomed_burn_an_overlay_and_a_csv_that_matches_the_plot(viewer, new_page):
    run, page = viewer.rehearsed, new_page()
    t0_s = next(event.elapsed_s for event in run.events if event.text.startswith("Entered Fire"))
    page.goto(viewer.link)
    page.get_by_label("Search runs").fill("simulated")
    expect(link(page, viewer.imported)).to_be_hidden()
    link(page, run.id).click()

    button(page, "Burn 1").click()
    expect(page.get_by_label("Span", exact=True)).to_contain_text("T-1.")
    start_s, end_s = span_of(page)
    drag(page, 0.05, 0.45)
    dragged_s = float(page.get_by_label("Dragged span").inner_text().split()[0])
    page.mouse.up()
    assert dragged_s == pytest.approx(0.4 * (end_s - start_s), abs=0.05)
    serving.wait_for(lambda: span_of(page) != [start_s, end_s])
    start_s, end_s = span_of(page)
    assert start_s < t0_s < end_s == pytest.approx(start_s + dragged_s, abs=0.002)
    expect(page.get_by_label("Detail")).to_have_text("Every sample")

    button(page, "Other runs").click()
    with page.expect_response(re.compile(f"{viewer.imported}/series")) as overlaid:
        button(page, f"Overlay {viewer.imported}").click()
    asked_s = float(re.search(r"start=([^&]+)", overlaid.value.url)[1])
    assert asked_s == pytest.approx(4 + start_s - t0_s, abs=1e-5)  # its Fire began at 4 s

    # A teammate, who has yet to sign in, gets the same view from the address.
    mate = new_page()
    mate.goto(address(page))
    mate.get_by_label("Token").fill(viewer.token)
    with mate.expect_response(re.compile(f"{run.id}/series")) as plotted:
        button(mate, "Sign in").click()
    expect(mate.get_by_label("Overlaid runs")).to_contain_text(viewer.imported)
    settled(mate)
    assert address(mate) == address(page)
    assert peak(mate, "B: Chamber") == 300

    series = next(series for series in plotted.value.json() if series["channel"] == "Chamber")
    times_s, values = zip(*wide_columns(download(mate, "CSV A").decode())["Chamber"], strict=True)
    assert [t - run.started_utc_ns / 1e9 for t in times_s] == pytest.approx(series["times_s"], abs=1e-5)
    assert values == pytest.approx(series["values"], rel=1e-8)
    assert values == pytest.approx(run.read("Chamber", start_s, end_s)["value"].to_pylist(), rel=1e-8)
    assert 200 < max(values) == pytest.approx(peak(mate, "A: Chamber"), abs=0.005)
    picture = download(mate, "PNG")
    assert picture[1:4] == b"PNG"
    assert min(struct.unpack(">II", picture[16:24])) > 500

    page.reload()
    expect(button(page, "Other runs")).to_have_attribute("aria-expanded", "true")


def test_wheel_cursors_clock_and_names(viewer, new_page):
    page = new_page()
    page.goto(viewer.link)
    page.goto(f"{viewer.url}/runs/{viewer.imported}?ch=Fuel+Tank&ch=Gone&span=1_9&cursors=2_4")
    cells = page.get_by_label("Between the cursors").get_by_role("row", name="Fuel Tank").get_by_role("cell")
    expect(cells).to_contain_text(
        ["490.00", "480.00", "-10.00", "480.00", "490.00", "485.00", "2.9", "201", "0"]
    )
    expect(page.get_by_text("Not in this run: Gone")).to_be_visible()
    drag(page, 3 / 8, 5 / 8)
    page.mouse.up()
    expect(cells.nth(2)).to_have_text(re.compile(r"-(19\.9|20)"))

    page.mouse.wheel(0, -300)
    page.wait_for_url(lambda url: "span=1_9" not in url)
    assert span_of(page) == pytest.approx([3.5, 7.5], abs=0.02)
    page.mouse.wheel(0, 3000)
    page.wait_for_url(lambda url: "span=" not in url)
    button(page, "Zoom in").click()
    page.get_by_label("Chart of psi").dblclick(position={"x": 100, "y": 50})
    assert "span=" not in address(page)

    with page.expect_response(re.compile("series.*clock=arrival")):
        button(page, "Arrival").click()
    channels = page.get_by_role("complementary", name="Channels")
    expect(channels.get_by_text("cal_status")).to_have_count(0)
    channels.get_by_label("Raw and status fields").check()
    expect(channels.get_by_text("cal_status").first).to_be_attached()
    button(page, "Hardware").click()
    expect(page.get_by_label("Chart of psi").get_by_title("Fuel Tank")).to_have_text("PT1.CH5")


def test_an_overlay_and_cursors_leave_every_chart_in_sight(viewer, new_page):
    page, run = new_page(), viewer.rehearsed.id
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(viewer.link)
    page.goto(f"{viewer.url}/runs/{run}?with={run}&cursors=15_19")
    expect(page.get_by_label("Between the cursors")).to_contain_text("B: Thrust")
    chart, axis = (page.get_by_label(name).bounding_box() for name in ("Chart of kg", "Time axis"))
    assert chart["y"] + chart["height"] <= axis["y"] + 1


def test_an_elodin_run_is_imported_named_described_discarded_and_restored(viewer, new_page):
    page = new_page()
    page.goto(viewer.link)
    waiting = page.get_by_role("table", name="Elodin runs")
    expect(waiting).to_contain_text("No config snapshot")
    expect(waiting).not_to_contain_text(RUN_ID)
    button(page, "Import").click()
    expect(waiting).to_be_hidden()
    row = page.get_by_role("row", name=BARE_ID)
    row.get_by_role("link").click()

    snapshot = page.get_by_label("Give it a config snapshot")
    snapshot.set_input_files({"name": "a.toml", "mimeType": "text/plain", "buffer": b"not = ["})
    expect(page.get_by_role("alert")).to_contain_text("that file is not TOML")
    long_config = f"{CONFIG}# {'x' * 30_000}".encode()  # as real ones are
    snapshot.set_input_files({"name": "b.toml", "mimeType": "text/plain", "buffer": long_config})
    expect(page.get_by_label("Chart of psi")).to_contain_text("Fuel Tank")
    page.get_by_label("Description of").fill("<b>second</b>  light")
    page.keyboard.press("Enter")

    link(page, "All runs").click()
    expect(row.get_by_label("Description of")).to_have_value("<b>second</b> light")
    button(row, "Discard").click()
    expect(row).to_be_hidden()
    button(page, "Discarded").click()
    button(row, "Restore").click()
    expect(row).to_be_hidden()
    button(page, "Kept").click()
    expect(row.get_by_role("link")).to_be_visible()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_page_is_legible(viewer, new_page, viewport):
    page = new_page(viewport)
    page.goto(viewer.link)
    expect(link(page, viewer.imported)).to_be_visible()
    assert_legible(page)
    page.goto(f"{viewer.url}/runs/{viewer.rehearsed.id}?with={viewer.imported}&with=gone&cursors=9_12")
    expect(page.get_by_label("Overlaid runs")).to_contain_text("there is no run 'gone'")
    for folded in page.get_by_role("button", expanded=False).all()[::-1]:
        folded.click()
    page.get_by_text("Events in view").click()
    expect(page.get_by_text("A: The run started")).to_be_attached()
    expect(page.get_by_label("Between the cursors")).to_have_attribute("aria-busy", "false")
    settled(page)
    assert page.evaluate("paintedStyles()") > 4
    assert_legible(page)

    link(page, "Config").click()
    page.get_by_label("Filter lines").fill('"lox main" = [')
    expect(page.get_by_role("region", name="config.toml").locator("p")).to_contain_text(
        ["[actuator_roles]", "LOX Main"]
    )
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    assert_legible(page)
    page.get_by_label("Compare with").select_option(viewer.imported)
    expect(page.get_by_label("Difference")).to_contain_text('- "Chamber" = 6')
    assert_legible(page)


def test_a_live_stands_pages_keep_abort_and_show_the_run_as_it_grows(server, new_page):
    console = Console(new_page(DESKTOP), server)
    page = console.page
    console.enter("Armed")
    link(page, "Runs").click()
    link(page, server.run.name).click()
    page.reload()
    span = page.get_by_label("Span", exact=True)
    before = span.inner_text()

    link(page, "Report").click()
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(server.run.name)
    link(page, "Plot").click()
    serving.wait_for(lambda: button(page, "Refresh").click() or span.inner_text() != before)
    settled(page)
    assert_legible(page)

    page.route("**/assets/Viewer-*.js", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("The page failed to draw")).to_be_visible()
    expect(console.link).to_have_text(LIVE)
    console.button("Abort").click()
    expect(console.notices).to_contain_text("ABORTED")
    link(page, "Stand").click()
    expect(console.panel("Valves")).to_be_visible()
