"""Commands that take the graph to Neo4j, its Browser and Cytoscape."""

import typer

app = typer.Typer()
