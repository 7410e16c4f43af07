"""The one vocabulary of numbers and missing values, and cells of text as numbers.

A number has a decimal point or comma, and may have grouped digits.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

from ..errors import InputError

pc: Any = pyarrow.compute  # Its functions are made at import, out of a type checker's sight.

# How R, pandas, Excel, SAS, SPSS, qPCR machines, the GDC and TCGA write that a value is missing.
MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "#n/a", "-", "--", "'--", ".", "?"),
    *("unknown", "not reported", "not available", "missing", "[unknown]", "[not available]"),
    *("[not applicable]", "[not evaluated]", "[discrepancy]", "[completed]"),
    *("---", "#null!", "not applicable", "not evaluated", "undetermined"),
    *("n.d.", "undet", "undet.", "no cq", "no ct", "#div/0!", "#value!", "#num!", "#nv"),
}
_MISSING_CELLS = pa.array(sorted(MISSING))
_SPACES = "[ '\u2019\u00a0\u202f]"


def _number(decimal: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(([{group}]|{_SPACES})\d{{3}})+"
    return rf"^[+-]?((({whole})([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)$"


_WITH_POINT, _WITH_COMMA = _number(".", ","), _number(",", ".")
_NUMBER = re.compile(f"{_WITH_POINT}|{_WITH_COMMA}", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return _NUMBER.match(cell.replace("\u2212", "-")) is not None


def is_blank(cell: str) -> bool:
    """Whether a cell is one of the spellings of a missing value."""
    return cell.lower() in MISSING


def is_missing(cells: Any) -> NDArray[np.bool_]:
    """`is_blank` for each of many cells."""
    return np.asarray(pc.is_in(pc.utf8_lower(_as_arrow(cells)), _MISSING_CELLS))


def to_numbers(cells: Any, place: Callable[[int], str]) -> NDArray[np.float64]:
    """Cells of text as numbers, NaN where one is missing.

    The cells share one decimal mark, which is told from those that can be read in only one way.
    `place` words the position of a cell for the error, such as "a.tsv, line 3, column time".
    """
    if (plain := _plain_numbers(_as_arrow(cells))) is not None:
        return plain
    text = _without_missing(cells)
    with_point, with_comma = _readings(text)
    comma = _comma_is_decimal(text, with_point, with_comma, place)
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


def has_decimal_point(cells: Any, place: Callable[[int], str]) -> bool:
    """Whether a point in these cells is the decimal mark, and not a thousands separator."""
    text = _without_missing(cells)
    return not _comma_is_decimal(text, *_readings(text), place)


def _plain_numbers(cells: Any) -> NDArray[np.float64] | None:
    """The quick way, for cells without a mark, or with a point that 0.5 shows to be decimal."""
    try:
        values = np.array(pc.if_else(is_missing(cells), None, cells).cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    has_fraction = ((values != 0) & (np.abs(values) < 1)).any()
    return values if has_fraction or not pc.any(pc.match_substring(cells, ".")).as_py() else None


def _without_missing(cells: Any) -> Any:
    text = pc.replace_substring(pc.utf8_normalize(_as_arrow(cells), "NFKC"), "\u2212", "-")
    return pc.if_else(is_missing(text), None, text)


def _readings(text: Any) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which cells are numbers if the decimal mark is a point, and which if it is a comma."""
    return _matches(text, _WITH_POINT), _matches(text, _WITH_COMMA)


def _comma_is_decimal(
    text: Any, with_point: NDArray, with_comma: NDArray, place: Callable[[int], str]
) -> bool:
    only_point, only_comma = np.sum(with_point & ~with_comma), np.sum(with_comma & ~with_point)
    if only_point or only_comma:
        return bool(only_comma > only_point)
    # Only cells such as 1,234 and 1.234 have a mark. If all do, it is that of fixed decimals.
    marked, comma = _matches(text, r"\d[.,]\d"), bool(_matches(text, r"\d,\d").any())
    if not (marked.any() and _matches(text, r"^[+-]?[1-9]\d{0,2}$").any()):
        return comma
    # Whoever writes 7 for 7.000 also writes 1.23 for 1.230, so a last zero shows thousands.
    if _matches(text, r"[.,]\d\d0$").any():
        return not comma
    first = int(marked.argmax())
    raise InputError(
        f"{place(first)}: {text[first].as_py()!r} may be a decimal or have a thousands "
        "separator. Save the numbers without thousands separators."
    )


def _matches(text: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(text, pattern, ignore_case=True).fill_null(False))


def _as_arrow(cells: Any) -> Any:
    return cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, pa.string())
