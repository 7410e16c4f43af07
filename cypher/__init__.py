"""Every query as a commented file that runs on both engines, and in Neo4j Browser."""

from functools import cache
from pathlib import Path


@cache
def query_text(name: str) -> str:
    """The text of ``NAME.cypher``."""
    return Path(__file__).with_name(f"{name}.cypher").read_text(encoding="utf-8")
