"""The figures and the drift of a season, as a test engineer looks through them."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.browser.console import PHONE, assert_legible
from tests.campaign.season import save, whole_burn
from tests.report.drawn import engine, maker
from tests.web.viewing import Viewer


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    data, day = tmp_path_factory.mktemp("campaign"), whole_burn()
    first = save(day, data)
    save(day, data, 9, simulated=True)
    maker(data)(engine())
    (data / "runs" / "torn").mkdir()
    with Viewer(data) as viewer:
        viewer.first = first.name
        yield viewer


@pytest.fixture
def page(viewer, new_page):
    page = new_page(timezone_id="UTC")
    page.goto(viewer.link)
    return page


def test_burns_are_worked_out_sorted_filtered_exported_and_opened(viewer, page):
    page.get_by_role("link", name="Burns").click()
    rows = page.get_by_role("table", name="Burns").locator("tbody tr")
    expect(page.get_by_role("button", name="CSV")).to_be_enabled(timeout=90_000)
    expect(rows).to_have_count(2)
    expect(page.get_by_text("run torn is left out")).to_be_visible()
    expect(page.get_by_label("Remarks")).to_contain_text("the throat's area is not known")
    page.get_by_role("button", name="Total impulse N·s").click()
    expect(rows.last).to_contain_text(f"{200 * 9.80665 * 4:.0f}")
    points = page.get_by_label("Trend of Total impulse", exact=True).get_by_role("link")
    expect(points).to_have_count(2)
    page.get_by_role("button", name="Show them too").click()
    expect(points).to_have_count(3)
    assert_legible(page)
    page.get_by_label("To", exact=True).fill("2026-11-07")
    page.get_by_label("Stand").select_option("Desert")
    page.reload()
    expect(rows).to_have_count(1)
    with page.expect_download() as begun:
        page.get_by_role("button", name="CSV").click()
    (line,) = csv.DictReader(io.StringIO(begun.value.path().read_text("utf-8-sig")))
    assert (line["run"], line["result"]) == (viewer.first, "completed")
    points.click()
    expect(page.get_by_role("heading", name=viewer.first)).to_be_visible()


def test_the_filters_go_along_to_the_drift_on_a_phone(viewer, page):
    page.set_viewport_size(PHONE)
    rows = page.get_by_role("table", name="Runs", exact=True).locator("tbody tr")
    page.get_by_label("Stand").select_option("Desert")
    expect(rows).to_have_count(2)
    page.get_by_label("From").fill("2026-11-08")
    expect(rows).to_have_count(1)
    page.get_by_role("link", name="Drift").click()
    page.get_by_role("link", name="Chamber").click(timeout=90_000)
    expect(page.get_by_text("None of this is real.")).to_be_visible()
    expect(page.get_by_label("Trend of At rest").get_by_role("link")).to_have_count(1)
    assert_legible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_long_remark_on_a_point_lies_over_the_table(viewer, page):
    page.get_by_role("link", name="Burns").click()
    expect(page.get_by_role("button", name="CSV")).to_be_enabled(timeout=90_000)
    page.set_viewport_size({"width": 1440, "height": 1600})
    page.locator(".dots").last.get_by_role("link").first.hover()
    covered = """remark => {
        remark.append(" and so on".repeat(100));
        const { left, top, height } = remark.getBoundingClientRect();
        const ys = Array.from({ length: height - 2 }, (_, y) => top + y + 1);
        return ys.filter(y => document.elementFromPoint(left + 20, y) !== remark);
    }"""
    assert page.locator(".near").evaluate(covered) == []
