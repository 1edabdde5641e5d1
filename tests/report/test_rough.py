"""Traces as real engines draw them. Unless a case says otherwise, the burn is from 10.5 s to 14.5 s."""

import numpy as np
import pytest

from hotfire.runs.report.analyse import analyse
from tests.report.drawn import G, T, engine, figures, pulse


def box(start_s, length_s):
    """Its samples lie half a period inside its edges."""
    return 1.0 * ((start_s < T + 0.001) & (start_s + length_s > T + 0.001))


def both(shape):
    return {"Thrust": ("kg", T, 37 + 200 * shape), "Chamber": ("psi", T, 300 * shape)}


BURN = box(10.5, 4)
# The shape; the time that it burned; its mean meanwhile; and words of the remark that it must get.
SHAPES = {
    "glitch before T-0": (BURN + 0.7 * box(8, 0.02), 4, 1, "from T-2.00 s, which is not counted"),
    "igniter pop": (BURN + 0.7 * box(10.1, 0.02), 4, 1, "from T+0.10 s, which is not counted"),
    "pop just before": (BURN + box(10.38, 0.02), 4, 1, "also up for 0.02 s"),
    "long pop": (BURN + box(10.1, 0.15), 4, 1, "also up for 0.15 s"),
    "pop afterwards": (BURN + 2 * box(18, 0.02), 4, 1, "also up"),
    "hard start": (BURN + 11 * box(10.5, 0.03), 4, 4.33 / 4, "reached 12.0 times its level"),
    "long hard start": (BURN + 11 * box(10.5, 0.2), 4, 6.2 / 4, "reached 12.0 times its level"),
    "chugging": (BURN + 0.8 * box(10.5, 3.9) * np.sin(20 * np.pi * (T - 10.5)), 4, 1, "chugging"),
    "slow chugging": (BURN + box(10.5, 3.75) * np.sin(8 * np.pi * (T - 10.5)), 4, 1, "chugging"),
    "dropout": (BURN - box(12, 0.02), 4, 3.98 / 4, "crossed half of its level 2 more times"),
    "relight": (BURN - box(11.5, 0.6), 3.4, 1, "down for 0.60 s"),
    "purge bump": (BURN + 0.6 * box(15.2, 0.5), 4, 1, "also up for 0.49 s"),
    "purge that outlasts the burn": (box(10.5, 1) + 0.15 * box(11.5, 4), 1, 1, None),
    "purge that never ends": (BURN + 0.6 * box(18, 30), 4, 1, "also up"),
    "strong purge at once": (BURN + 0.4 * box(14.5, 1), 4, 1, "no sharp edges"),
    "early": (box(9.7, 4), 4, 1, "up before T-0"),
    "late": (box(15.2, 0.6), 0.6, 1, "may be a purge"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_rough_burn_is_measured_and_remarked_on(make, name):
    shape, duration_s, mean, words = SHAPES[name]
    found = figures(make(both(shape)))
    assert found["duration"].value == pytest.approx(duration_s, abs=0.012)
    assert found["mean_chamber"].value == pytest.approx(300 * mean, rel=0.01)
    assert found["mean_thrust"].value == pytest.approx(200 * G * mean, rel=0.01)
    for key in ("ignition", "duration", "mean_chamber", "mean_thrust", "peak_chamber"):
        notes = "\n".join(found[key].notes)
        assert words in notes if words else not notes


def test_noise_does_not_move_the_edges(make):
    duration = figures(make(both(np.random.default_rng(0).normal(BURN, 0.08))))["duration"]
    assert (duration.value, duration.notes) == (pytest.approx(4, abs=0.005), [])


def test_noisy_chugging_at_a_high_rate_is_one_burn(make):
    time_s = np.arange(20_000) / 1000
    shape = pulse(time_s=time_s) * (
        1 + 0.8 * np.sin(10 * np.pi * (time_s - 10.6)) * (abs(time_s - 12.5) < 1.9)
    )
    psi = 300 * np.random.default_rng(0).normal(shape, 0.05)
    assert figures(make({"Chamber": ("psi", time_s, psi)}))["duration"].value == pytest.approx(4, abs=0.03)


def test_a_pop_alone_is_no_burn(make):
    found = figures(make(both(box(10.1, 0.04))))
    assert "shows no burn" in found["duration"].missing
    assert found["peak_chamber"].value == 300


def test_steady_figures_leave_out_a_flame_out(make):
    found = figures(make(engine() | both(BURN - box(11.5, 0.6))))
    assert found["steady_isp"].value == pytest.approx(200, rel=1e-4)
    assert "flame-out" in found["steady_flow"].notes[-1]


def test_traces_that_disagree_are_both_given(make):
    duration = figures(make(both(BURN) | {"Thrust": ("kg", T, 200 * box(10.5, 3))}))["duration"]
    assert duration.value == pytest.approx(4)
    assert "Thrust was up for 3.00 s" in duration.notes[0]


def test_a_hard_start_hides_no_burn_in_a_run_without_states(make):
    run = make(both(BURN + 20 * box(10.5, 0.03) + 0.5 * box(30, 2) + box(22, 0.03)), states=None)
    durations_s = [firing.figures["duration"].value for firing in analyse(run).firings]
    assert durations_s == pytest.approx([4, 2], abs=0.012)


def test_an_imports_burn_outside_the_burn_state_is_found(make):
    first, second = analyse(make(both(pulse() + pulse(25) + 0.6 * box(17.5, 0.5)))).firings
    assert (first.firing.found_by, second.firing.found_by) == ("state name", "trace")
    assert second.firing.t0_s == pytest.approx(25)
    assert second.figures["total_impulse"].value == pytest.approx(800 * G)


def test_a_leak_check_beside_a_burn_is_only_noted(make):
    report = analyse(make(engine() | {"Chamber": ("psi", T, 300 * pulse() + 100 * pulse(25))}))
    assert len(report.firings) == 1
    assert any(note.startswith("Chamber alone was up for 4.00 s, 25.00 s into") for note in report.notes)
