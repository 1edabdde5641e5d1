"""One step past those limits of docs/limits.md that their own part's tests stay within."""

import asyncio
import os
import threading
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import cloudpickle
import httpx
import numpy as np
import pytest
from fastapi import Response
from typer.testing import CliRunner

from hotfire import open_run
from hotfire.accounts import book as accounts
from hotfire.accounts.store import Store as AccountStore
from hotfire.batch import helper
from hotfire.batch.functions import NamedFunction, rows_of
from hotfire.batch.outcome import BatchError
from hotfire.calibration import actions
from hotfire.calibration import store as calibrations
from hotfire.calibration.entry import CalibrationError
from hotfire.cli.main import build_app
from hotfire.control.npz import from_npz
from hotfire.editor.draft import Draft
from hotfire.editor.files import EditError
from hotfire.journal.commands import Abort, Answer, Note
from hotfire.profile.controller_table import LookupTable, TableError
from hotfire.runs import catalog, store
from hotfire.runs.archive_entry import decode_entry
from hotfire.runs.channels import read_channels
from hotfire.runs.checkout.kept import read_kept
from hotfire.runs.diablo import snapshot
from hotfire.web import cameras
from hotfire.web.base import new_api
from hotfire.web.commands import Commander
from tests.calibration.bench import Bench
from tests.runs.bench import record_run
from tests.stands.small import write_small

MIB = 2**20


def swell(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, size)  # sparse
    return path


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("run.json", open_run),
        ("channels.json", read_channels),
        ("profile/config.toml", lambda run: open_run(run).profile_files()),
    ],
)
def test_a_runs_file_that_is_too_large_is_named(tmp_path, name, read):
    run = record_run(tmp_path)
    swell(run / name, 64 * MIB + 1)
    with pytest.raises(store.RunError, match=f"{name}: it is over 64 MiB"):
        read(run)


@pytest.mark.parametrize(("name", "read"), [("run.json", open_run), ("channels.json", read_channels)])
def test_a_runs_file_that_nests_too_deeply_is_damaged(tmp_path, name, read):
    run = record_run(tmp_path)
    (run / name).write_text('{"other":' + "[" * 200_000)
    with pytest.raises(store.RunError, match=f"{name} is damaged"):
        read(run)


def test_a_huge_description_or_checkout_result_costs_only_itself(tmp_path):
    (tmp_path / "description.txt").write_text("Cold flow")
    swell(tmp_path / "description.txt", 2**40)
    assert catalog._description(tmp_path) == "Cold flow"
    swell(tmp_path / "checkout" / "00001.json", 4 * MIB + 1)
    assert read_kept(tmp_path).problems == ["checkout/00001.json cannot be read: it is over 4 MiB"]


def test_an_archives_entry():
    with pytest.raises(store.RunError, match="larger than 32 MiB"):
        decode_entry("20260101-000000-000", b" " * (32 * MIB + 1))


def test_a_batch_function(tmp_path):
    with pytest.raises(BatchError, match="larger than 1 MiB"):
        NamedFunction(f"{swell(tmp_path / 'mine.py', MIB + 1)}:f")
    with pytest.raises(store.RunError, match="over 100,000 rows"):
        rows_of([1] * 100_001)
    run = record_run(tmp_path)
    outcome = helper._attempt(cloudpickle.dumps(lambda _: bytes(64_000_001)), str(run), run.name)
    assert "its result is over 64 MB" in outcome.reason


@pytest.mark.parametrize(("axes", "outputs"), [(9, 1), (1, 33)])
def test_a_lookup_tables_shape(axes, outputs):
    with pytest.raises(TableError, match="1 to 8 axes and 1 to 32 outputs"):
        LookupTable({f"a{n}": [0] for n in range(axes)}, {f"o{n}": [0] for n in range(outputs)})


def test_a_lookup_tables_size(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", meta=np.zeros(MIB))
    with pytest.raises(TableError, match="unpacks to more than 8 MiB"):
        from_npz((tmp_path / "a.npz").read_bytes())
    shown = CliRunner().invoke(
        build_app(["lut"]), ["lut", "show", str(swell(tmp_path / "a.bin", 8 * MIB + 1))]
    )
    assert (shown.exit_code, "over 8 MiB" in shown.output) == (1, True)


def test_the_editors_draft(tmp_path):
    folder = write_small(tmp_path / "profile")
    draft = Draft(tmp_path, folder)
    for number in range(8):
        draft.put(f"{number}.toml", "#" * (MIB // 4))
    draft.save("control")
    draft.put("more.toml", "#")
    with pytest.raises(EditError, match="at most 2 MiB"):
        draft.save("control")
    for number in range(401 - len(draft.on_disk)):
        (folder / f"{number}.csv").touch()
    with pytest.raises(EditError, match="over 400 text files"):
        Draft(tmp_path, folder)


def test_a_diablo_recordings_files(tmp_path):
    with pytest.raises(store.RunError, match="larger than 1 MiB"):
        snapshot.read_snapshot(swell(tmp_path / "config.toml", MIB + 1))
    with pytest.raises(store.RunError, match="larger than 16 MiB"):
        snapshot.read_small(swell(tmp_path / "tares", 16 * MIB + 1))


def test_accounts(tmp_path):
    book = accounts.Book(accounts.FORMAT, [])
    for number in range(200):
        book.add(f"operator-{number}", "operator", "")
    with pytest.raises(accounts.AccountError, match="200 accounts already"):
        book.add("pad", "viewer", "")
    for number in range(20):
        book.accounts[0].add_token(f"t{number}")
    with pytest.raises(accounts.AccountError, match="20 tokens already"):
        book.accounts[0].add_token("more")
    swell(AccountStore(tmp_path).file, 2 * MIB + 1)
    with pytest.raises(accounts.AccountError, match="over 2 MiB"):
        AccountStore(tmp_path).read()


def test_the_calibration_store_never_grows_past_what_can_be_read(tmp_path, monkeypatch):
    bench = Bench(tmp_path)
    assert "1 to 60" in bench.do(actions.SaveSet("x" * 61)).reason
    assert {bench.do(actions.SaveSet(str(number))).outcome for number in range(100)} == {"done"}
    assert "100 sets, which is the most" in bench.do(actions.SaveSet("more")).reason
    bench.do(actions.DeleteSet("0"))
    before = bench.store.read()
    with monkeypatch.context() as patch:
        patch.setattr(calibrations, "_MAX_BYTES", bench.store.file.stat().st_size)
        assert "the limit is" in bench.do(actions.SaveSet("x" * 60)).reason
        assert bench.store.read() == before
    swell(bench.store.file, 64 * MIB + 1)
    with pytest.raises(CalibrationError, match="the limit is 64 MiB"):
        bench.store.read()


@pytest.mark.parametrize(("route", "kib"), [("POST /signin", 16), ("PUT /api/runs/any/config", 1024)])
@pytest.mark.parametrize("has_length", [True, False])
def test_a_body_that_is_too_long_is_told_its_routes_limit(route, kib, has_length):
    async def pieces():
        yield b" " * 1024 * kib
        yield b" "

    api = new_api()
    api.state.viewer = Mock()
    client = httpx.AsyncClient(transport=httpx.ASGITransport(api), base_url="http://127.0.0.1")
    headers = {"content-length": str(1024 * kib + 1)} if has_length else {}
    reply = asyncio.run(client.request(*route.split(), content=pieces(), headers=headers))
    assert (reply.status_code, reply.json()) == (
        413,
        {"detail": f"the request is over its limit of {kib} KiB"},
    )


def test_camera_tiles(monkeypatch):
    monkeypatch.setattr(
        cameras, "video_status", lambda _: SimpleNamespace(cameras=[SimpleNamespace(name="pad")])
    )
    monkeypatch.setattr(cameras._gallery, "watchers", 48)
    asyncio.run(cameras.pictures(socket := AsyncMock(), Mock(), "pad"))
    socket.close.assert_awaited_once_with(1013, "48 tiles are being watched already")


def test_commands_that_pile_up_are_refused_and_an_abort_passes_them(monkeypatch):
    resumed = threading.Event()

    def slow_core(_self, command, _issued_ns):
        assert isinstance(command, Abort) or resumed.wait(60)
        return Answer("1", "done", "")

    async def flood():
        core = Commander(Mock(), "script", Response())
        waiting = [asyncio.create_task(core.ask(Note("again"))) for _ in range(64)]
        await asyncio.sleep(0)
        try:
            assert "64 commands are waiting" in (await core.ask(Note("again"))).reason
            assert (await core.abort(Abort())).outcome == "done"
        finally:
            resumed.set()
        replies = [*await asyncio.gather(*waiting), await core.ask(Note("afterwards"))]
        assert {reply.outcome for reply in replies} == {"done"}

    monkeypatch.setattr(Commander, "_ask", slow_core)
    asyncio.run(flood())
