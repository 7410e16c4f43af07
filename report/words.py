"""How the report words numbers and lists."""

import re
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def number(value: float) -> str:
    """Three significant digits, or a whole number with its thousands marked."""
    if value == 0 or abs(value) >= 100:
        return f"{value:,.0f}"
    return (
        f"{value:#.3g}".rstrip(".") if abs(value) >= 1e-3 else f"{value:.1e}".replace("e-0", "e-")
    )


def ratio(value: float) -> str:
    """Two decimals, as hazard ratios are printed, unless that would hide or overstate it."""
    return f"{value:.2f}" if 0.05 <= value < 10 else number(value)


def counted(count: int, noun: str) -> str:
    """Such as "1 event" or "1,200 events"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def p_value(p: float) -> str:
    """Two significant digits."""
    return f"{p:#.2g}" if p >= 1e-3 else number(p) if p > 0 else "< 1e-300"


def listing(items: Iterable[object]) -> str:
    """The items as "a, b and c"."""
    *first, last = [str(item) for item in items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def some(names: Sequence[str], most: int) -> str:
    """A listing that ends in "and 7 more" after `most` names, if two or more are left."""
    rest = len(names) - most
    return listing([*names[:most], f"{rest:,} more"] if rest > 1 else names)


def shortened(text: object, length: int = 28) -> str:
    """Text on one line, cut to fit a figure."""
    line = " ".join(_CONTROLS.sub(" ", str(text)).split())
    return line if len(line) <= length else line[: length - 1] + "…"
