import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from hotfire.accounts.book import MAX_PASSWORD, AccountError, Book, Role, hash_password
from hotfire.accounts.door import MEMORY_FILE, Door
from hotfire.accounts.store import Store
from hotfire.cli.common import DEFAULT_DATA, DataOption, failing_on
from hotfire.cli.printing import print_table, warn
from hotfire.services.running import is_running
from hotfire.services.runtime import Runtime

app = typer.Typer(no_args_is_help=True, help="Manage accounts. A running server follows each change at once.")
tokens = typer.Typer(no_args_is_help=True, help="Manage API tokens, which act as their account.")
app.add_typer(tokens, name="token")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]
Label = Annotated[str, typer.Argument(metavar="LABEL", help="What the token is for, in one word.")]
_ROLES = "A viewer may only watch."


def _new_password_hash() -> str:
    if sys.stdin.isatty():
        return hash_password(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    line = sys.stdin.buffer.readline(8 * MAX_PASSWORD)
    return hash_password(line.decode("utf-8-sig", "surrogateescape").rstrip("\r\n"))


def _check_no_test_is_on(data: Path) -> None:
    """The first account ends the link's sessions, and so takes Abort from every console."""
    runtime = Runtime.of(data)
    if not is_running(runtime) or (status := runtime.status()) is None:
        return
    launch = runtime.launch()
    boot_state, door = launch.profile.boot_state, Door(launch.token, runtime.folder / MEMORY_FILE)
    if door.link_works and (status.state != boot_state or status.debug):
        raise AccountError(
            f"the first account signs every console out, and the stand is in use ({status.state}). "
            f"Add it when the stand is in {boot_state}, with Debug off"
        )


@app.command()
def add(
    name: Name, role: Annotated[Role, typer.Option(help=_ROLES)] = "viewer", data: DataOption = DEFAULT_DATA
) -> None:
    """Make an account. Its password is asked for, or read as one line from a pipe."""
    store = Store(data)
    with failing_on(AccountError):
        name = store.book().check_new(name)
        password_hash = _new_password_hash()
        with store.changing() as book:
            _check_no_test_is_on(data)
            book.add(name, role, password_hash)
    typer.echo(f"Added {name} as {role}, in {store.file}.")
    if len(book.accounts) == 1:
        typer.echo("The printed sign-in link no longer works: everyone now needs an account.")
    _warn_of_no_operator(book)


@app.command("list")
def list_accounts(data: DataOption = DEFAULT_DATA) -> None:
    """List the accounts."""
    with failing_on(AccountError):
        accounts = Store(data).book().accounts
    if accounts:
        print_table([("NAME", "ROLE", "TOKENS"), *((a.name, a.role, str(len(a.tokens))) for a in accounts)])
    else:
        typer.echo(f"There are no accounts in {data}, so a server prints a sign-in link.")


@app.command()
def remove(name: Name, data: DataOption = DEFAULT_DATA) -> None:
    """Remove an account, with its sessions and tokens."""
    with failing_on(AccountError), Store(data).changing() as book:
        book.accounts.remove(account := book.get(name))
    typer.echo(f"Removed {account.name}.")
    if book.accounts:
        _warn_of_no_operator(book)
    else:
        typer.echo(
            "No account is left. A running server admits nobody; the next start prints a sign-in link."
        )


@app.command("role")
def set_role(
    name: Name, role: Annotated[Role, typer.Argument(help=_ROLES)], data: DataOption = DEFAULT_DATA
) -> None:
    """Change an account's role."""
    with failing_on(AccountError), Store(data).changing() as book:
        (account := book.get(name)).role = role
    typer.echo(f"The role of {account.name} is now {role}.")
    _warn_of_no_operator(book)


@app.command()
def password(name: Name, data: DataOption = DEFAULT_DATA) -> None:
    """Change an account's password, which signs it out everywhere."""
    store = Store(data)
    with failing_on(AccountError):
        store.book().get(name)
        password_hash = _new_password_hash()
        with store.changing() as book:
            (account := book.get(name)).password_hash = password_hash
    typer.echo(f"Changed the password of {account.name}.")
    if account.tokens:
        typer.echo(f"Its tokens still work: {', '.join(token.label for token in account.tokens)}.")


@tokens.command()
def create(name: Name, label: Label = "script", data: DataOption = DEFAULT_DATA) -> None:
    """Make a token and print it. It cannot be shown again."""
    with failing_on(AccountError), Store(data).changing() as book:
        token = book.get(name).add_token(label)
    typer.echo(token)


@tokens.command("list")
def list_tokens(data: DataOption = DEFAULT_DATA) -> None:
    """List every account's tokens."""
    with failing_on(AccountError):
        accounts = Store(data).book().accounts
    rows = [
        (account.name, token.label, f"{datetime.fromtimestamp(token.created_s, UTC):%Y-%m-%d %H:%M}")
        for account in accounts
        for token in account.tokens
    ]
    print_table([("NAME", "LABEL", "MADE (UTC)"), *rows])


@tokens.command()
def revoke(name: Name, label: Label, data: DataOption = DEFAULT_DATA) -> None:
    """End a token."""
    with failing_on(AccountError), Store(data).changing() as book:
        book.get(name).revoke_token(label)
    typer.echo(f"Revoked the token {label} of {name}.")


def _warn_of_no_operator(book: Book) -> None:
    if all(account.role != "operator" for account in book.accounts):
        warn(["no account is an operator, so no console can command or abort. See `hotfire user role`"])
