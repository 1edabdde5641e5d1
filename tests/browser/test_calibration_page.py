import pytest
from playwright.sync_api import expect

from hotfire.journal.commands import SetDebug, SetValve
from hotfire.journal.records import MS
from hotfire.services.sim_link import SimLink
from hotfire.sim.faults import Fault
from tests.browser.console import DESKTOP, PHONE, Console, assert_legible
from tests.serving import Server, wait_for
from tests.stands.example import write_example
from tests.web.clients import wait_until_operable

TANK, FULL_SCALE_PSI = "LOX Tank", 1000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    profile = write_example(folder / "profile", edits=[(f'"{TANK}" = "physics"', f'"{TANK}" = "cubic"')])
    with Server(profile, folder / "data") as server:
        wait_until_operable(server)
        yield server


def open_page(new_page, server, viewport):
    console = Console(new_page(viewport), server)
    console.page.goto(f"{server.url}/calibration")
    return console, console.panel("Result")


def true_psi(server):
    return SimLink(server.runtime).truth().values[TANK]


def steady_psi(server):
    """The true pressure, once it has held for longer than a capture's window."""
    since = [0, float("inf")]

    def has_held():
        time_ns, psi = server.status().time_ns, true_psi(server)
        if abs(psi - since[1]) > 0.2:
            since[:] = time_ns, psi
        return time_ns - since[0] > 1300 * MS

    wait_for(has_held)
    return true_psi(server)


def open_until(server, valve, condition):
    assert server.ask(SetValve(valve, True)).outcome == "done"
    wait_for(lambda: condition(true_psi(server)))
    assert server.ask(SetValve(valve, False)).outcome == "done"


def test_a_sensor_with_a_known_error_is_calibrated_to_a_fifth_of_a_percent(server, new_page):
    SimLink(server.runtime).inject(Fault("sensor_error", TANK, 4))
    console, result = open_page(new_page, server, DESKTOP)
    page, row = console.page, console.panel("Sensors").get_by_role("row", name=TANK)
    expect(row).to_contain_text("uncalibrated")
    console.button("Trust the datasheets").click()
    expect(row).not_to_contain_text("uncalibrated")
    page.get_by_label(f"Tick {TANK}").check()

    def capture(number):
        page.get_by_label("Reference").fill(f"{steady_psi(server):.2f}")
        console.button("Capture").click()
        expect(result).to_contain_text(f"point {number} is")

    def error_psi():
        psi, shown = steady_psi(server), []
        for _ in range(8):  # one sample's noise is a good part of the limit
            shown.append(float(page.get_by_label("Reading", exact=True).inner_text().split()[0]))
            page.wait_for_timeout(100)
        return sum(shown) / len(shown) - psi

    capture(1)
    server.go("Armed", "Standby")
    server.ask(SetDebug(True))
    wait_for(lambda: SimLink(server.runtime).truth().positions["LOX Vent"] == 0)
    open_until(server, "LOX Press", lambda psi: psi > 500)
    assert error_psi() > 0.015 * FULL_SCALE_PSI
    capture(2)
    expect(result).to_contain_text("line through 2 references")

    open_until(server, "LOX Bleed", lambda psi: psi < 420)
    assert abs(error_psi()) < 0.002 * FULL_SCALE_PSI
    assert 50 < true_psi(server) < 420
    expect(page.get_by_role("img", name="Residuals").locator("circle")).to_have_count(2)

    console.button("Zero").click()
    expect(result).to_contain_text("under pressure")
    console.button("Remove point 2").click()
    expect(console.panel("History")).to_contain_text("remove point 2")
    console.button("Undo").click()
    expect(console.panel("Calibration")).to_contain_text("line through 2 references")
    assert_legible(page)

    console.button("Fuel Vent").click()
    page.get_by_label("Trial").fill("12")
    console.button("Drive the valve").click()
    expect(console.panel("Calibration")).to_contain_text("Driven with 12 mA")
    assert_legible(page)
    console.button("End trial").click()
    expect(console.button("End trial")).to_be_disabled()


def test_a_file_is_mapped_imported_and_saved_on_a_phone(server, new_page, tmp_path):
    console, result = open_page(new_page, server, PHONE)
    page, file = console.page, tmp_path / "bench.csv"
    file.write_text("PT9 ADC Code,PT9 Pressure\n220000000,0\n650000000,251\n1080000000,500\n")
    page.get_by_label("File to import").set_input_files(file)
    page.get_by_label("Sensor for PT9").select_option("Bottle")
    expect(console.panel("Import")).to_contain_text("REFUSED")
    expect(console.button("Import 0")).to_be_disabled()
    assert_legible(page)
    page.get_by_label("Sensor for PT9").select_option("Chamber")
    console.button("Import 1").click()
    expect(result).to_contain_text("3 points imported")
    page.get_by_label("Set name").fill("<b>May</b>")
    console.button("Save set").click()
    expect(console.button("Load <b>May</b>")).to_be_visible()
    expect(result).to_be_in_viewport()
    console.button("Chamber").click()
    expect(console.button("Remove point 3")).to_be_visible()
    assert_legible(page)
