"""A bar that shows only at a terminal, and leaves nothing behind."""

from rich.console import Console
from rich.progress import Progress, ProgressColumn


def progress_bar(*columns: ProgressColumn | str, is_wanted: bool = True) -> Progress:
    console = Console(stderr=True)
    is_shown = is_wanted and console.is_terminal
    return Progress(*columns, console=console, transient=True, disable=not is_shown, redirect_stdout=False)
