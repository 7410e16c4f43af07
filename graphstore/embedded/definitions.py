"""The tables of the engine's file: regfuse's own, and what users have added."""

import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .. import schema
from ..schema import ELEMENTS
from . import lean
from .snapshot import Manifest
from .statements import literal

MARKER = "RegfuseStore"
_TYPES = {
    schema.TEXT: "STRING",
    schema.TEXTS: "STRING[]",
    schema.WHOLE: "INT64",
    schema.REAL: "DOUBLE",
    schema.FLAG: "BOOL",
}
# The engine does not carry values of these types through Parquet unchanged, but their text it does.
_KEPT_AS_TEXT = re.compile(r"\b(INTERVAL|U?INT128|DECIMAL|UUID|UNION|BLOB|JSON|TIMESTAMP_\w+)\b")


@dataclass(frozen=True)
class Definition:
    """A table of nodes, which has a `key`, or of relationships between the labels in `ends`."""

    name: str
    columns: dict[str, str]
    key: str = ""
    ends: list[list[str]] = field(default_factory=list)
    defaults: dict[str, str] = field(default_factory=dict)
    multiplicity: str = "MANY_MANY"
    comment: str = ""

    def creation(self) -> list[str]:
        """The statements that create the table."""
        columns = [
            f"{quoted(name)} {kind}"
            + (f" DEFAULT {self.defaults[name]}" if name in self.defaults else "")
            for name, kind in self.columns.items()
        ]
        if self.ends:
            pairs = [f"FROM {quoted(tail)} TO {quoted(head)}" for tail, head in self.ends]
            kind, items = "REL", [*pairs, *columns, self.multiplicity]
        else:
            kind, items = "NODE", [*columns, f"PRIMARY KEY({quoted(self.key)})"]
        statements = [f"CREATE {kind} TABLE {quoted(self.name)}({', '.join(items)})"]
        if self.comment:
            statements.append(f"COMMENT ON TABLE {quoted(self.name)} IS {literal(self.comment)}")
        return statements

    def made_lean(self) -> "Definition":
        """The table as a lean index has it."""
        columns = {}
        for name, kind in self.columns.items():
            column = lean.column_of(self.name, name)
            columns[column] = kind if column == name else "STRING"
        return replace(self, columns=columns)

    @property
    def end_columns(self) -> list[str]:
        """The Parquet columns that hold the keys of a relationship's two nodes."""
        if not self.ends:
            return []
        return ["tail", "head"] if self.name in ELEMENTS else ["__tail", "__head"]

    def ends_of(self, part: str) -> list[str]:
        """The labels that a part's relationships join. A user's table has a part for each pair."""
        return self.ends[0 if self.name in ELEMENTS else int(part)]

    def selection(self, tables: dict[str, "Definition"], ends: list[str]) -> str:
        """The query for its rows, in the columns of its Parquet files."""
        cells = {name: _stored("x", name, kind) for name, kind in self.columns.items()}
        pattern = f"(x:{quoted(self.name)})"
        if ends:
            tail, head = (tables[label] for label in ends)
            keys = (
                _stored("a", tail.key, tail.columns[tail.key]),
                _stored("b", head.key, head.columns[head.key]),
            )
            cells = dict(zip(self.end_columns, keys, strict=True)) | cells
            pattern = f"(a:{quoted(tail.name)})-[x:{quoted(self.name)}]->(b:{quoted(head.name)})"
        columns = ", ".join(f"{cell} AS {quoted(name)}" for name, cell in cells.items())
        return f"MATCH {pattern} RETURN {columns}"


def tables_of(manifest: Manifest) -> dict[str, Definition]:
    """Every table of a state, nodes before relationships."""
    tables = {name: Definition(**stored) for name, stored in manifest.definitions.items()}
    for name, element in ELEMENTS.items():
        ours = _own(element)
        if added := tables.get(name):
            ours = replace(added, columns=ours.columns | _without(added.columns, ours.columns))
        tables[name] = ours
    return dict(sorted(tables.items(), key=lambda item: bool(item[1].ends)))


def additions(tables: dict[str, Definition]) -> dict[str, dict[str, Any]]:
    """What a manifest records of these tables: all that schema.py does not say."""
    recorded = {}
    for name, table in tables.items():
        if name in ELEMENTS:
            table = replace(table, columns=_without(table.columns, _own(ELEMENTS[name]).columns))
        if name not in ELEMENTS or table.columns or table.comment:
            recorded[name] = asdict(table)
    return recorded


def quoted(name: str) -> str:
    """A name as Cypher takes it, whatever its characters."""
    return f"`{name}`"


def _own(element: schema.Element) -> Definition:
    columns = {name: _TYPES[kind] for name, kind in element.properties.items()}
    if element.ends:
        return Definition(element.name, columns, ends=[list(element.ends)])
    return Definition(element.name, {"id": "STRING"} | columns, key="id")


def _without(columns: dict[str, str], others: dict[str, str]) -> dict[str, str]:
    return {name: kind for name, kind in columns.items() if name not in others}


def _stored(variable: str, name: str, kind: str) -> str:
    value = f"{variable}.{quoted(name)}"
    if _KEPT_AS_TEXT.search(kind):
        return f"CAST({value} AS STRING)"
    as_list = re.sub(r"\[\d+\]", "[]", kind)
    return value if as_list == kind else f"CAST({value} AS {as_list})"
