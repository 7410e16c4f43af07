"""Which columns of a matrix name its rows, which hold values, and which are neither."""

import logging
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...errors import InputError
from ...text.headers import column_key
from ...text.numbers import is_blank, is_number
from ..audit import Audit, some
from ..matrix import is_measured

log = logging.getLogger(__name__)

_SYMBOL = re.compile(r"(hugo|hgnc|gene)?symbols?|(external)?genename")
_ENTREZ = re.compile(r"entrez(gene)?(id)?")
_ID = re.compile(
    r"(ensembl)?(gene|mirna|probe|probeset|feature|sample|patient|case)?(id)?|name|idref|barcode"
)
# Of the several columns that a pipeline has for a sample, the one to read, and its scale.
QUANTITIES: dict[str, str | None] = {
    **dict.fromkeys(("unstranded", "readcount", "rawcount", "rawcounts"), "counts"),
    **dict.fromkeys(("expectedcount", "numreads"), "counts"),
    **dict.fromkeys(("normalizedcount", "readspermillionmirnamapped", "rpkm"), "linear"),
}
# In a longer name, further words tell a quantity too, though not its scale.
_QUANTITY_WORDS = (
    *("readcounts", "counts", "count", "reads", "raw"),
    *("tpm", "cpm", "rpm", "fpkm", "normalized", "normalised", "log2", "crossmapped"),
    *("abundance", "length"),
)
_ANY_QUANTITY = "|".join(
    r"[\W_]?".join(key) for key in sorted([*QUANTITIES, *_QUANTITY_WORDS], key=len, reverse=True)
)
_AFFIX = re.compile(rf"(?i)^({_ANY_QUANTITY})[\W_]+|[\W_]+({_ANY_QUANTITY})\)?$")


class Roles(NamedTuple):
    """Positions of columns. A row's name comes from `names`: one column, or a symbol and an id.

    `symbol` is the column of symbols that stands beside Ensembl ids.
    """

    names: list[int]
    values: list[int]
    ignored: list[int]
    symbol: int | None = None


def assign_roles(source: object, header: list[str], top: Sequence[Sequence[str]]) -> Roles:
    """Tell the roles from the header and the first rows."""
    keys = [column_key(name) for name in header]
    cells = list(zip(*top, strict=True))
    text = [position for position, column in enumerate(cells) if is_text(column)]
    symbol, entrez = (
        next((position for position, key in enumerate(keys) if pattern.fullmatch(key)), None)
        for pattern in (_SYMBOL, _ENTREZ)
    )
    named = [p for p in text if is_id(keys[p])]
    # A first column of numbers is a row counter if names follow it, and otherwise holds ids.
    distinct = [p for p in text if 2 * len({c for c in cells[p] if " " not in c}) > len(top)]
    first = next(iter(named + distinct), 0 if entrez is None else entrez)
    if 0 not in text and keys[0] and is_id(keys[0]) and not named:
        first = 0
    fractions = first not in text and any(re.search(r"[.,]\d*[1-9]", c) for c in cells[first])
    if fractions or not any(cells[first]):
        raise InputError(f"{source} has no column that names its rows. Add one.")

    if symbol is not None and entrez is not None:
        names = [symbol, entrez]
    elif symbol in (None, first) or any(cell.startswith("ENS") for cell in cells[first]):
        names = [first]
    else:
        names = [symbol, first]
    others = {*names, *text, first, entrez, symbol}
    others |= {p for p, name in enumerate(header) if not is_measured(name)}
    # Further ids, and the row numbers of pandas and readr.
    others |= {p for p, name in enumerate(header) if keys[p] and is_id(name)}
    others |= {p for p, name in enumerate(header) if re.fullmatch(r"Unnamed: 0.*|\.{3}1|%CV", name)}
    if keys[0] in ("", "x", "index", "no"):
        others.add(0)
    values = [p for p in range(len(header)) if p not in others and (header[p] or any(cells[p]))]
    if not values:
        raise InputError(
            f"{source} has no column of numbers. A matrix has a row for each feature and a "
            "column for each sample, or the reverse."
        )
    for position in values:
        if not header[position]:
            raise InputError(f"{source}: column {position + 1} has values but no name. Name it.")
    ignored = [p for p in sorted(others - {None, symbol, *names}) if p is not None and header[p]]
    return Roles(names, values, ignored, None if symbol in names else symbol)


def split_quantity(name: str) -> tuple[str, str]:
    """A column such as S1_TPM or read_count_S1 as its sample and its quantity, if it has one."""
    affix = _AFFIX.search(name)
    return (name.replace(affix[0], "", 1), column_key(affix[0])) if affix else (name, "")


def best_quantity(keys: Collection[str]) -> str | None:
    """The quantity to read: counts, else a sample's plain column, else normalised values."""
    counts = [key for key, scale in QUANTITIES.items() if scale == "counts"]
    order = (*counts, *_QUANTITY_WORDS[:5], "", *QUANTITIES, *_QUANTITY_WORDS[5:])
    return next((key for key in order if key in keys), None)


def note_ignored(source: object, columns: list[str], audit: Audit) -> None:
    """Record the columns of a matrix that are not read."""
    audit.note("column", columns, "ignored", "not expression values")
    if columns:
        log.info("%s: ignoring %s, which hold no expression values.", source, some(columns, 6))


def row_names(columns: Sequence[Sequence[str]]) -> list[str]:
    """Each row's name from the cells of `Roles.names`; "" for a row without one."""
    if len(columns) == 1:
        return ["" if is_blank(name) else name for name in columns[0]]
    return [_joined(symbol, other) for symbol, other in zip(*columns, strict=True)]


def is_id(column: str) -> bool:
    """Whether a column's name is one of those that ids have, or is empty."""
    return _ID.fullmatch(column_key(column)) is not None


def is_text(cells: Sequence[str], *, share: float = 0.6) -> bool:
    """Whether this share of the first cells that hold anything are words and not numbers."""
    if len(cells) >= 30 and all(map(is_number, cells[:30:5])):  # Spares most columns the rest.
        return False
    filled = [cell for cell in cells[:30] if not is_blank(cell)]
    return bool(filled) and sum(not is_number(c) for c in filled) >= share * len(filled)


def _joined(symbol: str, other: str) -> str:
    """SYMBOL|entrez, as TCGA writes it, or whichever of the two says more."""
    symbol = "" if is_blank(symbol) else symbol
    other = "" if is_blank(other) or other == "0" else other.removesuffix(".0")
    return f"{symbol or '?'}|{other}" if other.isdigit() else symbol or other
