"""Run the benchmarks, all or those named, and print a Markdown table for each."""

import argparse
import compileall
import os
import platform
from importlib import import_module

from .harness import print_rows

TOPICS = (
    *("commands", "workflows", "functions", "wsnf", "reading", "survival", "prognosis", "biology"),
    *("alterations", "validation", "signatures", "report", "loading", "neo4j_writing", "scaling"),
    "commands_tenfold",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", default=TOPICS, help=", ".join(TOPICS))
    topics = parser.parse_args().topics
    # An installer compiles the peers, and would compile regfuse, but not in its own clone.
    for package in ("analysis", "cli", "graphstore", "loaders", "report", "study"):
        compileall.compile_dir(import_module(f"regfuse.{package}").__path__[0], quiet=1)
    print(f"Python {platform.python_version()} on {os.cpu_count()} cores, {platform.machine()}.")
    for topic in topics:
        print(f"\n## {topic}\n")
        print_rows(import_module(f".{topic}", __package__).run)


main()
