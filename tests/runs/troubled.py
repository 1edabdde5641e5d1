"""Twelve minutes of a stand on which everything happens, mostly where one piece ends and the next begins."""

import numpy as np
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Answer, Request, Transition
from hotfire.journal.records import Answered, Calibrated, Entered, Moved, Requested, Stopped
from hotfire.runs.store import read_manifest
from hotfire.telemetry.decoder import Decoder
from tests.runs.bench import BEGIN, START_NS, START_UTC_NS, at, code, profile, samples

SPIKE_S = 333.33
SILENCE_S = (200, 201)
FAILED_S = (410, 412)
TARE_S, CLEARED_S = 150, 500


def _pressures(ms, random):
    uptime_ms = ms - 590_000 if ms > 595_000 else 100_000 + ms
    psi = 300 + 100 * np.sin(ms / 30_000) + random.normal(0, 2, 20)
    times_ms = range(ms - 190, ms + 1, 10)
    fuel = [code(900 if t == SPIKE_S * 1000 else p) for t, p in zip(times_ms, psi, strict=True)]
    fuel = [
        0 if FAILED_S[0] * 1000 < t <= FAILED_S[1] * 1000 else c for t, c in zip(times_ms, fuel, strict=True)
    ]
    return samples(ms, range(uptime_ms - 190, uptime_ms + 1, 10), {5: fuel, 6: map(code, psi / 2)})


def records():
    random, curves = np.random.default_rng(5), datasheet_curves(profile())
    found = []
    for ms in range(200, 720_001, 200):
        if SILENCE_S[0] * 1000 < ms <= SILENCE_S[1] * 1000 or 590_000 < ms <= 595_000:
            continue  # lost; and a reboot, whose self-test is lost too
        packet = _pressures(ms, random)
        found.append(replace(packet, time_ns=at(ms + 1500)) if ms in (119_400, 239_400) else packet)
        if ms in (119_800, 359_600):
            found.append(replace(packet, time_ns=at(ms + 900)))
        if ms < 100_000 or ms > 620_000:  # silent for several pieces, and back with a new clock
            found.append(samples(ms + 0.3, [ms % 617_000], {3: [ms / 1e6]}, board=12))
    steeper = replace(
        curves["Ox Tank"], values=tuple(2 * v for v in curves["Ox Tank"].values), calibrated=True
    )
    fuel = Calibration(channel="Fuel Tank", curve=curves["Fuel Tank"])
    found += [
        Calibrated(at(130_001), Calibration(channel="Ox Tank", curve=steeper)),
        Calibrated(at(TARE_S * 1000 + 1), replace(fuel, tare_code=code(100))),
        Calibrated(at(CLEARED_S * 1000 + 1), fuel),
        Requested(at(240_001), Request("1", "pad", at(240_000), Transition("Fire"))),
        Entered(at(240_001), "Fire", 16, "Idle", "asked"),
        Moved(at(240_001), "Fuel Main", True, "Fire"),
        Answered(at(240_001), Answer("1", "done")),
        Entered(at(250_001), "Idle", 1, "Fire", "timer"),
        Moved(at(250_001), "Fuel Main", False, "Idle"),
        Stopped(at(721_000), "asked", True),
    ]
    return sorted(found, key=lambda record: record.time_ns)


def decoded(run, journal):
    """What one decoder makes of a whole journal, with no pieces: (time, arrival, raw, value) by name."""

    def utc(times_ns):
        return (times_ns - START_NS) // 1000 * 1000 + START_UTC_NS

    found = Decoder(read_manifest(run).layout).feed([BEGIN, *journal])
    return {
        name: (utc(s.time_ns), utc(s.arrival_ns), s.raw, s.value.astype("f4")) for name, s in found.items()
    }


def assert_reads_as(run, expected):
    for name, columns in expected.items():
        found = run.samples(name)
        np.testing.assert_equal((found.time_ns, found.arrival_ns, found.raw, found.value), columns, name)
