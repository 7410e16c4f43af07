"""From the names that files and people use to HGNC genes and miRBase's mature miRNAs."""

import difflib
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..text.numbers import pc
from . import rules
from .mirnas import merged_members
from .rules import ACCESSION, ALIAS, NAME, PREVIOUS

UNKNOWN = "unknown name"
AMBIGUOUS = "ambiguous name"
DATE = "symbol turned into a date"
OTHER_SPECIES = "other species"

_SEPARATORS = r"\||___|///"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# 2-Sep, Sep-02, 2006-09-02, 9/2/06, and the numbers by which Excel counts the days of 2000-2031.
_DATE = (
    rf"\d\d?[-. /]+{_MONTH}([-. /]+\d+)?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d([ T].*)?"
    r"|\d\d?[./]\d\d?[./]\d{2,4}|(3[7-9]|4[0-7])\d{3}"
)
_FOREIGN = r"(?!hsa|has)[a-z][a-z\d]{2,4}[-._](mir|let)[-._\d].*|ENS[A-Z]{3}G\d+.*"


class Resolver:
    """Finds the molecules that names stand for, and never guesses between two.

    An approved symbol beats an accession (Entrez, Ensembl, UniProt, RefSeq), which beats a
    previous symbol, which beats an alias. Letter case only settles ties between genes, but comes
    first for miRNAs, where ``mir`` is the precursor and ``miR`` the mature form.

    Parameters
    ----------
    molecules, precursors
        A store's tables of them. `resolver(store)` reads both.

    Examples
    --------
    >>> resolver(store).match(["simtf1", "no such gene"])[["query", "name"]]
        query    name
    0  simtf1  SIMTF1
    """

    def __init__(self, molecules: pd.DataFrame, precursors: pd.DataFrame) -> None:
        self.molecules = molecules[["id", "name", "kind"]].reset_index(drop=True)
        self._precursors = precursors.reset_index(drop=True)
        # Molecules and then precursors are numbered together, as the owners of keys.
        count = len(molecules)
        self.is_mirna = np.ones(count + len(precursors), bool)
        self.is_mirna[:count] = molecules["kind"] == "miRNA"

        keys, owners, roles = [], [], []
        for cells, first, role in (
            (molecules["name"], 0, NAME),
            (molecules["id"], 0, ACCESSION),
            (molecules["xrefs"], 0, ACCESSION),
            (molecules["previous"], 0, PREVIOUS),
            (molecules["aliases"], 0, ALIAS),
            (precursors["name"], count, NAME),
            (precursors["id"], count, ACCESSION),
            (precursors["aliases"], count, PREVIOUS),
        ):
            words, rows = _flatten(pc.split_pattern(_text(cells), "|"))
            keys.append(words)
            owners.append(rows + first)
            roles.append(np.full(len(rows), role))
        self._keys = pa.concat_arrays(keys)
        self._folded = pc.ascii_upper(self._keys)
        self._owners, self._roles = np.concatenate(owners), np.concatenate(roles)

        matures, rows = _flatten(pc.split_pattern(_text(precursors["matures"]), "|"))
        positions = pc.index_in(matures, _text(molecules["id"])).fill_null(-1).to_numpy()
        forms = pd.DataFrame({"owner": rows + count, "molecule": positions})
        self._forms = forms[positions >= 0]

    def match(self, names: Iterable[object], *, mirnas: bool = False) -> pd.DataFrame:
        """One row ``query id name kind`` per name and molecule, in the order of the names.

        A precursor has a row for each mature form, and a merged name such as miR-192-5p/215-5p one
        for each member. An unknown or ambiguous name has none. Among `mirnas`, a gene such as
        MIR21 stands for its precursor.
        """
        queries = _distinct(names)
        located = self.as_mirnas(self.locate(queries)) if mirnas else self.locate(queries)
        return _beside(queries, located["query"], self.molecules, located["molecule"])

    def locate(self, names: Iterable[object]) -> pd.DataFrame:
        """`match` as positions: ``query`` in `names`, and ``molecule`` in `molecules`."""
        return self._molecules_of(self._certain(names))

    def as_mirnas(self, located: pd.DataFrame) -> pd.DataFrame:
        """What `locate` gave, with the mature forms in place of each gene that makes a miRNA."""
        owners = self._products[located["molecule"].to_numpy()]
        return self._molecules_of(pd.DataFrame({"query": located["query"], "owner": owners}))

    def failures(self, names: Iterable[object]) -> pd.Series:
        """The reason for each name that has no molecule, indexed by name."""
        queries = _distinct(names)
        candidates = self._candidates(queries)
        known = set(candidates.drop_duplicates("member", keep=False)["query"])
        unclear = set(candidates["query"])
        reasons = {
            name: AMBIGUOUS if position in unclear else _why_unknown(str(name))
            for position, name in enumerate(queries)
            if position not in known
        }
        return pd.Series(list(reasons.values()), pd.Index(list(reasons), dtype=object), object)

    def precursors_of(self, names: Iterable[object]) -> pd.DataFrame:
        """``query id name chromosome start end strand`` for each locus that makes a miRNA."""
        queries = _distinct(names)
        candidates = self._certain(queries)
        candidates = candidates.assign(owner=self._products[candidates["owner"].to_numpy()])
        parents = candidates.rename(columns={"owner": "molecule"}).merge(self._forms)
        loci = pd.concat([candidates[candidates["owner"] >= len(self.molecules)], parents])
        loci = loci.sort_values(["query", "owner"])
        table = self._precursors[["id", "name", "chromosome", "start", "end", "strand"]]
        loci = _beside(queries, loci["query"], table, loci["owner"] - len(self.molecules))
        return loci[loci["chromosome"] != ""].reset_index(drop=True)

    def lookup(self, name: str) -> pd.DataFrame:
        """``id name kind`` for a name that someone typed, such as miR-21, p53 or 7157."""
        spelt = rules.as_typed(name)
        candidates = self._candidates([spelt])
        located = self._molecules_of(candidates)
        located = located if spelt.upper().startswith("HGNC:") else self.as_mirnas(located)
        molecules = self.molecules.iloc[located["molecule"].unique()]
        if candidates["member"].duplicated().any():
            choices = ", ".join(molecules["name"] + " (" + molecules["id"] + ")")
            raise InputError(f"{name!r} is ambiguous. Use one of: {choices}.")
        if self.molecules.empty:
            raise InputError("The store is empty. Run `regfuse fetch`, then `regfuse load`.")
        if molecules.empty:
            known = {known.upper().removeprefix("HSA-"): known for known in self.molecules["name"]}
            near = difflib.get_close_matches(spelt.upper().removeprefix("HSA-"), known, cutoff=0.7)
            hint = f" Did you mean {', '.join(known[key] for key in near)}?" if near else ""
            raise InputError(f"No human gene or miRNA is called {name!r}.{hint}")
        return molecules.reset_index(drop=True)

    @cached_property
    def _products(self) -> np.ndarray:
        """For each owner, the precursor that it makes if it is a miRNA's gene, or else itself."""
        symbols = rules.gene_symbols(_text(self._precursors["name"]), pc.replace_substring_regex)
        symbols = pc.ascii_upper(symbols)
        precursors = pc.index_in(_text(self.molecules["name"]), symbols).fill_null(-1).to_numpy()
        products, genes = np.arange(len(self.is_mirna)), np.flatnonzero(precursors >= 0)
        products[genes] = len(self.molecules) + precursors[genes]
        return products

    def _molecules_of(self, candidates: pd.DataFrame) -> pd.DataFrame:
        spread = candidates.merge(self._forms, how="left", on="owner")
        molecule = spread["molecule"].fillna(spread["owner"]).astype(int)
        located = pd.DataFrame({"query": spread["query"], "molecule": molecule})
        return located[molecule < len(self.molecules)].drop_duplicates()

    def _certain(self, names: Iterable[object]) -> pd.DataFrame:
        return self._candidates(names).drop_duplicates("member", keep=False)[["query", "owner"]]

    def _candidates(self, names: Iterable[object]) -> pd.DataFrame:
        """``query member owner``: the best owners of each name, or of each member of a merged one.

        The parts of ``TP53|7157`` or ``A___B`` vote, ids first.
        """
        text, queries = _flatten(merged_members(_text([str(name) for name in names])))
        parts, members = _flatten(
            pc.split_pattern(pc.replace_substring_regex(text, _SEPARATORS, "|"), "|")
        )
        parts = pc.utf8_trim_whitespace(parts)
        mature, hairpin = (
            pc.sum(pc.match_substring(parts, mark), min_count=0).as_py() for mark in ("miR", "mir")
        )

        hits = self._search(parts, mature > hairpin)
        missed = np.flatnonzero(np.bincount(hits["part"], minlength=len(parts)) == 0)
        if len(missed):
            spellings = rules.respellings(parts.take(missed), pc.replace_substring_regex)
            again = self._search(pa.concat_arrays(spellings), mature > hairpin)
            spelling, position = np.divmod(again["part"].to_numpy(), len(missed))
            safe = (spelling < len(spellings) - 1) | (again["role"] == NAME)
            again = _lowest(again.assign(part=missed[position], rank=spelling)[safe], "part")
            hits = pd.concat([hits, again])

        votes = pd.DataFrame(
            {
                "member": members[hits["part"]],
                "owner": hits["owner"].to_numpy(),
                "rank": np.where(hits["role"] == ACCESSION, -100, -1),
            }
        )
        totals = votes.groupby(["member", "owner"], as_index=False).sum()
        best = _lowest(totals, "member")[["member", "owner"]]
        return best.assign(query=queries[best["member"].to_numpy()])

    def _search(self, parts: pa.Array, among_matures: bool) -> pd.DataFrame:
        """``part owner role`` for the best keys of each part.

        The parts are hashed and the keys scanned, which is quicker than indexing every key.
        """
        wanted = pc.ascii_upper(parts).dictionary_encode()
        words = pc.index_in(self._folded, wanted.dictionary).fill_null(-1).to_numpy()
        keys = np.flatnonzero(words >= 0)
        hits = pd.DataFrame({"word": wanted.indices.to_numpy(), "part": np.arange(len(parts))})
        hits = hits.merge(pd.DataFrame({"word": words[keys], "key": keys}))
        key, part = hits["key"].to_numpy(), hits["part"].to_numpy()
        owner, role, spelt = self._owners[key], self._roles[key], self._keys.take(key)

        inexact = pc.not_equal(spelt, parts.take(part)).to_numpy(zero_copy_only=False)
        # hsa-let-7b is a precursor and was a mature form, and no capital tells them apart.
        marks = "miR|-let-" if among_matures else "miR"
        is_mature = pc.match_substring_regex(parts, marks).to_numpy(zero_copy_only=False)[part]
        misfit = is_mature & (owner >= len(self.molecules))
        rank = rules.rank(role, other_case=inexact, is_mirna=self.is_mirna[owner], misfit=misfit)
        ranked = pd.DataFrame({"part": part, "owner": owner, "role": role, "rank": rank})
        best = _lowest(ranked.assign(misfit=misfit), "part")
        # A mature form's name that only a precursor has means one of its arms, never both.
        arms = best[best["misfit"]].merge(self._forms)
        best = pd.concat([best[~best["misfit"]], arms.assign(owner=arms["molecule"])])
        return best[["part", "owner", "role"]].drop_duplicates(["part", "owner"])


def _why_unknown(name: str) -> str:
    first = name.split("|")[0].strip()
    if re.fullmatch(_DATE, first, re.IGNORECASE):
        return DATE
    return OTHER_SPECIES if re.fullmatch(_FOREIGN, first, re.IGNORECASE) else UNKNOWN


def _lowest(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table[table["rank"] == table.groupby(by)["rank"].transform("min")]


def _text(cells: Any) -> pa.Array:
    array = pa.array(cells, pa.string())
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _flatten(lists: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The words that are not empty, and the list that each came from."""
    words = pc.list_flatten(lists)
    filled = pc.not_equal(words, "")
    return words.filter(filled), pc.list_parent_indices(lists).filter(filled).to_numpy()


def _distinct(names: Iterable[object]) -> pd.Index:
    return pd.Index(list(dict.fromkeys(names)), dtype=object)


def _beside(queries: pd.Index, at: pd.Series, table: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    result = table.take(rows.to_numpy()).reset_index(drop=True)
    result.insert(0, "query", queries.take(at.to_numpy()))
    return result
