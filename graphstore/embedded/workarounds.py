"""Queries put so that they avoid the faults of Ladybug 0.18.3, each of which gives wrong rows.

No release is free of such faults. This one's can be recognised in a query's text or plan, and
tests/cypher asks random questions to find others.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ..engine import Parameters
from ..errors import StoreError
from ..parameters import NOT_CODE
from .statements import code_of, has_literal, literal

# A parameter, and what stands before it if that ties it to a variable.
_PARAMETER = re.compile(
    r"(?P<tie>\bUNWIND\s+|:\s*|(?<![\w$.])\w+\.\w+\s*(?:IN|[<>=]+)\s*)?\$(?P<name>\w+)", re.I
)
_REFUSED = {
    r"\bWHERE\b((?!\b(RETURN|WITH|MATCH|SET|CREATE|MERGE)\b).)*\bRANDOM\s*\(": (
        "ignore a condition on random(). To draw a sample, end with ORDER BY random() LIMIT N."
    ),
    r"\blist_filter\s*\(\s*[^\s\[]": (
        "answer list_filter() wrongly. Use IN or any(), or UNWIND the list and filter its items."
    ),
}
_QUANTIFIER = re.compile(r"(?<![\w.])(any|all|none|single)\s*\(\s*\w+\s+IN\b", re.I)
_CLAUSE = re.compile(
    r"(?<![.:$\w])(?:(?:STARTS|ENDS)\s+WITH\b|AS\s+\w+|(OPTIONAL\s+MATCH|MATCH|WHERE|WITH|RETURN"
    r"|UNWIND|CREATE|MERGE|SET|DETACH|DELETE|UNION|CALL|LOAD|HINT|ORDER|SKIP|LIMIT)\b"
    r"(?!\s*(?:[,.]|AS\b)))",
    re.I,
)
_ITEM = re.compile(r"(?:\s*DISTINCT\b)?(?P<value>.*?)(?:\bAS\s+(?P<name>\S+))?\s*", re.I | re.S)
_CONSTANT = re.compile(r"""-?[\d.]+|'[^']*'|"[^"]*"|\$\w+|true|false|null""", re.I)
_AGGREGATE = re.compile(
    r"\b(count|collect|sum|avg|min|max|percentile\w+)\s*\((\s*DISTINCT\b)?", re.I
)
_WITHOUT_DISTINCT = {
    "count": "coalesce(size({items}), 0)",
    "collect": "{items}",
    "sum": "list_sum({items})",
    "avg": "(1.0 * list_sum({items}) / size({items}))",
    "min": "min({value})",
    "max": "max({value})",
}

Edit = tuple[int, int, str]


def safe_query(
    query: str, parameters: Parameters, plan_of: Callable[[str, dict[str, Any]], str]
) -> tuple[str, dict[str, Any]]:
    """A user's query in a form that the engine answers rightly, or a refusal."""
    _refuse_faults(code_of(query))
    _refuse_repeated_column(query)
    values = {name: _uniform(value, name) for name, value in parameters.items()}
    query, values = with_literals(query, values)
    for edits in (_quantifiers, _empty_collections, _distinct_aggregates):
        query = _edited(query, edits(query))
    # The engine's join for cycles miscounts parallel relationships, and can crash.
    if len(re.findall(r"\)\s*<?-", code_of(query))) > 1 and "INTERSECT" in plan_of(query, values):
        query = _edited(query, _closing_steps(query))
        if "INTERSECT" in plan_of(query, values):
            raise StoreError(
                "The embedded engine would answer wrongly, as this pattern closes a cycle. Match "
                "the step that closes it by itself, after a WITH."
            )
    return query, values


def settings_for(query: str) -> list[str]:
    """The statements to run first, which turn off two faulty shortcuts.

    Zone maps skip every whole number that is compared with a decimal, and a semi-mask applies a
    later pattern before a LIMIT.
    """
    is_cut_short = re.search(r"\b(LIMIT|SKIP)\b.*\)\s*<?-", code_of(query), re.I | re.S)
    return ["CALL enable_zone_map=false", f"CALL enable_semi_mask={not is_cut_short}"]


def with_literals(query: str, parameters: Parameters) -> tuple[str, dict[str, Any]]:
    """The query with its parameters written out, and the parameters that remain.

    The engine drops a condition that has parameters but no variable, such as `WHERE $all`.
    A parameter that is compared with a property, or unwound, stays: it may be a long list.
    """
    code, edits, remaining = code_of(query), [], {}
    has_condition = re.search(r"\bWHERE\b", code, re.I)
    for use in _PARAMETER.finditer(code):
        value = parameters.get(use["name"])
        if has_condition and not use["tie"] and has_literal(value):
            text = literal(value)
            edits.append((*use.span(), f"({text})" if text.startswith("-") else text))
        else:
            remaining[use["name"]] = value
    return _edited(query, iter(edits)), remaining


def _refuse_faults(code: str) -> None:
    for pattern, fault in _REFUSED.items():
        if re.search(pattern, code, re.I | re.S):
            raise StoreError(f"The embedded engine would {fault}")
    for count in re.finditer(r"\bCOUNT\s*\{", code, re.I):
        before = code[: count.start()]
        while (shorter := re.sub(r"\{[^{}]*\}", "", before)) != before:
            before = shorter  # an earlier subquery's variables are its own
        outer = set(re.findall(r"(?:[(\[]|\bAS\s)\s*([^\W\d]\w*)", before, re.I))
        inside = code[count.end() : _closing(code, count.end())]
        conditions = " ".join(re.findall(r"\{.*?\}|\bWHERE\b.*", inside, re.I | re.S))
        if shared := outer & set(re.findall(r"(?<![\w.$])\w+\b(?!\s*[:(])", conditions)):
            raise StoreError(
                f"The embedded engine would ignore a condition on {min(shared)} inside COUNT {{}}. "
                "Use OPTIONAL MATCH and count() instead."
            )


def _refuse_repeated_column(query: str) -> None:
    """Two columns with one value before a UNION would have one value after it too."""
    outline, meanings, values = _outline(code_of(query)), {}, []
    for keyword, start, end in _clauses(outline):
        if keyword in ("WITH", "RETURN"):
            values = []
            for first, last in _split(outline, start, end):
                item = _ITEM.fullmatch(query[first:last])
                text = re.sub(r"\s", "", item["value"]) if item else ""
                values.append(meanings.get(text, text))
                meanings[item and item["name"]] = values[-1]
        elif keyword == "UNION":
            for value in values:
                if values.count(value) > 1 and not _CONSTANT.fullmatch(value):
                    raise StoreError(
                        f"The embedded engine would answer wrongly, as two columns before UNION "
                        f"are both {value}. Write one of them as coalesce({value})."
                    )
            return


def _quantifiers(query: str) -> Iterator[Edit]:
    """Edits that keep null out of any(), all() and the like, which take it for another value."""
    code = code_of(query)
    for call in _QUANTIFIER.finditer(code):
        start, close = call.end(), _closing(code, call.end())
        if where := re.search(r"\bWHERE\b", _outline(code[start:close]), re.I):
            items = query[start : start + where.start()]
            yield call.start(), start, f"({query[call.start() : start]} coalesce("
            yield start + where.start(), start + where.end(), ", []) WHERE coalesce("
            # The comparison makes the whole null for a null list, as it is in Neo4j.
            yield close, close + 1, f", {call[1].lower() == 'none'})) = (size({items}) >= 0))"


def _empty_collections(query: str) -> Iterator[Edit]:
    """Edits that make a collection of nothing empty: null has no size, and fails NOT ... IN."""
    code = code_of(query)
    outline = _outline(code)
    for _, start, end in _clauses(outline):
        for call in _AGGREGATE.finditer(code, start, end):
            close = _closing(code, call.end()) + 1
            item = next(code[a:b] for a, b in _split(outline, start, end) if call.start() < b)
            names_column = item.strip(" \t\r\n;") == code[call.start() : close]
            # Unwound from anything but a bare collect(), a node could not be matched again.
            is_unwound = (
                _is_entity(query, call.end(), close - 1) and "UNWIND" in code[close:].upper()
            )
            if call[1].lower() == "collect" and not (names_column or is_unwound):
                yield call.start(), call.start(), "coalesce("
                yield close, close, ", [])"


def _is_entity(query: str, start: int, end: int) -> bool:
    """Whether the expression here is the variable of a node or a relationship, or its alias."""
    text = re.sub(NOT_CODE, lambda m: m[0].strip("`") if m[0][0] == "`" else " ", query, flags=re.S)
    name = re.sub(r"`|//.*|/\*.*?\*/", "", query[start:end]).strip()
    for source, alias in reversed(re.findall(r"(?<![\w.])(\w+)\s+AS\s+(\w+)", text, re.I)):
        name = source if alias == name else name
    name = re.escape(name)
    return bool(re.search(rf"(?<!\w)\(\s*{name}\s*[:){{]|-\s*\[\s*{name}\b", text))


def _uniform(value: Any, name: str) -> Any:
    """A parameter's value in which each list has items of one type."""
    if isinstance(value, dict):
        return {key: _uniform(item, name) for key, item in sorted(value.items())}
    if not isinstance(value, list):
        return value
    items = [item for item in value if item is not None]
    if len({float if type(item) is int else type(item) for item in items}) > 1:
        raise StoreError(f"The parameter ${name} mixes types in a list; write its items alike.")
    if items and isinstance(items[0], dict):
        # The engine goes by the place of a map's keys, and would swap their values.
        keys = dict.fromkeys(key for item in items for key in item)
        value = [item if item is None else keys | item for item in value]
    return [_uniform(item, name) for item in value]


def _distinct_aggregates(query: str) -> Iterator[Edit]:
    """Edits that take DISTINCT out of aggregates: in groups, it spoils the plain ones after it."""
    code = code_of(query)
    outline, is_spoilt = _outline(code), False
    for keyword, start, end in _clauses(outline):
        calls = list(_AGGREGATE.finditer(code, start, end))
        items = _split(outline, start, end)
        if keyword != "ORDER":  # which must repeat the aggregates as the clause before has them
            is_distinct = [bool(call[2]) for call in calls]
            has_key = not all(_AGGREGATE.search(code, *item) for item in items)
            is_spoilt = has_key and is_distinct != sorted(is_distinct)
        for call in (call for call in calls if is_spoilt and call[2]):
            function, close = call[1].lower(), _closing(code, call.end())
            value, original = query[call.end() : close], query[call.start() : close + 1]
            is_entity = _is_entity(query, call.end(), close)
            if function not in _WITHOUT_DISTINCT or (is_entity and function != "count"):
                raise StoreError(
                    f"The embedded engine would answer wrongly. Put {original} after the "
                    "aggregates without DISTINCT."
                )
            value = f"id({value})" if is_entity else value
            text = _WITHOUT_DISTINCT[function].format(
                value=value, items=f"list_distinct(collect({value}))"
            )
            item = next(query[first:last] for first, last in items if call.start() < last)
            if keyword == "RETURN" and item.strip(" \t\r\n;") == original and "`" not in original:
                text += f" AS `{original}`"
            yield call.start(), close + 1, text


def _closing_steps(query: str) -> Iterator[Edit]:
    """Edits that start a MATCH of its own at each step between two nodes that are both bound."""
    code = code_of(query)
    outline, previous = _outline(code), ""
    for keyword, start, end in _clauses(outline):
        for first, last in _split(outline, start, end) if keyword == "MATCH" else ():
            nodes = [(at, _name(query, at)) for at in range(first, last) if outline[at] == "("]
            for step in range(0 if "=" in outline[first:last] else len(nodes) - 1):
                (at, tail), (next_at, head) = nodes[step : step + 2]
                if not (
                    tail
                    and head
                    and re.search(rf"\b{re.escape(head.strip('`'))}\b", query[:next_at])
                ):
                    continue
                if step:
                    after = outline.index(")", at) + 1
                    yield after, after, f" WITH * MATCH ({tail})"
                elif first > start:
                    yield first - 1, first, " WITH * MATCH "
                elif previous == "MATCH":
                    yield start - len(keyword), start, "WITH * MATCH"
        previous = keyword


def _edited(query: str, edits: Iterator[Edit]) -> str:
    for start, end, text in sorted(edits, reverse=True):
        query = query[:start] + text + query[end:]
    return query


def _outline(code: str) -> str:
    """The code with all that stands inside brackets blanked."""
    depth, characters = 0, []
    for character in code:
        depth -= character in ")]}"
        characters.append(" " if depth else character)
        depth += character in "([{"
    return "".join(characters)


def _clauses(outline: str) -> Iterator[tuple[str, int, int]]:
    """Each clause's keyword, and where the rest of it starts and ends."""
    keywords = [match for match in _CLAUSE.finditer(outline) if match[1]]
    ends = [*(match.start() for match in keywords[1:]), len(outline)]
    for match, end in zip(keywords, ends, strict=False):
        yield match[1].upper(), match.end(), end


def _split(outline: str, start: int, end: int) -> list[tuple[int, int]]:
    """Where each of a clause's items starts and ends."""
    return [item.span() for item in re.compile("[^,]+").finditer(outline, start, end)]


def _closing(code: str, start: int) -> int:
    """The place of the bracket that closes the one open at `start`."""
    depth = 1
    for at in range(start, len(code)):
        depth += (code[at] in "({") - (code[at] in ")}")
        if not depth:
            return at
    return len(code)


def _name(query: str, at: int) -> str:
    """The variable of the node whose pattern starts here, if it has one."""
    match = re.compile(r"\(\s*(\w+|`[^`]*`)").match(query, at)
    return match[1] if match else ""
