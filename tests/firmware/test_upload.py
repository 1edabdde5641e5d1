"""The upload, against a board that says just what a test tells it to."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from hotfire.services import upload as uploads
from hotfire.services.upload import UploadError, upload

IMAGE = bytes(range(256)) * 1000


@pytest.fixture
def board():
    with socket.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(30)
        yield listener


def take(board, count, answer):
    client, _ = board.accept()
    with client:
        heard = client.recv(count, socket.MSG_WAITALL)
        for byte in answer:
            client.send(bytes([byte]))
    return heard


def push(board):
    with socket.socket() as sock:
        return list(upload(sock, board.getsockname(), IMAGE))


def test_the_size_is_big_endian_and_ok_ends_it(board):
    board.listen()
    with ThreadPoolExecutor() as pool:
        heard = pool.submit(take, board, 256_004, b"OK\r\n")
        percents = push(board)
    assert heard.result() == b"\x00\x03\xe8\x00" + IMAGE
    assert (percents[0], percents[-1], sorted(percents)) == (0, 100, percents)


@pytest.mark.parametrize(
    ("count", "answer", "words"),
    [
        (256_004, b"", "without saying OK"),
        (256_004, b"OK", "without saying OK"),
        (256_004, b"N", "other than OK"),
        (1000, b"", "ended before it said OK"),
    ],
)
def test_anything_but_ok_is_a_failure(board, count, answer, words):
    board.listen()
    with ThreadPoolExecutor() as pool:
        pool.submit(take, board, count, answer)
        with pytest.raises(UploadError, match=words):
            push(board)


def test_a_board_that_refuses_or_stalls_fails_and_the_rest_is_never_sent(board, monkeypatch):
    with pytest.raises(UploadError, match=r"cannot connect .* refused"):
        push(board)
    board.listen()
    monkeypatch.setattr(uploads, "_STALL_S", 0.3)
    with pytest.raises(UploadError, match="taken nothing"):
        push(board)
    with board.accept()[0] as client, client.makefile("rb") as rest, pytest.raises(ConnectionResetError):
        rest.read()
