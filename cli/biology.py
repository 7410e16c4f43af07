"""Commands that work on a finished study."""

import typer

app = typer.Typer()
