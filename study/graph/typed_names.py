"""The molecules that typed names stand for, mostly without the resolver, which is slow to load."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...graphstore.store import Store
from ...loaders.errors import InputError
from ...loaders.names import rules

log = logging.getLogger(__name__)

_MIRNA_GENE = r"MIR(LET)?\d"
# Not a list, such as TP53|7157 or miR-21-5p/3p, nor one with dots, by which R joins a list.
_ONE_WORD = r"(?!.*___)[-\w:*@]+(\.\d*)?"

Row = dict[str, Any]


def find_molecules(store: Store, *typed: object) -> dict[str, str]:
    """The current names, by id, of the molecules that typed names stand for.

    A precursor such as mir-21 stands for each of its mature forms. Among several names, one that
    is unknown or ambiguous is left out with a warning.
    """
    names = list(map(str, typed))
    known = _current(store, names)
    known |= _unmistakable(store, [name for name in names if name not in known])
    molecules, errors = {}, []
    for name in names:
        try:
            molecules |= known.get(name) or _resolved(store, name)
        except InputError as error:
            errors.append(error)
    if not molecules:
        raise errors[0] if errors else InputError("Name at least one molecule.")
    for error in errors:
        log.warning("%s It is left out.", error)
    return molecules


def one_or_several(names: object) -> list[object]:
    """A list of the names, where one name or Entrez id may be given alone."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _current(store: Store, names: list[str]) -> dict[str, dict[str, str]]:
    """The molecule of each exact name or id, unless it is a gene that means its miRNAs."""
    owners = defaultdict(dict)
    for molecule in store.records("named", names=names):
        for key in (molecule["id"], molecule["name"]):
            owners[key][molecule["id"]] = molecule["name"]
    return {n: owners[n] for n in names if len(owners[n]) == 1 and not re.match(_MIRNA_GENE, n)}


def _unmistakable(store: Store, names: list[str]) -> dict[str, dict[str, str]]:
    """What the resolver would give for each name that is one word with one best owner."""
    spellings = {
        name: [word, *rules.respellings(word, rules.in_text)]
        for name, word in zip(names, map(rules.as_typed, names), strict=True)
        if re.fullmatch(_ONE_WORD, word, re.ASCII)
    }
    words = sorted({word.upper() for words in spellings.values() for word in words})
    keys = defaultdict(list)
    for key in store.records("also_named", words=words) if words else ():
        if key["word"].isascii():
            keys[key["word"].upper()].append(key)
    molecules = {}
    for name, words in spellings.items():
        number = next((n for n, word in enumerate(words) if keys[word.upper()]), 0)
        best = _best(words[number], keys[words[number].upper()])
        if len({key["id"] for key in best}) == 1 and (
            number < len(words) - 1 or best[0]["role"] == rules.NAME
        ):
            molecules[name] = _meant(store, words[0], words[number], best[0])
    return molecules


def _best(word: str, keys: list[Row]) -> list[Row]:
    ranks = [
        rules.rank(
            key["role"],
            other_case=key["word"] != word,
            is_mirna=key["kind"] in ("miRNA", "precursor"),
            misfit=key["kind"] == "precursor" and "miR" in word,
        )
        for key in keys
    ]
    return [key for key, rank in zip(keys, ranks, strict=True) if rank == min(ranks)]


def _meant(store: Store, typed: str, word: str, owner: Row) -> dict[str, str]:
    """The owner, or the miRNAs that it makes; none where the resolver has to decide."""
    is_precursor = owner["kind"] == "precursor"
    is_gene = re.match(_MIRNA_GENE, owner["name"] or "") and not typed.upper().startswith("HGNC:")
    if not (is_precursor or is_gene):
        return {owner["id"]: owner["name"]}
    rows = store.kept.value("matures", lambda: store.records("matures"))
    if is_precursor:
        rows = [row for row in rows if row["precursor_id"] == owner["id"]]
    else:
        symbols = (rules.gene_symbols(row["precursor"], rules.in_text).upper() for row in rows)
        rows = [row for row, symbol in zip(rows, symbols, strict=True) if symbol == owner["name"]]
    is_one_arm = is_precursor and "miR" in word
    if len({row["precursor_id"] for row in rows}) > 1 or (is_one_arm and len(rows) > 1):
        return {}
    return {row["id"]: row["name"] for row in rows}


def _resolved(store: Store, name: str) -> dict[str, str]:
    from .loading import resolver

    return dict(resolver(store).lookup(name)[["id", "name"]].to_numpy())
