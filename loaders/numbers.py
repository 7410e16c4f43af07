"""Cells of text as numbers, with a decimal point or comma and with or without grouped digits."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

from .errors import InputError

pc: Any = pyarrow.compute  # Its functions are made at import, out of a type checker's sight.

# How R, pandas, Excel, SAS, the GDC and TCGA's own tables write that a value is missing.
MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "#n/a", "-", "--", "'--", ".", "?"),
    *("unknown", "not reported", "not available", "missing", "[unknown]", "[not available]"),
    *("[not applicable]", "[not evaluated]", "[discrepancy]", "[completed]"),
)
_SPACES = "[ '\u2019\u00a0\u202f]"


def is_missing(cells: Any) -> NDArray[np.bool_]:
    """Whether each cell of text is one of the spellings of a missing value."""
    return np.asarray(pc.is_in(pc.utf8_lower(_as_arrow(cells)), pa.array(MISSING)))


def to_numbers(cells: Any, place: Callable[[int], str]) -> NDArray[np.float64]:
    """Cells of text as numbers, NaN where one is missing.

    The cells share one decimal mark, which is told from those that can be read in only one way.
    `place` words the position of a cell for the error, such as "a.tsv, line 3, column time".
    """
    text = pc.replace_substring(_as_arrow(cells), "\u2212", "-")
    text = pc.if_else(is_missing(text), None, text)
    with_point, with_comma = (_matches(text, _number(*marks)) for marks in (".,", ",."))
    only_point, only_comma = with_point & ~with_comma, with_comma & ~with_point
    if only_point.any() or only_comma.any():
        comma = only_comma.sum() > only_point.sum()
    else:
        comma = _comma_is_decimal(text, place)
    wrong = ~(with_comma if comma else with_point) & np.asarray(text.is_valid())
    if wrong.any():
        first = int(wrong.argmax())
        like = " written like the others" if with_point[first] or with_comma[first] else ""
        raise InputError(
            f"{place(first)}: {text[first].as_py()!r} is not a number{like}. "
            "Correct it, or leave the cell empty."
        )
    text = pc.replace_substring_regex(text, f"{_SPACES}|[{'.' if comma else ','}]", "")
    return np.array(pc.replace_substring(text, ",", ".").cast(pa.float64()))


def _comma_is_decimal(text: Any, place: Callable[[int], str]) -> bool:
    """Settle cells such as 1,234 and 1.234 where no other cell shows the decimal mark.

    If every number has the mark, they are decimals of a fixed length. Beside whole numbers
    under 1,000 they may as well be thousands.
    """
    marked = _matches(text, r"^[+-]?\d{1,3}[.,]\d{3}$")
    if marked.any() and _matches(text, r"^[+-]?[1-9]\d{0,2}$").any():
        first = int(marked.argmax())
        raise InputError(
            f"{place(first)}: {text[first].as_py()!r} may be a decimal or have a thousands "
            "separator. Save the numbers without thousands separators."
        )
    return bool(_matches(text, r"\d,\d").any())


def _number(decimal: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(([{group}]|{_SPACES})\d{{3}})+"
    return rf"(?i)^[+-]?((({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)$"


def _matches(text: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False))


def _as_arrow(cells: Any) -> Any:
    return cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, pa.string())
