"""Commands that ask the graph."""

import typer

app = typer.Typer()
