import typer

app = typer.Typer(no_args_is_help=True, help="Build and read the lookup tables.")
