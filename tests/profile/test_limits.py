"""At each limit of a profile's size, and one step past it."""

import pytest

from tests.profile.bench import DELAYS


def each(text, count):
    return "".join(text.replace("#", str(number)) for number in range(count))


def valves(bench, count):
    return bench.swap("[actuator_roles]\n", "[actuator_roles]\n" + each("v# = []\n", count - 4))


def stations(bench, count):
    return bench.add(f"[poll]\nstations = {[f's{number}' for number in range(count)]}")


def inputs(bench, count):
    channels = each('channels.c# = { component = "c#", unit = "psi" }\n', count)
    formula = each("C# + ", count) + "0"
    return bench.add(f'[publishers.p]\n{channels}[derived.Sum]\nexpression = "{formula}"\nunit = "psi"')


def files(name):
    def add(bench, count):
        for number in range(count):
            bench.add("", name.replace("#", str(number)))
        return bench

    return add


def adding(head, text, present=0):
    return lambda bench, count: bench.add(head + each(text, count - present))


LIMITS = {
    "valves": (100, valves, "101 valves"),
    "boards": (64, adding("", "[boards.b#]\n", present=3), "65 boards"),
    "bars": (64, adding("", "[[gui.pressure_bars]]\n"), "65 pressure_bars"),
    "types": (32, adding("", "[sensor_types.t#]\n"), "33 sensor types"),
    "derived": (32, adding("", "[derived.d#]\n"), "33 derived channels"),
    "inputs": (8, inputs, "8 inputs"),
    "publishers": (8, adding("", "[publishers.p#]\n"), "9 publishers"),
    "channels": (64, adding("[publishers.p]\n", "channels.c# = {}\n"), "65 channels"),
    "stations": (24, stations, "at most 24 names"),
    "keys": (500, adding("[smoothing_ms]\n", "k# = 1\n"), "501 keys"),
    "name": (64, lambda bench, n: bench.add(f'[stand]\nname = "{"x" * n}"'), "1 to 64 printable"),
    "url": (1024, lambda bench, n: bench.add(f'[cameras.a]\nurl = "{"rtsp://a/":x<{n}}"'), "1024 characters"),
    "duration": (3_600_000, lambda bench, n: bench.add(f"[poll]\nvalid_ms = {n}"), "3600000"),
    "delay": (600, lambda bench, n: bench.cell(DELAYS, "Main", "Fire", str(n)), "from 0 to 600"),
    "scenarios": (100, files("scenarios/#.toml"), "more than 100 .toml files"),
    "checklists": (32, files("checklists/#.md"), "Only 32 checklists"),
}


@pytest.mark.parametrize("past", [0, 1])
@pytest.mark.parametrize("what", LIMITS)
def test_a_finding_names_the_limit_once_it_is_passed(bench, what, past):
    limit, fill, words = LIMITS[what]
    findings = "\n".join(map(str, fill(bench, limit + past).load().findings))
    assert (words in findings) == past, findings
