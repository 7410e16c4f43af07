"""The benchmarks name every command and public function. Their times are no test."""

import inspect
import re
from importlib import import_module
from pathlib import Path

from regfuse.cli.registry import COMMANDS

TEXT = "".join(file.read_text() for file in (Path(__file__).parents[1] / "benchmarks").glob("*.py"))
# Their time is the download's or the server's, or they only declare something.
UNTIMED = {
    *("fetch", "fetch_sources", "fetch_tcga", "neo4j start", "neo4j stop"),
    *("method", "register_assay", "source", "source_format", "open_workers"),
    "browser_link",  # `regfuse browser` is no more than this.
}


def test_every_command_is_timed():
    assert len(COMMANDS) > 25
    lists = {name: '["' + '", "'.join(name.split()) + '"' for name in COMMANDS.keys() - UNTIMED}
    assert not [name for name, words in lists.items() if words not in TEXT]


def test_every_public_function_is_timed():
    packages = [import_module(f"regfuse.{name}") for name in ("study", "analysis", "report")]
    functions = {
        name
        for package in packages
        for name in package.__all__
        if inspect.isfunction(getattr(package, name)) and not name.endswith("_figure")
    }
    assert not functions - UNTIMED - set(re.findall(r"\w+", TEXT))
