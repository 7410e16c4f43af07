"""Options come from signatures and docstrings, and every command has its help."""

import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
import typer

from regfuse.cli.derivation import Derived, Keywords
from regfuse.cli.registry import COMMANDS, typer_command


def work(
    name: str,
    *,
    k: int | None = None,
    mu: float = 0.5,
    filter: bool = True,
    quick: bool = False,
    distance: Literal["euclidean", "squared"] = "euclidean",
    ranking: "str | Path | unimported.Series | None" = None,  # noqa: F821
    covariates: Sequence[str] = (),
    parameters: Mapping[str, Any] | None = None,
    table: "unimported.DataFrame | None" = None,  # noqa: F821
):
    """Work.

    Parameters
    ----------
    mu
        The width of Wang et al. 2014, unless `k=` is given. More for Python's readers.
    """


def other(*, mu: float = 2):
    pass


def command_of(derived, received):
    def command(options: Annotated[Keywords, derived]):
        received.update(options)

    return typer_command(command)


def parse(*words):
    received = {}
    command_of(Derived(work, arguments=["name"]), received)(list(words), standalone_mode=False)
    return received


def test_only_what_was_typed_is_passed_on():
    assert parse("a") == {"name": "a"}
    assert parse("a", "--mu", "0.5") == {"name": "a", "mu": 0.5}


def test_values_arrive_in_the_functions_types():
    words = "a -k 3 --no-filter --quick --distance Squared --ranking r.tsv --covariate x"
    assert parse(*words.split(), "--covariate", "y", "--param", "n=[1]", "--param", "s=a=b") == {
        **{"name": "a", "k": 3, "filter": False, "quick": True, "distance": "squared"},
        **{"ranking": Path("r.tsv"), "covariates": ("x", "y")},
        "parameters": {"n": [1], "s": "a=b"},
    }


@pytest.mark.parametrize("words", [["-k", "x"], ["--distance", "far"], ["--param", "n"]])
def test_a_value_of_another_type_is_refused(words):
    with pytest.raises(typer.BadParameter):
        parse("a", *words)


def test_help_is_the_first_sentence_and_pooled_options_name_their_owners():
    options = {o.name: o for o in command_of(Derived({"a": work, "b": other}), {}).params}
    expected = "The width of Wang et al. 2014, unless -k is given. For a (0.5), b (2)."
    assert options["mu"].help == expected and "table" not in options


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_has_help_and_a_flag_of_its_own(name):
    options = typer_command(COMMANDS[name].function).params
    flags = [flag for option in options for flag in option.opts]
    assert len(flags) == len(set(flags))
    bare = ("", "Repeatable.", "By default,  This turns that off.")
    assert not [o.name for o in options if (o.help or "").strip().split(" For ")[0] in bare]


def test_the_list_of_commands_needs_no_numpy():
    code = (
        "import sys, regfuse.cli.app as program\n"
        "program.app(['--help'], standalone_mode=False); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("words", [[], ["neo4j"], ["export"]])
def test_a_switch_shows_no_value(cli, words):
    shown = cli(*words, "--help").out
    assert "--help" in shown and "<bool>" not in shown


@pytest.mark.parametrize("name", ["load", "targets", "report"])
def test_the_help_shows_no_python_type(cli, name):
    assert not re.search(r"<(list|str|path)", cli(name, "--help").out)
