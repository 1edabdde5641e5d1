"""Random stands, written out as profile folders."""

from tests.stands.small import redline

ORDINARY = ["A", "B", "C", "Timed", "Scripted", "Burn", "Flow", "Safe"]
ABORTS = ["Stop 1", "Stop 2", "Stop 3"]
STATES = ["Rest", *ORDINARY, *ABORTS]
SENSORS = ["P1", "P2"]
BOARDS = """
[boards.pt]
type = "PT"
board_id = 21
ip = "127.0.0.21"
voltage_reference = 1
active_connectors = [1, 2]
[sensor_roles_pt]
P1 = 1
P2 = 2
[calibration_model_pt]
P1 = "physics"
P2 = "physics"
[boards.coils]
type = "ACTUATOR"
board_id = 11
ip = "127.0.0.11"
active_connectors = [1, 2, 3, 4]
"""
BALL_BOARD = """
[boards.balls]
type = "BALL_VALVE"
board_id = 71
ip = "127.0.0.71"
active_connectors = [1]
"""
SCRIPT = """\
while pressure(P1) < {psi}:
    open_valve({valve})
    delay({on_s})
    close_valve({valve})
    delay({off_s})
"""


def write_random_profile(folder, rng):
    """V1 is always the gate, if there is one."""
    valves = {f"V{n}": (rng.choice(["NC", "NO"]), n, 11) for n in range(1, rng.randint(3, 5))}
    if rng.random() < 0.4:
        valves["Ball"] = ("NC", 1, 71)
    after_burn, after_flow = rng.choice(["A", "Timed", "Safe", "Stop 2"]), rng.choice(["B", "Safe"])
    gate = 'gate_actuator = "V1"' if rng.random() < 0.8 else ""
    config = [
        BOARDS + (BALL_BOARD if "Ball" in valves else ""),
        "[actuator_roles]",
        *(f"{name} = {list(wiring)}" for name, wiring in valves.items()),
        f'[server_heartbeat]\nbroadcast_ip = "127.255.255.255"\ninterval_ms = {rng.choice([200, 1000])}',
        f'[safety]\nabort_state = "{rng.choice(ABORTS[:2])}"',
        f'[fire]\nstate = "Burn"\nexpiry_target = "{after_burn}"\n{gate}',
        f"duration_ms = {rng.randint(350, 900)}\nextended_ms = {rng.choice([0, rng.randint(100, 1500)])}",
        f'[flow]\nreturn_target = "{after_flow}"\n{gate}\nduration_ms = 400\nmax_ms = 2000',
        *_states(rng),
        *(_redline(rng) for _ in range(rng.randint(0, 3))),
    ]
    positions = {v: {s: rng.choice(["OPEN", "CLOSE", "CLOSE", ""]) for s in STATES} for v in valves}
    positions["V1"] |= {"Burn": "OPEN", "Flow": "OPEN", after_burn: "CLOSE", after_flow: "CLOSE"}
    positions["V2"] |= dict.fromkeys(ABORTS[:2], "OPEN")  # an abort that moves nothing is locked
    delays = {v: {s: rng.choice([0, 0, 0, 0.001, 0.05, 0.3]) for s in STATES} for v in valves}
    exits = {origin: {s: int(rng.random() < 0.7) for s in STATES} for origin in STATES}
    exits["Scripted"] |= {"C": 1, "Safe": 1}
    pulse = {"on_s": rng.choice([0.01, 0.2]), "off_s": rng.choice([0.01, 0.4])}
    files = {
        "config.toml": "\n".join(config),
        "state_machine_actuators.csv": _grid(positions),
        "state_machine_actuator_delays.csv": _grid(delays),
        "state_transitions.csv": _grid(exits),
        "scripts/s.script": SCRIPT.format(
            psi=rng.choice([-30, 200]), valve=rng.choice(["V1", "V2"]), **pulse
        ),
    }
    (folder / "scripts").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def _states(rng):
    then = rng.choice(["C", "Rest", "Scripted", "Stop 3"])
    keys = {
        "Rest": "is_boot = true",
        "Timed": f'hold_ms = {rng.randint(1, 700)}\nthen = "{then}"',
        "Scripted": (
            f'script_file = "s.script"\nscript_timeout_ms = {rng.randint(100, 1500)}\n'
            'script_return_target = "C"\nscript_timeout_target = "Safe"'
        ),
        "Flow": "is_flow = true",
        "Safe": "is_safing = true",
        "Stop 1": f'is_abort = true\nhold_ms = {rng.randint(1, 600)}\nthen = "Stop 2"',
        "Stop 2": "is_abort = true",
        "Stop 3": "is_abort = true",
    }
    if rng.random() < 0.3:
        keys["B"] = 'hold_ms = 200\nthen = "Burn"'  # a countdown
    ids = rng.sample(range(255), len(STATES))
    return [
        f'[[states]]\nid = {id_}\nname = "{s}"\n{keys.get(s, "")}' for id_, s in zip(ids, STATES, strict=True)
    ]


def _redline(rng):
    return redline(
        rng.choice(SENSORS),
        above=rng.randint(300, 900),
        for_ms=rng.choice([0, 0, 30]),
        after_ms=rng.choice([0, 0, 200]),
        states=rng.sample(STATES, rng.randint(3, len(STATES))),
        action=rng.choice(["abort", "abort", "alarm", "Safe", "A"]),
    )


def _grid(rows):
    return "\n".join(
        [",".join(["", *STATES]), *(",".join([key, *map(str, row.values())]) for key, row in rows.items())]
    )
