"""The three CSV files, as people and spreadsheets save them."""

import re

import pytest

from tests.profile.bench import DELAYS, POSITIONS, TRANSITIONS

TABLES = (POSITIONS, DELAYS, TRANSITIONS)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def each_cell(change, delimiter=","):
    return each_line(lambda line: delimiter.join(map(change, line.split(","))))


SAME = {
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "semicolons and decimal commas": each_cell(lambda cell: cell.replace(".", ","), ";"),
    "quoted decimal commas": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "tabs": each_cell(str, "\t"),
    "spaces round quotes": each_cell(lambda cell: f' "{cell}" '),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n"),
    "trailing empty columns": each_line(lambda line: line + ",,"),
    "left margin": each_line(lambda line: ",," + line),
    "left margin and a corner": lambda text: each_line(lambda line: "," + line)("Name" + text),
    "title": lambda text: "Stand 2, Fire; rev 3\nFire,,,\n" + text,
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "lower case": str.lower,
    "columns reversed": each_line(lambda line: ",".join([line.split(",")[0], *line.split(",")[:0:-1]])),
    "repeated whole": lambda text: text + text,
    "closed and units": lambda text: text.replace("CLOSE", "Closed").replace("0.25", "0.25 s"),
    "exponent": lambda text: text.replace("0.25", "2.50E-01"),
    "notes column": lambda text: re.sub(r"\n", ",Notes\n", text),
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_the_way_that_a_table_is_saved_changes_nothing(bench, change):
    clean = bench.profile().states
    for name in TABLES:
        bench.files[name] = change(bench.files[name])
    assert bench.profile().states == clean


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (TRANSITIONS, "Ready,0,0,0,0,1,0,1,0", "Ready,0,0,0,1,0,1,0", 'The row "Ready" is short'),
        (TRANSITIONS, "Ready,0,0,0,0,1,0,1,0", "Ready,0,0,0,1,0,1,0,", 'The row "Ready" is short'),
        (TRANSITIONS, "Ready,0,0,0,0,1,0,1,0", "Ready;0;0;0;0;1;0;1;0", "is short"),
        (TRANSITIONS, "Ready,0,0,0,0,1", "Ready,0,0,0,0,x", '"x" under "Fire"'),
        (TRANSITIONS, "Ready,0,0,0,0,1", "Raedy,0,0,0,0,1", 'Did you mean "Ready"'),
        (TRANSITIONS, "Ready,0,0,0,0,1", 'Ready,"0,0,0,0,1', "quote"),
        (TRANSITIONS, "Ready,0,0,0,0,1", ",0,0,0,0,1", "no name"),
        (TRANSITIONS, "Abort,1,0,0", "Vent,1,1,0", "its row on line 8"),
        (TRANSITIONS, ",Idle,Armed", "Idle,Armed", "wrong column"),
        (TRANSITIONS, ",Idle", "Idle,1,1,1,1,1,1,1,1\n,Idle", "above the header"),
        (POSITIONS, "Main,CLOSE,", "Main,", 'The row "Main" is short'),
        (POSITIONS, "Main,CLOSE,", "Main,0,", "Write OPEN or CLOSE"),
        (POSITIONS, "Tank Vent,", "Tank Vnet,", 'Did you mean "Tank Vent"'),
        (DELAYS, "0.25", "0,25", "Write a decimal as 0.5"),
        (DELAYS, "0.25", "250ms", "in seconds"),
        (DELAYS, "0.25", "2500", "in seconds"),
        (DELAYS, "0.25", "-1", "in seconds"),
        (DELAYS, "0.25", "nan", "in seconds"),
        (DELAYS, "0.25", '"1,250"', "thousands"),
        (DELAYS, "Main,", "Ethanol Run Valve,", "names no valve"),
        (DELAYS, "Fire,", "Burn,", 'Did you mean "Fire"'),
        (DELAYS, "Fire,", "Fires,", 'Did you mean "Fire"'),
    ],
)
def test_s1_a_broken_table_is_an_error_that_names_the_row(bench, file, old, new, words):
    before = bench.files[file]
    line = before.count("\n", 0, before.index(old)) + 1
    finding = bench.swap(old, new, file).expect("error", words)
    assert (finding.file, finding.line) == (file, line)


def test_spare_delimiters_do_not_hide_a_short_row(bench):
    bench.files[POSITIONS] = bench.files[POSITIONS].replace("\n", ",\n")
    bench.swap("Main,CLOSE,", "Main,", POSITIONS).expect("error", "is short", at="Main", file=POSITIONS)


def test_repeated_columns_must_agree(bench):
    bench.swap("Purge,Vent", "Fire,Vent", POSITIONS).expect(
        "error", "its other column", at="Main", file=POSITIONS
    )


def test_lines_are_counted_as_an_editor_counts_them(bench):
    bench.files[POSITIONS] = '"A title\non two lines"\n\n' + bench.files[POSITIONS]
    bench.swap("Dump,CLOSE", "Dump,SHUT", POSITIONS)
    assert bench.expect("error", "SHUT").line == 8


def test_a_table_may_have_ones_and_blanks(bench):
    clean = bench.profile().states
    bench.files[TRANSITIONS] = bench.files[TRANSITIONS].replace("0", "")
    assert bench.profile().states == clean


def test_delays_round_up_and_are_exact(bench):
    bench.cell(DELAYS, "Main", "Fire", "1.1").cell(DELAYS, "Dump", "Purge", "0.0004")
    states = bench.profile().states
    assert (states["Fire"].delay_ms("Main"), states["Purge"].delay_ms("Dump")) == (1100, 1)


def test_delays_that_are_cut_short_before_their_last_row_never_pass_in_silence(bench):
    whole = bench.files[DELAYS]
    header, main, *_ = whole.splitlines(keepends=True)
    for length in range(0, whole.index("Dump") + 1, 3):
        bench.files[DELAYS] = whole[:length]
        assert DELAYS in [finding.file for finding in bench.load().findings], length
    bench.files[DELAYS] = header
    assert bench.expect("error", "cut short").file == DELAYS
    bench.files[DELAYS] = header + main
    assert '"Dump"' in bench.expect("warning", "will move with no delay").message


def test_a_blank_cell_commands_nothing(bench):
    bench.cell(POSITIONS, "Dump", "Armed", "")
    assert [move.valve for move in bench.profile().states["Armed"].moves] == ["Main", "Press", "Tank Vent"]


def test_a_leftover_row_and_a_valve_with_none_are_warnings(bench):
    bench.swap("Dump,", "Old Igniter,", POSITIONS)
    bench.expect("warning", "names no valve", at="Old Igniter", file=POSITIONS)
    bench.expect("warning", "no state moves it", at="Dump =")


def test_letter_case_is_one_warning_a_file(bench):
    bench.files[POSITIONS] = bench.files[POSITIONS].upper()
    assert [(finding.level, finding.file) for finding in bench.load().findings] == [("warning", POSITIONS)]


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "names the states"), ("Idle Armed\n", "semicolons or tabs"), (",Idle\n".encode("utf-16"), "UTF-8")],
)
def test_a_file_that_is_no_table_says_why(bench, content, words):
    bench.files[TRANSITIONS] = content
    assert bench.expect("error", words).file == TRANSITIONS
