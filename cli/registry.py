"""The commands by name. Typer learns a command's options only when it is the one to run."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperCommand, TyperGroup

from .derivation import Derived

# The headings under which `regfuse --help` lists the commands.
ANALYSE, BUILD, ASK, SHARE = "Find subtypes", "Build the graph", "Ask the graph", "Share the graph"
_PANELS = [ANALYSE, BUILD, ASK, SHARE, None]

Function = Callable[..., None]


@dataclass(frozen=True)
class Command:
    function: Function
    panel: str | None


COMMANDS: dict[str, Command] = {}


def command(panel: str | None = None, *, under: str = "") -> Callable[[Function], Function]:
    """Make a function the command of its name, with its docstring as the help.

    A parameter is an ordinary one of typer, or `Annotated[Keywords, Derived(function)]`, or a
    dataclass whose fields are such parameters.
    """

    def register(function: Function) -> Function:
        COMMANDS[f"{under} {function.__name__}".strip()] = Command(function, panel)
        return function

    return register


class _WithoutTypes:
    """Typer's help would show <bool> beside a switch, and <list[Path]> beside an argument."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters = super().get_params(ctx)  # pyright: ignore[reportAttributeAccessIssue]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
            elif parameter.param_type_name == "argument":
                parameter.display_type_rich = lambda ctx: None
        return parameters


class _Command(_WithoutTypes, TyperCommand):
    pass


def listing(help: str, *, under: str = "") -> typer.Typer:
    """A program that lists these commands, and derives the options of the one that is named."""

    class Group(_WithoutTypes, TyperGroup):
        def resolve_command(self, ctx: Any, args: list[str]) -> Any:
            if (name := f"{under} {args[0]}".strip()) in COMMANDS:
                self.commands[args[0]] = typer_command(COMMANDS[name].function)
            return super().resolve_command(ctx, args)

    app = typer.Typer(cls=Group, help=help, no_args_is_help=True, pretty_exceptions_enable=False)
    for name, entry in sorted(COMMANDS.items(), key=lambda item: _PANELS.index(item[1].panel)):
        parent, _, word = name.rpartition(" ")
        if parent == under:
            summary = inspect.getdoc(entry.function)
            app.command(word, help=summary, rich_help_panel=entry.panel)(lambda: None)
    return app


def typer_command(function: Function) -> Any:
    """Typer's command for a function, with all its options."""
    parameters: dict[str, inspect.Parameter] = {}
    call = _flatten(function, parameters)

    def run(context: typer.Context, **values: Any) -> None:
        origins = {name: context.get_parameter_source(name) for name in values}
        typed = {name for name, origin in origins.items() if origin and origin.name != "DEFAULT"}
        call(values, typed)

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    signature = inspect.Signature([context, *parameters.values()])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {name: one.annotation for name, one in signature.parameters.items()}
    app = typer.Typer(add_completion=False)
    app.command(function.__name__, cls=_Command, help=inspect.getdoc(function))(run)
    return typer.main.get_command(app)


def _flatten(
    target: Callable[..., Any], flat: dict[str, inspect.Parameter]
) -> Callable[[dict[str, Any], set[str]], Any]:
    """Add the options of a command or dataclass to `flat`, where equal names are one option.

    Returns the way back: it calls the target, given all the values and the names that were typed.
    """
    hints = get_type_hints(target, include_extras=True)
    builders = {}
    for name, parameter in inspect.signature(target).parameters.items():
        hint = hints[name]
        mark = get_args(hint)[1] if get_origin(hint) is Annotated else None
        if isinstance(mark, Derived):
            for derived in mark.parameters():
                flat.setdefault(derived.name, derived)
            builders[name] = mark.keywords
        elif isinstance(hint, type) and is_dataclass(hint):
            builders[name] = _flatten(hint, flat)
        else:
            flat[name] = parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=hint)
            builders[name] = lambda values, _, name=name: values[name]
    return lambda values, typed: target(
        **{name: build(values, typed) for name, build in builders.items()}
    )
