"""Commands that find subtypes and rank features."""

import typer

app = typer.Typer()
