from playwright.sync_api import expect

from tests.browser.console import PHONE, Console, assert_legible
from tests.firmware.images import write
from tests.serving import Server


def test_every_board_of_a_type_is_flashed_while_another_console_watches(plain_example, new_page, tmp_path):
    path, digest = write(tmp_path, 1, size=300_000)
    (cut := tmp_path / "cut.bin").write_bytes(path.read_bytes()[:-1])
    with Server(plain_example, tmp_path / "data") as server:
        console, other = Console(new_page(PHONE), server), Console(new_page(), server)
        console.page.goto(f"{server.url}/boards")
        panel = console.panel("Firmware")
        panel.get_by_label("Image file").set_input_files(cut)
        expect(panel).to_contain_text("cut.bin is refused: it is cut short")
        panel.get_by_label("Image file").set_input_files(path)
        expect(panel).to_contain_text(digest)

        panel.get_by_label("Boards to flash").select_option("71 ball_valves (BALL_VALVE)")
        console.button("Flash").click()
        expect(panel).to_contain_text("WILL OPEN: Fuel Vent, LOX Vent.")
        assert_legible(console.page)
        panel.get_by_label("Boards to flash").select_option("All PT boards (21, 22)")
        expect(panel.get_by_role("group")).to_have_count(0)

        console.button("Flash").click()
        expect(panel).to_contain_text("does not check that an image suits it")
        console.button("Flash now").click()
        expect(other.notices).to_contain_text("FLASHING board 2")
        for id_ in (21, 22):
            expect(panel).to_contain_text(f"Board {id_}: done, it came back with the new hash")
            expect(console.page.get_by_label(f"Board {id_}", exact=True)).to_contain_text(digest)
        expect(other.notices).not_to_contain_text("FLASHING")
        assert_legible(console.page)
