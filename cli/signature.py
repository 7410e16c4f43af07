"""The command that finds miRNA signatures."""

import typer

app = typer.Typer()
