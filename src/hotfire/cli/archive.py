"""`hotfire archive`"""

import typer

app = typer.Typer(no_args_is_help=True)
app.callback(help="Copy runs to and from a folder or S3-compatible storage.")(lambda: None)
