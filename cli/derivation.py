"""Options from a function: type and default from its signature, help from its docstring."""

import inspect
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import typer

from .spelling import METAVARS, flag, for_shell, off_flag

Keywords = dict[str, Any]
Declarer = Callable[..., Any]

# Of the types in a union, the shell takes the first of these.
_SCALARS = {Path: "FILE", str: "TEXT", float: "NUMBER", int: "N", bool: ""}


class Derived:
    """The keyword-only parameters of a function or class as options, if a shell can spell them.

    The command receives those that the user gave, as keywords to pass on.

    Parameters
    ----------
    declarer
        The function or class; or several by name, such as the methods, whose options are pooled.
    arguments
        Parameters to take by position, not by flag.
    options
        Parameters that become options although they are not keyword-only.
    without
        Keyword-only parameters that the shell does not offer.
    panel, panels
        The heading in the help: of all these options, and of single ones.
    metavars
        What stands for a value in the help, where the usual word does not fit.
    """

    def __init__(
        self,
        declarer: Declarer | Mapping[str, Declarer],
        *,
        arguments: Collection[str] = (),
        options: Collection[str] = (),
        without: Collection[str] = (),
        panel: str | None = None,
        panels: Mapping[str, str] | None = None,
        metavars: Mapping[str, str] | None = None,
    ) -> None:
        self._declarers = declarer if isinstance(declarer, Mapping) else {"": declarer}
        self._arguments, self._options, self._without = arguments, options, without
        self._panel, self._panels = panel, panels or {}
        self._metavars = metavars or {}

    def parameters(self) -> Iterator[inspect.Parameter]:
        """The parameters as typer wants them."""
        for name, by_owner in self._declared.items():
            first = next(iter(by_owner.values()))
            form, default = first.form, first.default
            is_argument = name in self._arguments
            looks: dict[str, Any] = {
                "help": _help(by_owner, repeatable=form.many and not is_argument),
                "show_default": "" in by_owner and form.scalar is not bool and not form.many,
                "metavar": self._metavar(name, form),
            }
            if get_origin(form.scalar) is Literal:
                looks |= {"case_sensitive": False, "metavar": "|".join(get_args(form.scalar))}
            if is_argument:
                info = typer.Argument(**looks)
            else:
                spelt = off_flag(name) if default is True else flag(name)
                panel = self._panels.get(name, self._panel)
                info = typer.Option(spelt, rich_help_panel=panel, **looks)
            if default is not inspect.Parameter.empty:
                default = False if form.scalar is bool else None if form.many else default
            kind = list[str] if form.pairs else list[form.scalar] if form.many else form.scalar
            annotation = Annotated[kind | None, info]
            yield inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
            )

    def keywords(self, values: Mapping[str, Any], typed: Collection[str]) -> Keywords:
        """The values that the user gave, in the function's own types."""
        keywords = {}
        for name, by_owner in self._declared.items():
            first, value = next(iter(by_owner.values())), values[name]
            if name not in typed or value is None or value == []:
                continue
            if first.form.pairs:
                value = pairs(value, flag(name), self._metavar(name, first.form), first.form.scalar)
            elif first.form.many:
                value = tuple(value)
            keywords[name] = False if first.default is True else value
        return keywords

    @cached_property
    def _declared(self) -> dict[str, dict[str, "_Declaration"]]:
        """Each option's declaration by each of its owners."""
        declared: dict[str, dict[str, _Declaration]] = {}
        for owner, declarer in self._declarers.items():
            hints, sentences = _hints(declarer), _first_sentences(declarer)
            for name, parameter in inspect.signature(declarer).parameters.items():
                offered = parameter.kind is parameter.KEYWORD_ONLY and name not in self._without
                wanted = offered or name in self._arguments or name in self._options
                if wanted and (form := _form(hints.get(name, type(parameter.default)))):
                    declaration = _Declaration(form, parameter.default, sentences.get(name, ""))
                    declared.setdefault(name, {})[owner] = declaration
        return declared

    def _metavar(self, name: str, form: "_Form") -> str:
        if name in self._arguments:
            return self._metavars.get(name, name.upper())
        value = _SCALARS.get(form.scalar, "VALUE")
        usual = METAVARS.get(name, f"NAME={value}" if form.pairs else value)
        return self._metavars.get(name, usual)


@dataclass(frozen=True)
class _Form:
    """How a shell gives a value: once or `many` times, and perhaps as NAME=VALUE `pairs`."""

    scalar: Any
    many: bool = False
    pairs: bool = False


@dataclass(frozen=True)
class _Declaration:
    form: _Form
    default: Any
    sentence: str


def pairs(words: Iterable[str], option: str, metavar: str, kind: Any) -> dict[str, Any]:
    """NAME=VALUE words. Where the metavar brackets the name, a bare value has the name ""."""
    values = {}
    for word in words:
        name, equals, value = word.partition("=")
        if metavar.startswith("[") and (not equals or (kind is Path and Path(word).exists())):
            name, value = "", word
        elif not equals:
            raise typer.BadParameter(f"give {metavar}; got {word}", param_hint=option)
        if name in values:
            raise typer.BadParameter(f"give {metavar}, each name once", param_hint=option)
        values[name] = Path(value).expanduser() if kind is Path else value
        if kind is Any:
            values[name] = _json_or_text(value)
    return values


def _json_or_text(word: str) -> Any:
    try:
        return json.loads(word)
    except ValueError:
        return word


def _form(hint: Any) -> _Form | None:
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if Path in members:  # A file is the shell's form of whatever else Python may give.
        return _Form(Path)
    generics = [(get_origin(one), get_args(one)) for one in members if get_args(one)]
    for container in (Mapping, Iterable):
        for origin, inner in generics:
            if isinstance(origin, type) and issubclass(origin, container):
                item = inner[1] if container is Mapping else inner[0]
                if form := _Form(Any) if item is Any else _form(item):
                    return _Form(form.scalar, many=True, pairs=container is Mapping)
    choices = [one for one in members if get_origin(one) is Literal]
    scalars = choices + [scalar for scalar in _SCALARS if scalar in members]
    return _Form(scalars[0]) if scalars else None


class _Unimported(type):
    """Stands for a name that a module imports only for type checkers, and for its attributes."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, _: Any) -> Any:
        return cls


def _hints(declarer: Declarer) -> dict[str, Any]:
    annotated = declarer.__init__ if isinstance(declarer, type) else declarer
    unimported = {}
    while True:
        try:
            return get_type_hints(annotated, localns=unimported)
        except NameError as error:
            unimported[error.name] = _Unimported(str(error.name), (), {})


def _first_sentences(declarer: Declarer) -> dict[str, str]:
    from docstring_parser import numpydoc

    sentences = {}
    for entry in numpydoc.parse(inspect.getdoc(declarer) or "").params:
        text = " ".join((entry.description or "").split())
        sentence = re.split(r"(?<!\bal\.)(?<=\.) ", text)[0]
        sentences |= dict.fromkeys(entry.arg_name.replace(" ", "").split(","), sentence)
    return sentences


def _help(by_owner: Mapping[str, _Declaration], *, repeatable: bool) -> str:
    """The first owner's sentence. Pooled options also name their owners, with their defaults."""
    sentence = next((one.sentence for one in by_owner.values() if one.sentence), "")
    text = for_shell(sentence).replace("`", "") + (" Repeatable." if repeatable else "")
    if any(one.default is True for one in by_owner.values()):
        text = f"By default, {text[:1].lower()}{text[1:]} This turns that off."
    if "" not in by_owner:
        owners = [
            owner if one.default is None or one.form.scalar is bool else f"{owner} ({one.default})"
            for owner, one in by_owner.items()
        ]
        text += f" For {', '.join(owners)}."
    return text.replace("[", r"\[")
