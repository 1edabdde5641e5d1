import json
import os
import shutil
import signal
import subprocess
from types import SimpleNamespace

import duckdb
import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

from hotfire import open_run
from hotfire.journal.records import Event
from hotfire.runs import sql, sql_room
from hotfire.runs.sql_needs import needed
from tests.runs.bench import at, damage_block, fuel, record_run
from tests.runs.cli import hotfire
from tests.serving import HOTFIRE, wait_for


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
        ("FROM samples WHERE channel = 'a' UNION FROM query_table('sam' || 'ples')", None),
        ("FROM (SELECT 'A' COLLATE NOCASE channel) JOIN samples USING (channel) WHERE channel = 'a'", None),
        ("SELECT max(value) AS samples FROM samples WHERE channel = 'a' -- samples", {"a"}),
    ],
)
def test_a_query_is_narrowed_only_where_that_cannot_change_its_answer(query, names):
    with duckdb.connect() as connection:
        assert needed(connection, query, ["samples"], "channel") == names


@pytest.fixture(scope="module")
def two_runs(sealed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two") / "runs"
    return [shutil.copytree(sealed, folder / name) for name in "ab"]


def test_narrowing_changes_no_answer(two_runs, monkeypatch):
    one, count = "samples WHERE channel = 'Fuel Tank'", "SELECT count(*) FROM"
    queries = [
        f"{count} {one} AND run IN ('a', 'c')",
        f"{count} {one} AND run = 'a' OR raw > 0",
        f"{count} samples WHERE NOT (channel = 'Fuel Tank' AND run = 'a')",
        f"{count} samples WHERE run = 'a' AND channel IN ('Thrust tared', 'Fuel Tank')",
        f"{count} {one} AND time NOT IN (SELECT time FROM samples WHERE channel LIKE 'Thr%')",
        f"WITH f AS (FROM {one}) {count} f RIGHT JOIN samples USING (run, channel, time)",
        f"{count} samples s JOIN channels c USING (channel) WHERE s.run = 'a' AND channel = 'Fuel Tank'",
        f"SELECT CASE ({count} {one}) WHEN 1 THEN 1 WHEN 2 THEN 2 ELSE count(*) END FROM states, samples",
    ]

    def answer(query):
        with sql.database(two_runs, query, pytest.fail) as connection:
            return connection.sql(query).fetchall()

    narrowed = list(map(answer, queries))
    monkeypatch.setattr(sql, "needed", lambda *_: None)
    assert narrowed == list(map(answer, queries))
    assert all(count for ((count,),) in narrowed)


def test_a_query_that_spills_is_stopped_at_a_quarter_of_the_disk(sealed, monkeypatch):
    monkeypatch.setattr(sql_room, "free_bytes", lambda _: 40_000_000)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100_000_000))
    result = hotfire("sql", "CREATE TABLE t AS SELECT hash(range) FROM range(30_000_000)", "--run", sealed)
    assert (result.exit_code, "a quarter of the free disk" in result.stderr) == (1, True)


@pytest.mark.parametrize("how", ["-o", "COPY"])
def test_a_query_whose_output_fills_the_disk_is_stopped(sealed, tmp_path, monkeypatch, how):
    def free_bytes(_):
        return 4_000_000 - sum(path.stat().st_size for path in tmp_path.rglob("*"))

    monkeypatch.setattr(sql_room, "free_bytes", free_bytes)
    query, file = "SELECT hash(range) FROM range(30_000_000)", tmp_path / "out.csv"
    asked = (query, "-o", file) if how == "-o" else (f"COPY ({query}) TO '{file}'",)
    result = hotfire("sql", *asked, "--run", sealed)
    assert (result.exit_code, "is nearly full" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("stroke", [signal.SIGINT, signal.SIGTERM])
def test_a_runaway_query_ends_when_told_and_leaves_nothing(sealed, tmp_path, stroke):
    def worked_s():
        return psutil.Process(process.pid).cpu_times().user

    command = [*HOTFIRE, "sql", "SELECT sum(hash(range)) FROM range(1e15::BIGINT)", "--run", sealed]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        try:
            wait_for(lambda: any(tmp_path.iterdir()), 60)
            begun_s = worked_s()
            wait_for(lambda: worked_s() > begun_s + 0.6, 60)
            process.send_signal(stroke)
            assert process.wait(60) != 0
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == []


def test_samples_are_paired_only_with_their_own_runs_channels(sealed, tmp_path):
    """Or the work would grow with the square of the number of runs."""

    def most_rows(step):
        return max([step["intermediate_rows"], *map(most_rows, step.get("children", ()))])

    runs = [shutil.copytree(sealed, tmp_path / name) for name in "abcdefgh"]
    query = "SELECT count(*) FROM samples WHERE channel = 'Fuel Tank'"
    with sql.database(runs, query, pytest.fail) as connection:
        ((count,),) = connection.sql(query).fetchall()
        ((_, plan),) = connection.sql(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}").fetchall()
    assert most_rows(json.loads(plan)["operator"][0]) == count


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
