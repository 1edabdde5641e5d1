"""`hotfire check`: a profile's findings, and how long each redline may take to act."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from hotfire.calibration.store import Store
from hotfire.cli.common import ProfileArgument
from hotfire.profile.findings import LEVELS, Finding, Level, still_standing
from hotfire.profile.load import Loaded, load_profile
from hotfire.profile.model import Profile
from hotfire.profile.rates import worst_delay

JSON_VERSION = 1
_HEADINGS: dict[Level, tuple[str, str]] = {
    "error": ("Errors: the stand will not start", "red"),
    "lock": ("Locks: the stand starts and records, but these states cannot be entered", "yellow"),
    "warning": ("Warnings", "white"),
}


def command(
    profile: ProfileArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List a profile's problems and their fixes. Exits with 1 on errors or locks."""
    loaded = load_profile(profile)
    is_ok = all(finding.level == "warning" for finding in loaded.findings)
    if as_json:
        typer.echo(json.dumps(_as_json(loaded, is_ok), indent=2))
    else:
        if loaded.profile and loaded.profile.redlines:
            _print_delays(loaded.profile)
        _print_findings(loaded.findings, err=False)
    raise typer.Exit(0 if is_ok else 1)


def load_or_fail(folder: Path, store: Store | None = None) -> tuple[Loaded, Profile]:
    """Given a store, it says nothing of the sensors that are calibrated there."""
    loaded = load_profile(folder)
    calibrated = store.calibrated(loaded.profile) if store and loaded.profile else ()
    if findings := still_standing(loaded.findings, calibrated):
        _print_findings(findings, err=True)
    if loaded.profile is None:
        raise typer.Exit(1)
    return loaded, loaded.profile


def _print_findings(findings: Sequence[Finding], err: bool) -> None:
    # The gravest come last, where they stay on the screen.
    mildest_first = sorted(findings, key=lambda finding: -LEVELS.index(finding.level))
    for level, group in groupby(mildest_first, key=lambda finding: finding.level):
        heading, color = _HEADINGS[level]
        typer.secho(heading, fg=color, bold=True, err=err)
        typer.echo("\n".join(map(str, group)) + "\n", err=err)
    counts = Counter(finding.level for finding in findings)
    totals = [f"{counts[level]} {level}{'s' * (counts[level] != 1)}" for level in LEVELS]
    typer.echo(", ".join(totals) + "." if findings else "No findings.", err=err)


def _print_delays(profile: Profile) -> None:
    typer.secho("Redlines: worst delay to the valves' coils (batching + for_ms + valve board)", bold=True)
    width = max(len(redline.name) for redline in profile.redlines)
    for redline in profile.redlines:
        delay = worst_delay(profile, redline)
        parts = f"{delay.batching_ms} + {delay.persistence_ms} + {delay.valve_loop_ms}"
        typer.echo(f"{redline.name:<{width}}  {delay.total_ms:>5} ms  ({parts})")
    typer.echo()


def _as_json(loaded: Loaded, is_ok: bool) -> dict[str, Any]:
    result = {"version": JSON_VERSION, "ok": is_ok, "findings": msgspec.to_builtins(loaded.findings)}
    locked: dict[str, str] = {}
    redlines = []
    if profile := loaded.profile:
        locked = {name: state.lock for name, state in profile.states.items() if state.lock}
        for redline in profile.redlines:
            delay = worst_delay(profile, redline)
            about = {"name": redline.name, "sensor": redline.sensor, "worst_delay_ms": delay.total_ms}
            redlines.append(about | msgspec.to_builtins(delay))
    return result | {"locked_states": locked, "redlines": redlines}
