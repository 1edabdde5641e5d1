"""Agreeing at a terminal which of a file's calibrations go to which sensors."""

import sys
from pathlib import Path

import typer

from hotfire.calibration.actions import Action
from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.import_files import MAX_FILE_BYTES, read_calibrations
from hotfire.calibration.mapping import Match, import_action, match
from hotfire.cli.printing import print_table, say
from hotfire.profile.findings import printable
from hotfire.services.calibrator.client import Client


def agreed_import(
    client: Client, file: Path, pairs: list[str], skips: list[str], yes: bool, dry_run: bool
) -> Action | None:
    """None for a dry run."""
    try:
        with file.open("rb") as stream:
            found = read_calibrations(stream.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise CalibrationError(f"cannot read {file}: {error.strerror}") from None
    chosen, book = _mapping(pairs, skips), client.store.read()
    matches = match(client.desk, book, found, chosen)
    _show_matches(matches)
    if dry_run:
        return None
    can_ask = sys.stdin.isatty() and not yes
    while unsettled := [each for each in matches if each.state in ("undecided", "refused")]:
        if not can_ask:
            keys = ", ".join(each.key for each in unsettled)
            raise CalibrationError(f"nothing is imported; give --map KEY=SENSOR or --skip KEY for {keys}")
        chosen |= {each.key: _choose(client, each) for each in unsettled}
        matches = match(client.desk, book, found, chosen)
        _show_matches(matches)
    action = import_action(client.desk, printable(file.name), found, matches)
    if not (yes or (can_ask and typer.confirm("Import these?"))):
        raise CalibrationError("nothing is imported" + ("" if can_ask else "; give --yes"))
    return action


def _mapping(pairs: list[str], skips: list[str]) -> dict[str, str | None]:
    chosen: dict[str, str | None] = dict.fromkeys(skips)
    for pair in pairs:
        key, _, name = pair.partition("=")
        if not name or key in chosen:
            raise CalibrationError(f"--map takes KEY=SENSOR, once for a key, and not {pair}")
        chosen[key] = name
    return chosen


def _choose(client: Client, each: Match) -> str | None:
    hint = f" (perhaps {' or '.join(each.suggestions)})" if each.suggestions else ""
    question = printable(f"Sensor for {each.key}{hint}; nothing to skip it")
    while name := typer.prompt(question, "", show_default=False).strip():
        try:
            return client.desk.find(name).name
        except CalibrationError as error:
            say(f"{error} Choose from: {', '.join(each.choices)}")
    return None


def _show_matches(matches: list[Match]) -> None:
    rows = [("KEY", "ROLE IN FILE", "HOLDS", "STATE", "SENSOR", "NOTE")]
    for each in matches:
        hint = each.state == "undecided" and each.suggestions
        note = f"{each.note}; perhaps {' or '.join(each.suggestions)}" if hint else each.note
        rows.append((each.key, each.role, each.holds, each.state, each.sensor or "", note))
    print_table(rows)
