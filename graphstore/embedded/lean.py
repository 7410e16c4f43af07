"""The lean index of a large store, in which an edge's lists and score are text.

Most of the time that the engine takes to index millions of edges goes into those three
properties. A query reads the text in their place. One that cannot be put so gets the full index.
"""

import re

from .session import AS_TEXT, SEPARATOR
from .statements import code_of

_TYPES = ("REGULATES", "INTERACTS_WITH")
_FROM_TEXT = {
    "methods": f"string_split({{}}, '{SEPARATOR}')",
    "pmids": f"string_split({{}}, '{SEPARATOR}')",
    "score": "CAST({} AS DOUBLE)",
}
_NAME = rf"\b({'|'.join(_FROM_TEXT)})\b"
_USE = re.compile(rf"(\.\s*)?(\w*)\s*\.\s*{_NAME}", re.I)
_ADAPTED = re.compile(rf"\w+\((\w+)\.{AS_TEXT}(\w+)(?: AS DOUBLE|, ?(?:DOUBLE|'?{SEPARATOR}'?))\)")


def column_of(table: str, name: str) -> str:
    """What a property is called in a lean index, so that a query cannot take its text for it."""
    return AS_TEXT + name if table in _TYPES and name in _FROM_TEXT else name


def suffices_for(query: str) -> bool:
    """Whether a user's query, once `adapted`, gives the same rows on a lean index."""
    code = code_of(query)
    is_quoted = re.findall(_NAME, query, re.I) != re.findall(_NAME, code, re.I)
    if is_quoted or re.search(rf"\b(CALL|CAST|keys|properties)\b|\.\s*\*|{_NAME}\s*:", code, re.I):
        return False
    return all(not use[1] and _is_edge(use[2], code) is not None for use in _USE.finditer(code))


def adapted(query: str) -> str:
    """The query for a lean index."""
    code = code_of(query)
    for use in reversed([use for use in _USE.finditer(code) if _is_edge(use[2], code)]):
        name = use[3].lower()
        reading = _FROM_TEXT[name].format(f"{use[2]}.{AS_TEXT}{name}")
        query = query[: use.start()] + reading + query[use.end() :]
    return query


def as_asked(column: str) -> str:
    """The name that a column of an adapted query would have had."""
    return _ADAPTED.sub(r"\1.\2", column)


def _is_edge(variable: str, code: str) -> bool | None:
    """Whether a variable is always one edge of _TYPES, or never one; None if that is not plain."""
    others = rf"\bAS\s+{variable}\b|[(\[]\s*{variable}\s+IN\b|\b{variable}\s*(,\s*\w+\s*\)\s*)?->"
    patterns = re.findall(rf"-\s*\[\s*{variable}\b([^\]{{]*)", code, re.I)
    types = [re.fullmatch(r"\s*:\s*(\w+)\s*", pattern) for pattern in patterns]
    is_node = re.search(rf"(?<!\w)\(\s*{variable}\s*[:){{]", code, re.I)
    if not (variable and types and all(types)) or is_node or re.search(others, code, re.I):
        return None
    answers = {match[1].upper() in _TYPES for match in types if match}
    return answers.pop() if len(answers) == 1 else None
