"""Commands that compare methods and assign new patients."""

import typer

app = typer.Typer()
