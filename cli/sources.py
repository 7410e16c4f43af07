"""Commands that build the graph."""

import typer

app = typer.Typer()
