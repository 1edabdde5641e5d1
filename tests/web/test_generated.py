"""Requests that Schemathesis makes from the OpenAPI document, valid and not, to every route.

HOTFIRE_TEST_DEPTH=50 sends that many of each kind to each route, and HOTFIRE_TEST_SEED=7 sends others.
The stand is simulated and has no camera, and no draft is ever applied: so no value names a host to call.
"""

import os
import random
import time
from contextlib import suppress
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from hypothesis.internal.constants_ast import Constants
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks
from websockets.exceptions import ConnectionClosedError

from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from tests.diablo.recordings import Recording
from tests.footage import evenly, film, timed
from tests.serving import Server
from tests.stands.example import write_example
from tests.web.clients import live, operator, wait_until_operable
from tests.web.viewing import Viewer

pytestmark = pytest.mark.long

DEPTH = int(os.environ.get("HOTFIRE_TEST_DEPTH", "2"))
SEED = int(os.environ.get("HOTFIRE_TEST_SEED", "0"))
PUBLIC = {"GET /api/health", "POST /signin"}
CONFORMS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# A loaded machine may be late, and the server then says so. A 5xx that lasts is a fault.
LATE, PATIENCE_S = (503, 504), 60
RECORDING = "2026-01-01_120000_save"


def fill(folder):
    """An imported run, one that waits to be imported, and a clip. Returns the names that reach them."""
    times_s = np.arange(200) / 25
    recording = (
        Recording()
        .sensor("PT1.CH6", "pressure_psi", times_s, times_s, (0.1 + 0.0008 * times_s) * 2**31)
        .steps("SEQUENCER.state", "current_state", {0: 1, 2: 12, 6: 2})
    )
    run = import_source(read_source(recording.save(folder / "imported")), folder / "data")
    source = recording.save(folder / "elodin")
    film(folder / "video" / RECORDING / "pad.mp4", evenly(1), timed(1e9, 1))
    return {
        "run": [run.name],
        "other": [run.name],
        "source": [source.name],
        "recording": [RECORDING],
        "stream": ["pad"],
        "channel": ["Chamber"],
    }


def names_on(server, session):
    status = server.status()
    sensors, valves = [r.name for r in status.readings], [valve.name for valve in status.valves]
    return {
        **dict.fromkeys(("sensor", "sensors", "upstream", "downstream"), sensors),
        **dict.fromkeys(("valve", "target"), valves),
        **dict.fromkeys(("state", "like", "column"), ("Idle", "Armed", "Vent")),
        "redline": [redline.name for redline in status.redlines],
        "file": ["config.toml", "checklists/hot-fire.md", "hot-fire.md", "plumbing.toml"],
        "issued_ns": [None],
        "number": [1],
        "revision": lambda: [session.get(f"{server.url}/api/profile/revision", timeout=120).json()],
    }


def with_real(part, real, chance):
    """Most names become ones that exist, so that a request gets past "there is no such thing"."""
    if not isinstance(part, dict):
        return part

    def realised(key, value):
        if key not in real or chance.random() < 0.2:
            return with_real(value, real, chance)
        names = real[key]() if callable(real[key]) else real[key]
        return [chance.choice(names) for _ in value] if isinstance(value, list) else chance.choice(names)

    return {key: realised(key, value) for key, value in part.items()}


def cases_of(operation, mode):
    cases = []

    @seed(SEED)
    @settings(
        max_examples=DEPTH,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(mode))
    def collect(case):
        cases.append(case)

    # Hypothesis would draw on the literals of whatever source is loaded, and so differ from run to run.
    no_literals = patch("hypothesis.internal.conjecture.providers._get_local_constants", Constants)
    # A route that takes nothing, or any text, has no invalid request.
    with no_literals, suppress(*(Unsatisfiable, SkipTest) if mode.is_negative else ()):
        collect()
    return cases


def answer_to(case, session, token):
    call = partial(
        case.call, session=session, headers={"authorization": f"Bearer {token}"}, allow_redirects=False
    )
    response = call()
    until_s = time.monotonic() + PATIENCE_S
    while response.status_code in LATE and time.monotonic() < until_s:
        time.sleep(0.5)
        response = call()
    return response


def faults_of(case, session, token):
    response, wanted = answer_to(case, session, token), [*CONFORMS]
    # Schemathesis does not count 413 as a refusal, and an object in a query is not sent as one.
    if response.status_code != 413 and not any(isinstance(value, dict) for value in case.query.values()):
        wanted.append(checks.negative_data_rejection)
    try:
        case.validate_response(response, checks=wanted)
    except FailureGroup as group:
        for failure in group.exceptions:
            sent = f"{case.path_parameters} {case.query} {case.body!a}"[:300]
            answer = f"{response.status_code} {failure.title}: {response.content[:200]}"
            yield f"{case.operation.label} {answer} for {sent}"


def faults_in(server, real):
    chance, faults = random.Random(SEED), []
    with requests.Session() as session, requests.Session() as signed_in:
        session.trust_env = signed_in.trust_env = False
        signed_in.headers["authorization"] = f"Bearer {server.token}"
        real |= names_on(server, signed_in) if isinstance(server, Server) else {}
        schema = schemathesis.openapi.from_dict(session.get(f"{server.url}/openapi.json", timeout=120).json())
        schema.config.update(base_url=server.url, request_timeout=120)
        operations = [result.ok() for result in schema.get_all_operations()]
        assert len(operations) > 25
        # Those that take a run away come last.
        for operation in sorted(operations, key=lambda o: o.path.endswith(("/discard", "/restore"))):
            valid = cases_of(operation, GenerationMode.POSITIVE)
            for case in valid:
                case.path_parameters = with_real(case.path_parameters, real, chance)
                case.query = with_real(case.query, real, chance)
                case.body = with_real(case.body, real, chance)
            if operation.label not in PUBLIC:
                assert valid[0].call(session=session).status_code == 401, operation.label
            takes_input = operation.body or operation.query
            for case in valid + (cases_of(operation, GenerationMode.NEGATIVE) if takes_input else []):
                faults += faults_of(case, session, server.token)
    return faults


@pytest.fixture(scope="module")
def stand(tmp_path_factory, escapes):
    folder = tmp_path_factory.mktemp("generated")
    real = fill(folder)
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("ELODIN_DB_DIR", str(folder / "elodin"))
        environment.setenv("WEBVIEWER_VIDEO_DIR", str(folder / "video"))
        with Server(write_example(folder / "profile"), folder / "data") as server:
            wait_until_operable(server)
            yield server, real


def test_a_stand_answers_every_request_as_its_document_says(stand):
    server, real = stand
    faults = faults_in(server, real)
    assert not faults, "\n".join(faults)
    assert "Traceback" not in server.output


def test_a_body_of_very_many_keys_has_one_fault_and_others_have_at_most_twenty(stand):
    keys = {f"k{number}": 1 for number in range(1001)}
    with operator(stand[0]) as client:
        for body in (keys, {"file": "a", "text": "a", "mapping": keys}):
            (problem,) = client.post("/api/calibration/preview", json=body).json()["detail"]
            assert "over 1000 keys" in problem["msg"]
        assert len(client.post("/api/note", json=dict(list(keys.items())[:50])).json()["detail"]) == 20


def test_a_body_that_is_too_deep_is_refused(stand):
    with operator(stand[0]) as client:
        reply = client.post("/api/note", content="[" * 16_000, headers={"content-type": "application/json"})
    assert reply.status_code == 400


def test_a_number_is_not_taken_for_a_date(stand):
    with operator(stand[0]) as client:
        assert client.get("/api/campaign/csv", params={"since": "20260101"}).status_code == 422
        assert client.get("/api/campaign/firings", params={"since": "2026-01-01T08:00:00.000Z"}).is_success


def test_a_socket_that_sends_too_much_or_too_often_is_closed(stand):
    with live(stand[0]) as socket:
        socket.send("x" * 1025)
        with pytest.raises(ConnectionClosedError, match="1024 bytes"):
            list(socket)
    with live(stand[0], max_queue=None) as socket, pytest.raises(ConnectionClosedError):
        list(map(socket.send, ["next"] * 500_000))


@pytest.mark.skipif(DEPTH <= 2, reason="its routes are among a stand's; HOTFIRE_TEST_DEPTH=3 or more runs it")
def test_the_viewer_alone_does_too(tmp_path):
    real = fill(tmp_path)
    folders = {"ELODIN_DB_DIR": tmp_path / "elodin", "WEBVIEWER_VIDEO_DIR": tmp_path / "video"}
    with Viewer(tmp_path / "data", **folders) as viewer:
        faults = faults_in(viewer, real)
        assert not faults, "\n".join(faults)
