"""What every command's exit code means."""

from typing import NoReturn

import typer

SET_UP_ERROR = 2
BY_VERDICT = {"Passed": 0, "Failed": 1, "Inconclusive": 3, "Skipped": 3}


def give_up(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(SET_UP_ERROR)
