import json
import shutil

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

from hotfire import open_run
from hotfire.journal.records import Event
from hotfire.runs.sql_needs import needed
from tests.runs.bench import at, damage_block, fuel, record_run
from tests.runs.cli import hotfire


def test_all_runs_sealed_damaged_and_unsealed(sealed, expected, tmp_path):
    data = tmp_path / "it's [1]*"
    old = shutil.copytree(sealed, data / "runs" / sealed.name)
    sorted(old.glob("samples/*"))[1].write_bytes(b"PAR1")
    new, broken = record_run(data, [fuel(100, 1, 2)]), record_run(data)
    (broken / "run.json").write_text("{")
    query = """
        SELECT run, count(*) n, count(value) known, max(value) top, min(elapsed_s) first_s, any_value(unit) u
        FROM samples JOIN channels USING (run, channel) WHERE channel = 'Fuel Tank' GROUP BY run ORDER BY run
    """
    result = hotfire("sql", query, "--data", data, "--format=json")
    values = expected["Fuel Tank"][3]
    assert [tuple(row.values()) for row in json.loads(result.stdout)] == [
        (old.name, len(values), (~np.isnan(values)).sum(), 900, 0.01, "psi"),
        (new.name, 2, 2, pytest.approx(2), 0.09, "psi"),
    ]
    assert f"run {broken.name} is left out" in result.stderr
    assert "is damaged" in result.stderr.splitlines()[1]


def test_tared_values_are_those_of_open_run(sealed):
    query = "SELECT count(*) n, sum(value) total FROM samples WHERE channel = 'Fuel Tank tared'"
    values = open_run(sealed).samples("Fuel Tank tared").value
    (found,) = json.loads(hotfire("sql", query, "--run", sealed, "--format=json").stdout)
    assert found == {"n": len(values), "total": pytest.approx(np.nansum(values), abs=0.01)}


def test_formats_keep_text_as_text(tmp_path):
    run = record_run(tmp_path, [Event(at(1500), "note", "info", "=1+1\x1b[2J")])
    query = "SELECT time, -elapsed_s AS s, text FROM events WHERE kind = 'note'"
    time = "2026-11-07T22:03:23.500000Z"
    assert hotfire("sql", query, "--run", run).stdout.splitlines()[1] == f"{time}  -1.5  =1+1\\x1b[2J"
    assert (
        hotfire("sql", query, "--run", run, "--format=csv").stdout
        == f"time,s,text\n{time},-1.5,'=1+1\x1b[2J\n"
    )
    hotfire("sql", query, "--run", run, "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["text"].to_pylist() == ["=1+1\x1b[2J"]


def test_a_long_table_is_cut_and_says_so(sealed):
    result = hotfire("sql", "FROM samples", "--run", sealed)
    assert (len(result.stdout.splitlines()), "first 1000 rows" in result.stderr) == (1001, True)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELEC 1", "syntax error"),
        ("FROM sampels", "The views are runs, channels"),
        ("SELECT valu FROM samples", '"value"'),
        ("SELECT 'infinity'::TIMESTAMP", "cast it to VARCHAR"),
        ("SELECT 1 a, 2 a", "a different name"),
        (" ", "the query is empty"),
        ("SELECT 1; LOAD json", "neither fetches nor loads"),
        ("SELECT 'x'::INT", "Could not convert"),
    ],
)
def test_errors_name_their_cause(tmp_path, query, cause):
    result = hotfire("sql", query, "--run", record_run(tmp_path), "--format=json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_extensions_are_never_fetched_by_themselves(tmp_path):
    query = "SELECT DISTINCT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
    assert hotfire("sql", query, "--run", record_run(tmp_path)).stdout.split() == ["value", "false"]


def test_no_runs(tmp_path):
    assert "no runs to query" in hotfire("sql", "FROM runs", "--data", tmp_path).stderr


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("FROM samples WHERE value > 1 AND channel = 'it''s'", {"it's"}),
        ("FROM samples s JOIN runs USING (run) WHERE s.Channel IN ('a', 'b')", {"a", "b"}),
        ("FROM samples WHERE channel = 'a' UNION FROM samples WHERE channel = 'b'", {"a", "b"}),
        ("FROM runs", set()),
        ("FROM samples WHERE channel = 'a' OR value > 1", None),
        ("FROM samples WHERE NOT channel = 'a'", None),
        ("FROM samples WHERE channel = 'A' COLLATE NOCASE", None),
        ("FROM samples a JOIN samples b USING (time) WHERE a.channel = 'a'", None),
        ("FROM samples a ASOF JOIN samples b USING (time) WHERE a.channel = 'a' AND b.channel = 'b'", None),
        ("FROM samples s(channel, other) WHERE channel = 'a'", None),
        ("FROM samples WHERE channel = 'a' AND value > (SELECT avg(value) FROM samples)", None),
        ("FROM (FROM samples LIMIT 9) WHERE channel = 'a'", None),
        ("FROM query_table('samples')", None),
        ("COPY samples TO 'x'", None),
    ],
)
def test_a_query_is_narrowed_only_where_that_cannot_change_its_answer(query, names):
    with duckdb.connect() as connection:
        assert needed(connection, query, ["samples"], "channel") == names


def test_runs_that_a_query_cannot_see_are_not_opened(tmp_path):
    run, broken = record_run(tmp_path, [fuel(100, 1, 2)]), record_run(tmp_path)
    (broken / "run.json").write_text("{")
    result = hotfire(
        "sql", f"SELECT count(*) n FROM samples WHERE run = '{run.name}' AND raw > 1e6", "--data", tmp_path
    )
    assert (result.stdout.split(), result.stderr) == (["n", "2"], "")
    assert (
        hotfire("sql", "SELECT count(*) n FROM events WHERE run = 'none'", "--data", tmp_path).stdout
        == "n\n0\n"
    )


def test_whole_pieces_and_single_channels_agree_though_one_is_damaged(copy):
    damage_block(copy, "Fuel Tank")
    query = "SELECT count(*), round(sum(value)) FROM samples WHERE channel {} 'Fuel Tank'"
    narrowed, whole = (hotfire("sql", query.format(how), "--run", copy) for how in ("=", "LIKE"))
    assert narrowed.stdout == whole.stdout
    assert whole.stdout.split()[-2] == str(len(open_run(copy).samples("Fuel Tank")))
    assert ("is damaged" in narrowed.stderr, "is damaged" in whole.stderr) == (True, True)
