"""`hotfire sql`"""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated

import typer

from hotfire.campaign.model import Digest
from hotfire.campaign.search import troubles
from hotfire.campaign.views import views
from hotfire.cli.campaign import all_digests, worked_out
from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, ending_tidily, fail
from hotfire.cli.printing import warn
from hotfire.cli.reading import STDOUT, failing, give_way
from hotfire.cli.tables import FormatOption, OutputOption, write_table
from hotfire.runs import store
from hotfire.runs.finding import find_run, list_and_read_ahead
from hotfire.runs.location import ArchiveError
from hotfire.runs.sql import database

_BATCH_ROWS = 65_536


@contextmanager
def _on_signal(interrupt: Callable[[], None]) -> Iterator[None]:
    """Python sees Ctrl-C only when DuckDB gives a row, which a runaway query never does."""

    def watch() -> None:
        while numbers := told.recv(64):
            if {signal.SIGINT, signal.SIGTERM} & set(numbers):
                interrupt()

    told, teller = socket.socketpair()
    teller.setblocking(False)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    before = signal.set_wakeup_fd(teller.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        teller.close()
        watcher.join()
        told.close()


@ending_tidily()
def command(
    query: Annotated[
        str,
        typer.Argument(
            metavar="QUERY",
            help="Of runs, channels, states, events, samples, burns, flow_tests, figures or drift.",
        ),
    ],
    run: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="RUN", help="A folder or id; may be repeated. Default: all."),
    ] = None,
    format: FormatOption = None,
    output: OutputOption = STDOUT,
    data: ReadDataOption = DEFAULT_DATA,
) -> None:
    """Query the runs with DuckDB's SQL."""
    give_way(data)
    with failing():
        named = list(dict.fromkeys(find_run(data, name).resolve() for name in run or ()))
        runs = named or list_and_read_ahead(data)
        if not runs:
            raise store.RunError(f"there are no runs to query in {data / 'runs'}")

    @cache
    def warn_once(text: str) -> None:
        warn([text])

    @cache
    def digests() -> list[Digest]:
        found = worked_out(named) if named else all_digests(data)
        for text in troubles(found):
            warn_once(text)
        return found

    try:
        with database(runs, query, warn_once, views(digests)) as connection, _on_signal(connection.interrupt):
            relation = connection.sql(query)
            if relation is None:  # a statement that gives no rows, such as COPY
                return
            write_table(relation.to_arrow_reader(_BATCH_ROWS), format, output)
    except (store.RunError, ArchiveError) as error:
        fail(*str(error).splitlines())
