"""Every number in the table of docs/limits.md is the code's."""

import re
from importlib import import_module
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[1] / "docs" / "limits.md"
STATED = dict(re.findall(r"(?m)^\| ([^*|]+) \| ([^|]*\d[^|]*) \|", MANUAL.read_text("utf-8")))
SIZES = {"KiB": 2**10, "MiB": 2**20, "MB": 10**6}
IN_A_SECOND = {"_NS": 10**9, "_US": 10**6}

# For each row, modules and their constants, in the order of its numbers.
CONSTANTS = {
    "A profile's file": ["profile.folder MAX_FILE_BYTES"],
    "Scripts; scenarios": ["profile.folder MAX_FILES_PER_SUBFOLDER"],
    "TOML": ["profile.toml_lines MAX_NESTING MAX_WORD_CHARS", "profile.config MAX_KEYS_PER_TABLE"],
    "A CSV table": ["profile.grid MAX_ROWS MAX_COLUMNS"],
    "The stand": [
        "profile.states MAX_STATES",
        "profile.valves MAX_VALVES",
        "profile.boards MAX_BOARDS",
        "profile.redlines MAX_REDLINES",
        "profile.gauges MAX_BARS",
    ],
    "Sensors": ["profile.sensor_types MAX_SENSOR_TYPES", "profile.computed MAX_DERIVED MAX_INPUTS MAX_STEPS"],
    "Equipment and crew": [
        "profile.cameras MAX_CAMERAS",
        "profile.publishers MAX_PUBLISHERS MAX_CHANNELS",
        "profile.crew MAX_STATIONS",
    ],
    "Text": [
        "profile.lookup MAX_NAME_CHARS",
        "profile.conditions MAX_CHARS",
        "profile.cameras MAX_URL_CHARS",
    ],
    "Times": ["profile.schema MAX_MS", "profile.state_tables MAX_DELAY_S"],
    "Errors listed": ["profile.findings MAX_ERRORS"],
    "Checklists": ["profile.checklists MAX_CHECKLISTS MAX_CHARS MAX_BLOCKS"],
    "A scenario": ["sim.scenario MAX_STEPS MAX_DURATION_MS"],
    "A lookup table": ["profile.controller_table MAX_TABLE_BYTES MAX_AXES MAX_OUTPUTS", "cli.lut MAX_NODES"],
    "The editor": ["editor.files MAX_FILES", "editor.draft MAX_DRAFT_BYTES"],
    "A calibration file": [
        "calibration.import_files MAX_FILE_BYTES _MAX_KEYS",
        "calibration.entry MAX_POINTS",
    ],
    "The calibration store": ["calibration.store _MAX_BYTES", "calibration.desk _MAX_SETS _MAX_NAME"],
    "A firmware image": ["wire.firmware MAX_IMAGE_BYTES _MAX_SEGMENTS"],
    "Accounts": ["accounts.store _MAX_BYTES", "accounts.book MAX_ACCOUNTS MAX_TOKENS MAX_PASSWORD"],
    "A Diablo recording": [
        "runs.diablo.snapshot MAX_CONFIG_BYTES MAX_FILE_BYTES",
        "runs.diablo.database MAX_ELEMENTS",
    ],
    "A run's `run.json`, `channels.json` or profile file": ["runs.store MAX_FILE_BYTES"],
    "A run's checkout results": ["runs.checkout.kept MAX_ENTRIES _MAX_FILE_BYTES"],
    "A run's description": ["runs.catalog MAX_DESCRIPTION"],
    "A journal's record": ["journal.frames MAX_BODY_BYTES"],
    "A clip's timing file": ["video.timing MAX_TIMING_BYTES"],
    "An archive's entry": ["runs.archive_entry MAX_ENTRY_BYTES"],
    "A batch function": ["batch.functions MAX_FILE_BYTES MAX_ROWS", "batch.outcome MAX_RESULT_MB"],
    "A body": ["web.base MAX_BODY_BYTES"],
    "A body's keys": ["web.commands MAX_KEYS", "web.base MAX_PROBLEMS"],
    "Waiting commands; calibration orders; firmware images": ["web.waiting MAX_WAITING"],
    "Connections": ["web.base MAX_CONNECTIONS"],
    "Live WebSockets": ["web.live MAX_SOCKETS KEPT_FOR_OPERATORS"],
    "Messages to one": ["web.base MAX_MESSAGE_BYTES", "web.live MAX_MESSAGES_PER_S"],
    "Saved views": ["web.views MAX_VIEWS _MAX_FILE_BYTES"],
    "Imports waiting in the viewer": ["web.viewer.service MAX_WAITING_IMPORTS"],
    "Camera tiles": ["web.cameras MAX_WATCHERS MAX_BYTES_PER_S"],
    "A plot of a run": ["web.viewer.routes MAX_POINTS MAX_ANSWER_POINTS"],
    "The viewer on a stand": ["web.viewer.service MAX_REQUESTS_ON_A_STAND"],
    "A line to the command or update port": ["services.text_protocol MAX_LINE_BYTES"],
    "The command port": ["services.command_port _MAX_CLIENTS _IDLE_NS"],
    "Further clients of the command port": ["services.command_port _MAX_SPARE _MAX_SILENT_SPARE"],
    "The update port": ["services.update_port _MAX_CLIENTS _IDLE_NS"],
    "Elodin connections": ["services.elodin.port MAX_CLIENTS"],
    "An Elodin frame": ["wire.elodin.frames MAX_PAYLOAD_BYTES MAX_FRAME_BYTES"],
    "An Elodin table": [
        "wire.elodin.vtable MAX_FIELDS MAX_ELEMENTS MAX_OPS MAX_CHAIN MAX_ROW_BYTES MAX_DECLARATION_BYTES"
    ],
    "Elodin's registry": ["services.elodin.registry MAX_TABLES MAX_COMPONENTS MAX_NAME_BYTES MAX_WORD_BYTES"],
    "Elodin channels that get rows": ["services.elodin.intake MAX_CHANNELS MAX_WITH_DECLARED"],
    "Elodin rows": ["services.elodin.port MAX_BYTES_PER_S"],
    "An Elodin reader": [
        "services.elodin.connection MAX_UNSENT_BYTES",
        "services.elodin.exchange _UNREAD_ERRORS_BYTES",
    ],
    "Boards' packets": ["core.monitor _MAX_UNKNOWN_SENDERS", "core.board_news _MAX_LINE_BYTES"],
    "A LabJack": ["profile.labjack_inputs _MAX_ENTRIES", "profile.labjack _MAX_SAMPLES_PER_S"],
    "A camera": [
        "video.buffer MAX_FRAME_BYTES",
        "services.cameras.feed _MAX_BEHIND_US",
        "video.shelf MAX_ROLLING_BYTES",
    ],
}


def values_of(module, *names):
    for name in names:
        yield getattr(import_module(f"hotfire.{module}"), name) / IN_A_SECOND.get(name[-3:], 1)


@pytest.mark.parametrize("row", sorted(STATED | CONSTANTS))
def test_the_stated_limit_is_the_one_in_force(row):
    numbers = re.findall(r"(\d+(?:,\d{3})*)(?: (KiB|MiB|MB))?", STATED[row])
    stated = [int(digits.replace(",", "")) * SIZES.get(unit, 1) for digits, unit in numbers]
    assert stated == [value for names in CONSTANTS[row] for value in values_of(*names.split())]
