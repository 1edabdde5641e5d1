"""A small profile with no findings, for tests to spoil in one way each."""

from pathlib import Path

from hotfire.profile.load import load_profile

CONFIG = "config.toml"
POSITIONS = "state_machine_actuators.csv"
DELAYS = "state_machine_actuator_delays.csv"
TRANSITIONS = "state_transitions.csv"
SCRIPT = "scripts/press.script"

_CONFIG = """\
[network]
sensor_port = 6006

[server_heartbeat]
broadcast_ip = "127.255.255.255"
interval_ms = 500

[boards.pt]
type = "PT"
board_id = 21
ip = "127.0.0.21"
voltage_reference = 1
active_connectors = [1, 2, 3]

[boards.coils]
type = "ACTUATOR"
board_id = 12
ip = "127.0.0.12"
designated_survivor = true
active_connectors = [1, 2, 3]

[boards.balls]
type = "BALL_VALVE"
board_id = 71
ip = "127.0.0.71"
active_connectors = [1]

[sensor_roles_pt]
Tank = 1
Chamber = 2

[calibration_model_pt]
Tank = "physics"
Chamber = "physics"

[calibration_full_scale_pt]
"Tank" = 1000
"Chamber" = 1000

[actuator_roles]
Main = ["NC", 1, 12]
Press = ["NC", 2, 12]
"Tank Vent" = ["NO", 3, 12]
Dump = ["NC", 1, 71]

[fire]
state = "Fire"
expiry_target = "Purge"
duration_ms = 2000
extended_ms = 3000
gate_actuator = "Main"

[[states]]
id = 1
name = "Idle"
is_boot = true

[[states]]
id = 2
name = "Armed"

[[states]]
id = 3
name = "Press"
script_file = "press.script"
script_timeout_ms = 5000
script_return_target = "Ready"
script_timeout_target = "Vent"

[[states]]
id = 4
name = "Ready"

[[states]]
id = 5
name = "Fire"

[[states]]
id = 6
name = "Purge"
hold_ms = 1500
then = "Vent"

[[states]]
id = 7
name = "Vent"
is_safing = true

[[states]]
id = 8
name = "Abort"
is_abort = true

[[redlines]]
sensor = "Tank"
above = 650
"""

_FILES = {
    CONFIG: _CONFIG,
    POSITIONS: """\
,Idle,Armed,Press,Ready,Fire,Purge,Vent,Abort
Main,CLOSE,CLOSE,CLOSE,CLOSE,OPEN,CLOSE,CLOSE,CLOSE
Press,CLOSE,CLOSE,CLOSE,OPEN,OPEN,CLOSE,CLOSE,CLOSE
Tank Vent,OPEN,OPEN,CLOSE,CLOSE,CLOSE,CLOSE,OPEN,OPEN
Dump,CLOSE,CLOSE,CLOSE,CLOSE,CLOSE,OPEN,CLOSE,CLOSE
""",
    DELAYS: """\
,Idle,Armed,Press,Ready,Fire,Purge,Vent,Abort
Main,0,0,0,0,0.25,0,0,0
Press,0,0,0,0,0,0,0,0
Tank Vent,0,0,0,0,0,0,0,0
Dump,0,0,0,0,0,0.1,0,0
""",
    TRANSITIONS: """\
,Idle,Armed,Press,Ready,Fire,Purge,Vent,Abort
Idle,0,1,0,0,0,0,0,0
Armed,1,0,1,0,0,0,1,0
Press,0,0,0,1,0,0,1,0
Ready,0,0,0,0,1,0,1,0
Fire,0,0,0,0,0,1,1,0
Purge,0,0,0,0,0,0,1,0
Vent,1,0,0,0,0,0,0,0
Abort,1,0,0,0,0,0,0,0
""",
    SCRIPT: "open_valve(PRESS)\nwhile pressure(TANK) < 500:\n    delay(0.1)\n",
}
STATES = ["Idle", "Armed", "Press", "Ready", "Fire", "Purge", "Vent", "Abort"]


class Bench:
    def __init__(self, folder: Path):
        self.folder = folder
        self.files = dict(_FILES)

    def swap(self, old, new, file=CONFIG):
        assert old in self.files[file]
        self.files[file] = self.files[file].replace(old, new, 1)
        return self

    def add(self, text, file=CONFIG):
        self.files[file] = self.files.get(file, "") + text + "\n"
        return self

    def give(self, state, lines):
        return self.swap(f'name = "{state}"\n', f'name = "{state}"\n{lines}\n')

    def cell(self, file, row, column, value):
        rows = [line.split(",") for line in self.files[file].splitlines()]
        next(cells for cells in rows if cells[0] == row)[rows[0].index(column)] = value
        self.files[file] = "".join(",".join(cells) + "\n" for cells in rows)
        return self

    def write(self):
        for name, text in self.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return self.folder

    def load(self):
        return load_profile(self.write())

    def profile(self):
        loaded = self.load()
        assert loaded.profile, loaded.findings
        return loaded.profile

    def locked(self):
        return [name for name, state in self.profile().states.items() if state.lock]

    def expect(self, level, words, at=None, file=CONFIG):
        """The finding whose text has the words. It must be on the last line of the file that has `at`."""
        loaded = self.load()
        found = [f for f in loaded.findings if f.level == level and words in f"{f.message} {f.fix}"]
        assert found, "\n".join(map(str, loaded.findings))
        assert (loaded.profile is None) == (level == "error"), "\n".join(map(str, loaded.findings))
        if at is not None:
            lines = [n for n, line in enumerate(self.files[file].split("\n"), 1) if at in line]
            assert (found[0].file, found[0].line) == (file, lines[-1])
        return found[0]
