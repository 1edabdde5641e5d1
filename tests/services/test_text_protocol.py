import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotfire.journal.commands import Abort, Answer, Transition
from hotfire.services import text_protocol as protocol
from tests.stands.small import load, write_small

STREAM = "\ufeffTRANSITION:Füllen\r\n\n  HEALTH \nEXTEND_".encode()


@pytest.mark.parametrize("size", [1, 5, len(STREAM)])
def test_lines_are_the_same_however_the_bytes_arrive(size):
    splitter = protocol.LineSplitter()
    lines = [
        line for start in range(0, len(STREAM), size) for line in splitter.feed(STREAM[start : start + size])
    ]
    assert lines == ["TRANSITION:Füllen", "HEALTH"]
    assert splitter.feed(b"FIRE\n") == ["EXTEND_FIRE"]


def test_http_is_noticed_byte_by_byte_before_any_line_is_given():
    splitter, lines = protocol.LineSplitter(), []
    with pytest.raises(protocol.ForeignProtocolError):
        lines.extend(line for byte in b"POST /x HTTP/1.1\nABORT\n" for line in splitter.feed(bytes([byte])))
    assert lines == []


def test_a_duration_and_a_plan():
    assert protocol.parse("TRANSITION:Flow Test:1500:VALVES=Fuel Main=250, Ox Main = shut") == Transition(
        "Flow Test", 1500, (("Fuel Main", 250), ("Ox Main", None))
    )


def test_silence_is_pending_not_refused():
    assert protocol.reply(Abort(), Answer("1", "unknown", "no answer"), 1500) == "ERR:pending: no answer"


def test_an_abort_that_could_send_nothing_is_not_ok():
    assert protocol.reply(Abort(), Answer("1", "done", "nothing was sent"), 1500) == "ERR:nothing was sent"


def test_a_script_that_failed_to_load_is_listed_on_one_line(tmp_path):
    profile = load(write_small(tmp_path, edits=[("open_valve(PRESS)", "open_valve(PRSS)")]))
    refused, end = protocol.scripts_reply(profile, None).split("\n")
    assert (refused.split(":")[:4], refused.count(":"), end) == (["SCRIPT", "4", "Auto", "REFUSED"], 4, "END")


@given(
    st.lists(
        st.sampled_from(["TRANSITION", "ACTUATOR", ":", "VALVES=", "=", ",", "9", "²", "shut"]) | st.text()
    )
)
def test_any_line_is_a_command_or_a_one_line_error(parts):
    try:
        result = repr(protocol.parse("".join(parts)))
    except protocol.BadLineError as error:
        result = str(error)
    assert len(result.splitlines()) == 1
