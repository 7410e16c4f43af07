"""Which samples are normal tissue, where no barcode says.

A word makes a claim. One that can only mean tissue is believed. Any other, such as "normal" in a
column of groups or the N of a node stage, holds only if the values set those samples apart.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text.headers import column_key
from ...text.numbers import is_blank
from ..audit import Audit, some
from ..barcodes import TUMOUR_MARKS, loose_key, parse_barcode, says_normal, without_marks
from ..endpoints import says_event
from ..matrix import Matrix
from .sketch import Sketch

log = logging.getLogger(__name__)

_NORMAL_MARKS = "n|nat|control|ctrl"
# These mean normal tissue only beside the mark of a tumour.
_OPPOSITE_MARKS = "nt|ant|adj|norm"
# A control may also be an untreated tumour, and a benign sample a growth.
_LOOSE_WORDS = re.compile(r"(?i)(?<![a-z])(controls?|ctrl|benign)(?![a-z])")
_DISEASED = re.compile(r"(?i)(?<![a-z])(cases?|patients?|diseased?)(?![a-z])")
_TUMOUR = re.compile(r"tumou?r|cancer|carcinoma|sarcoma|blastoma|malignan|primary|metasta", re.I)
_ONLY_TISSUE = re.compile(r"adjacent|gtex|tissue|(non|para|peri).?(tum|canc|mal|neo)", re.I)
_PLAIN_WORDS = {"normal", "healthy", "adj", "control", "sample", "matched", "paired", "donor"}
# Beside these, a bare "normal" is a subtype of PAM50 or the result of a test.
_OTHER_CONTRASTS = re.compile(r"(lum(inal)?.?[ab]|basal|abnormal|high|low|elevated)$", re.I)
# Columns that are about the tissue, that may be, and that are so only beside a word for tumours.
_OF_TISSUE = re.compile(r"(sample|tissue|specimen)type|tissue|diseasestate")
_OF_GROUPS = re.compile(
    r"(sample|tissue|specimen|cell)?(type|group)|sourcename|title|dataset|condition"
    r"|disease(status)?|histology|histopath.*|diagnosis"
)
_OF_ANYTHING = re.compile(
    r".*(tissue|sample|specimen|source|normal|histolog|patholog|disease|phenotype).*"
    r"|class|status|label|category|definition|description|origin|"
)


class Strength(Enum):
    """How much a claim needs from the values."""

    CERTAIN = "nothing"
    LIKELY = "that they do not speak against it"
    POSSIBLE = "that they bear it out"
    UNCLEAR = "more than they can give: where they bear it out, the user must decide"


class _Claim(NamedTuple):
    labels: set[str]
    strength: Strength


@dataclass(frozen=True)
class Tissues:
    """What is known of the samples' tissue, apart from the matrices themselves.

    Attributes
    ----------
    clinical : a table of text, by the samples' names.
    stated : the user's word on the normals: names, patterns with *, COLUMN=VALUE or "none".
    groups : the samples' groups to compare. Normals that are a group stay among the tumours.
    enrolled : the loose keys of the samples that are in enough matrices to be patients.
    """

    clinical: pd.DataFrame | None = None
    stated: Sequence[str] = ()
    groups: pd.Series | None = None
    enrolled: frozenset[str] = frozenset()

    def normals(
        self, matrix: Matrix, samples: dict[int, str], sketch: Sketch, audit: Audit
    ) -> set[int]:
        """The rows of the normals among these samples of the matrix."""
        tables = self._tables(matrix)
        if self.stated:
            rows = {row for entry in self.stated for row in _named(samples, tables, entry)}
        else:
            # A patient's barcode is no description, though it may end in N.
            unknown = {row: name for row, name in samples.items() if not parse_barcode(name)}
            rows = _recognised(unknown, tables, sketch, audit, self._would_be_patients)
            self._check_unlisted({r: unknown[r] for r in unknown.keys() - rows}, sketch, audit)
        if self.groups is None:
            return rows
        by_key = dict(zip(map(loose_key, self.groups.index), self.groups, strict=True))
        levels = {row: by_key.get(loose_key(name), "") for row, name in samples.items()}
        of_tumours = {levels[row] for row in samples.keys() - rows}
        return {row for row in rows if is_blank(levels[row]) or levels[row] in of_tumours}

    def check_stated(self, matrices: Collection[Matrix]) -> None:
        """Refuse an entry of the user's that fits no sample."""
        for entry in (entry for entry in self.stated if entry.lower() != "none"):
            if not any(
                _named(dict(enumerate(m.samples)), self._tables(m), entry) for m in matrices
            ):
                raise InputError(
                    f"`normal_samples=`: no sample fits {entry}. Give a name, a pattern such as "
                    "'*_N', COLUMN=VALUE, or none."
                )

    def _check_unlisted(self, samples: dict[int, str], sketch: Sketch, audit: Audit) -> None:
        """Stop at samples such as HC1 that differ in name, in values and in having no record."""
        listed = set() if self.clinical is None else set(map(loose_key, self.clinical.index))
        kinds, patients = defaultdict(set), set()
        for row, name in sorted(samples.items(), key=itemgetter(1)):
            kinds[re.sub(r"\d+", "*", name)].add(row)
            if {loose_key(name), loose_key(without_marks(name))} & listed:
                patients.add(row)
        for rows in (rows for rows in kinds.values() if rows.isdisjoint(patients)):
            names = {samples[row] for row in rows}
            if self._would_be_patients(names) and _holds(Strength.UNCLEAR, sketch, rows, patients):
                raise _undecided(audit, "the clinical table lacks:", "", names, len(rows))

    def _would_be_patients(self, names: Iterable[str]) -> bool:
        """Whether these samples would be clustered unless they were set aside."""
        return self.groups is None and not self.enrolled.isdisjoint(map(loose_key, names))

    def _tables(self, matrix: Matrix) -> list[pd.DataFrame]:
        return [*matrix.descriptions, *([] if self.clinical is None else [self.clinical])]


def describes_tissue(column: str) -> bool:
    """Whether a column of this name may tell tumours from normal tissue."""
    key = column_key(column)
    return any(pattern.fullmatch(key) for pattern in (_OF_TISSUE, _OF_GROUPS, _OF_ANYTHING))


def _recognised(
    samples: dict[int, str],
    tables: Sequence[pd.DataFrame],
    sketch: Sketch,
    audit: Audit,
    matters: Callable[[Iterable[str]], bool],
) -> set[int]:
    """The rows of the normals among these samples, by their names and by tables about them."""
    names = pd.Series(samples, name="", dtype=object)
    claims = [(names, claim) for claim in _claims_in_names(set(names))]
    for column, cells in _described(names, tables):
        if describes_tissue(column):
            claims += [(cells, claim) for claim in _claims_in_column(column, set(cells))]
    normals, doubted = set(), {}
    for cells, claim in sorted(claims, key=lambda pair: list(Strength).index(pair[1].strength)):
        claimed = cells.isin(claim.labels).groupby(level=0).all()
        rows = set(claimed.index[claimed]) - normals
        place = f"its {cells.name}" if cells.name else "its name"
        if not (rows and _holds(claim.strength, sketch, rows, samples.keys() - rows - normals)):
            doubted |= dict.fromkeys(rows, place)
        elif claim.strength != Strength.UNCLEAR:
            normals |= rows
        elif matters(samples[row] for row in rows):
            raise _undecided(audit, "are called", str(cells.name), claim.labels, len(rows))
    for place in sorted({doubted[row] for row in doubted.keys() - normals}):
        kept = sorted(samples[row] for row in doubted.keys() - normals if doubted[row] == place)
        audit.note("sample", kept, "kept", f"its values do not show normal tissue: unlike {place}")
        log.warning(
            "%s: %d samples (%s) are kept as tumours. Each has a word for normal in %s, but their "
            "values do not set them apart. To decide yourself, give `normal_samples=`.",
            *(audit.input, len(kept), some(kept), place),
        )
    return normals


def _undecided(audit: Audit, sign: str, column: str, labels: set[str], count: int) -> InputError:
    which = f"{column}={min(labels)}" if column else re.sub(r"\d+", "*", min(labels))
    return InputError(
        f"{audit.input}: the values set apart {count} samples that {sign} {some(sorted(labels))}. "
        f'If they are normal tissue, give `normal_samples="{which}"`; if they are tumours, '
        '`normal_samples="none"`.'
    )


def _named(samples: dict[int, str], tables: Sequence[pd.DataFrame], entry: str) -> set[int]:
    """The rows that a user means by a name, a pattern with * or COLUMN=VALUE."""
    names = pd.Series(samples, dtype=object)
    column, equals, value = entry.partition("=")
    if not equals:
        key, pattern = loose_key(entry), entry.lower()
        return {
            r for r, n in samples.items() if fnmatchcase(n.lower(), pattern) or loose_key(n) == key
        }
    return {
        row
        for name, cells in _described(names, tables)
        if column_key(name) == column_key(column)
        for row in cells.index[cells.str.lower() == value.lower()]
    }


def _described(names: pd.Series, tables: Sequence[pd.DataFrame]) -> Iterator[tuple[str, pd.Series]]:
    """Each column of the tables, for the samples that it has, by their rows in the matrix."""
    rows = {loose_key(name): row for row, name in zip(names.index, names, strict=True)}
    for table in tables if rows else ():
        owners = np.array([rows.get(loose_key(str(name)), -1) for name in table.index])
        for column, cells in table[owners >= 0].set_axis(owners[owners >= 0]).items():
            yield str(column), cells


def _claims_in_names(names: set[str]) -> Iterator[_Claim]:
    if normal := set(filter(says_normal, names)):
        # Words that all names share, such as a project's, qualify nothing.
        mine, theirs = _words(normal), _words(names - normal)
        strength = _strength(normal, names - normal, mine - theirs)
        unopposed = all(map(_TUMOUR.search, theirs - mine)) and strength == Strength.LIKELY
        yield _Claim(normal, Strength.CERTAIN if unopposed else strength)
    yield from _marked(names)
    yield from _called_controls(names, of_tissue=False)


def _claims_in_column(column: str, labels: set[str]) -> Iterator[_Claim]:
    key, labels = column_key(column), {label for label in labels if not is_blank(label)}
    # "non-cancer death" is an outcome.
    normal = {label for label in labels if says_normal(label) and says_event(label) is None}
    if any(map(_OTHER_CONTRASTS.match, labels)):
        normal -= {"Normal", "normal"}
    # A word that every sample shares describes the series ("tumours and normal tissue").
    if normal and (others := labels - normal):
        strength = _strength(normal, others, _words(normal) - _words(others))
        if _OF_TISSUE.fullmatch(key) and not any(map(_TUMOUR.search, normal)):
            strength = Strength.CERTAIN
        elif not (_OF_TISSUE.fullmatch(key) or _OF_GROUPS.fullmatch(key) or _are_tumours(others)):
            strength = Strength.POSSIBLE
        yield _Claim(normal, strength)
    yield from _marked(labels)
    yield from _called_controls(labels, of_tissue=bool(_OF_TISSUE.fullmatch(key)))


def _called_controls(labels: set[str], *, of_tissue: bool) -> Iterator[_Claim]:
    """ "Control" and "benign" mean normal tissue only beside words for the disease."""
    controls = {label for label in labels if _LOOSE_WORDS.search(label) and not _is_tumour(label)}
    if controls and (others := labels - controls - set(filter(says_normal, labels))):
        if _are_tumours(others):
            yield _Claim(controls, Strength.CERTAIN)
        elif of_tissue or all(map(_DISEASED.search, others)):
            yield _Claim(controls, Strength.LIKELY)
        else:
            yield _Claim(controls, Strength.UNCLEAR)


def _strength(normal: set[str], others: set[str], qualifiers: set[str]) -> Strength:
    """How sure words are. "normal weight" has a qualifier, and "tumour, normal BMI" is a tumour."""
    if all(map(_ONLY_TISSUE.search, normal)) and not any(map(_is_tumour, normal)):
        return Strength.CERTAIN
    if others and _are_tumours(others) and not any(map(_is_tumour, normal)):
        return Strength.CERTAIN
    return Strength.POSSIBLE if qualifiers else Strength.LIKELY


def _is_tumour(label: str) -> bool:
    """Whether a label speaks of a tumour, and not of what lies beside one."""
    return bool(_TUMOUR.search(label)) and not _ONLY_TISSUE.search(re.sub("(?i)tissue", "", label))


def _are_tumours(labels: Iterable[str]) -> bool:
    return all(_TUMOUR.search(label) or label == "T" for label in labels)


def _words(labels: Iterable[str]) -> set[str]:
    words = re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])", " ".join(labels))
    return {word.lower() for word in words} - _PLAIN_WORDS


def _marked(names: set[str]) -> Iterator[_Claim]:
    """Names such as P1_N and N1, if most have a twin (P1_T, or P1) or all others have a T."""

    def stems(marks: str) -> dict[str, str]:
        mark = re.compile(rf"(?<![a-z])[-._ ]?({marks})(?=\d*$)|^({marks})(?=[-._ ]\d+$)", re.I)
        return {name: mark.sub("|", name) for name in names if mark.search(name)}

    normals, tumours = stems(_NORMAL_MARKS), stems(f"c|{TUMOUR_MARKS}")
    normals |= stems(_OPPOSITE_MARKS) if tumours else {}
    # Among codes that end in any letter, some end in N and T by chance.
    unmarked = names - {*normals, *tumours}
    if sum(bool(re.search(r"\d[A-Z]$", name)) for name in unmarked) > len(names - unmarked):
        return
    twins = {*tumours.values(), *(f"{name}|" for name in names if not name.isdigit())}
    if 2 * sum(stem in twins for stem in normals.values()) > len(normals):
        yield _Claim(set(normals), Strength.CERTAIN)
    elif normals and tumours and not unmarked:
        staged = all(re.search(r".\|\d$", stem) for stem in normals.values())
        yield _Claim(set(normals), Strength.POSSIBLE if staged else Strength.LIKELY)


def _holds(strength: Strength, sketch: Sketch, rows: set[int], others: set[int]) -> bool:
    if strength == Strength.CERTAIN:
        return True
    if not sketch.is_telling or min(len(rows), len(others)) < 3:
        return strength == Strength.LIKELY
    return _separation(sketch.ranks[sorted(rows)], sketch.ranks[sorted(others)]) >= 0.9


def _separation(first: np.ndarray, second: np.ndarray) -> float:
    """How often a sample of the first group lies nearer to it than one of the second does.

    Each sample is compared with the centres of the groups without it, so chance gives one half.
    """

    def leaning(group: np.ndarray, other: np.ndarray) -> np.ndarray:
        inside = ((group - group.mean(axis=0)) ** 2).sum(axis=1) / (1 - 1 / len(group)) ** 2
        return ((group - other.mean(axis=0)) ** 2).sum(axis=1) - inside

    rivals = np.sort(-leaning(second, first))
    return float(np.searchsorted(rivals, leaning(first, second)).mean() / len(rivals))
