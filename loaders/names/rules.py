"""How a name may be spelt, and which of its owners wins.

The rules take one name or a column of them, so that a typed name needs no heavy library. Their
`replace(names, pattern, replacement)` is that of Arrow for a column.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
Replace = Callable[[T, str, str], T]

# What a key is to its owner. Where several owners have the key, the lowest number wins.
NAME, ACCESSION, PREVIOUS, ALIAS = range(4)

_DECORATIONS = (
    r"(?i)^(?:(?:uniprot(?:kb)?|ensembl|entrez ?gene(?:/locuslink)?):)?(?:"
    r".*(MI(?:MAT)?\d{7}).*"  # miRBase's accession, with whatever a pipeline wrote around it
    r"|(ENS[A-Z]+\d+|[NX][MR]_\d+)(?:\.\d+(?:_PAR_Y)?)?"  # a version
    r"|([A-Z]\d[A-Z\d]{3}\d(?:[A-Z\d]{4})?)(?:-\d+)?"  # a UniProt isoform
    r"|(?:X\.*)?(\d+)(?:\.0+)?"  # an Entrez id as R or a spreadsheet writes it
    r"|(?:.+[_ (])?(ENSG\d+)(?:[._ )].*)?|.+ \((\d+)\)"  # an id beside a symbol
    r"|(.+?)(?:_st|-mRNA| \(\+.*\))"  # Affymetrix's miRNA probes, and NanoString's
    r"|(hsa-.+)-\d{6,7}"  # a TaqMan assay
    r")$"
)


def in_text(name: str, pattern: str, replacement: str) -> str:
    """The `replace` for one name."""
    return re.sub(pattern, replacement, name)


def as_typed(name: str) -> str:
    """miR21 is a hurried miR-21. MIR21 is the gene, which stands for all that it makes."""
    return re.sub(r"^(mi[rR]|let) ?(?=\d)", r"\1-", name.strip())


def respellings(names: T, replace: Replace[T]) -> list[T]:
    """Other ways to write names that are not known as they stand, the safest first.

    The last turns E2F-1 into E2F1, which is safe only if that is an approved symbol.
    """
    names = replace(names, r"^(\d{1,3})[, ](\d{3})(?:[, ](\d{3}))?$", r"\1\2\3")  # Entrez's 7,157
    bare = replace(names, _DECORATIONS, r"\1\2\3\4\5\6\7\8")
    # R writes a dot for every dash and star, and appends .1 to a repeated name.
    dashed = replace(replace(bare, r"(\.|-star)$", "*"), "[._‐‑–]", "-")  # noqa: RUF001
    prefixed = replace(dashed, r"(?i)^\[?(?:has-|hsa-)?(mir|let)-?(\d[^\]]*)\]?$", r"hsa-\1-\2")
    stem = replace(replace(bare, r"^([A-Z].*)\.\d*$", r"\1"), r"\.", "-")
    joined = bare
    for old, new in (("-", ""), ("\u03b1", "A"), ("\u03b2", "B"), ("\u03b3", "G")):
        joined = replace(joined, old, new)
    return [bare, dashed, prefixed, stem, joined]


def rank(role: Any, *, other_case: Any, is_mirna: Any, misfit: Any) -> Any:
    """The lowest wins. A `misfit` is a precursor that has a name written as a mature form's."""
    return 2 * role + other_case * (1 + 7 * is_mirna) + 16 * misfit


def gene_symbols(precursors: T, replace: Replace[T]) -> T:
    """HGNC's symbols but for letter case: MIR29b1 for hsa-mir-29b-1, MIR9-1, MIRLET7b."""
    stems = replace(replace(precursors, "^hsa-mir-", "MIR"), "^hsa-let-", "MIRLET")
    return replace(stems, "([a-z])-", r"\1")
