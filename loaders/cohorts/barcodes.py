"""What a sample's name says: whose it is, and whether it is a tumour."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..numbers import MISSING

# TCGA's sample type codes: 01 to 09 are tumours, 10 to 19 normals, the rest controls and models.
UNSTATED, PRIMARY, RECURRENT, METASTATIC, BLOOD_NORMAL, NORMAL = 0, 1, 2, 6, 10, 11
_PRIMARY_CODES = (1, 3, 9)

_BARCODE = re.compile(
    r"TCGA([-._ ]?)([A-Z0-9]{2})\1([A-Z0-9]{4})(?:\1(\d\d)([A-Z]?))?(?:[-._ ](.*))?"
)
_LETTER_CODES = {"TP": PRIMARY, "TR": RECURRENT, "TM": METASTATIC, "NT": NORMAL, "N": NORMAL}
_NORMAL_WORDS = re.compile(
    r"(?<![a-z])(normal(?![a-z]|.like)|healthy|adjacent|gtex"
    r"|non.?(tumou?r|cancer|malignant|neoplastic))",
    re.I,
)
_TUMOUR_WORDS = re.compile("tumou?r|cancer|carcinoma|primary|metasta", re.I)


class Sample(NamedTuple):
    """`code` is a TCGA sample type; `vial` and `aliquot` are the rest of a barcode."""

    patient: str
    code: int = UNSTATED
    vial: str = ""
    aliquot: str = ""

    @property
    def is_tumour(self) -> bool:
        return self.code < BLOOD_NORMAL

    @property
    def is_normal(self) -> bool:
        return BLOOD_NORMAL <= self.code < 20

    @property
    def is_secondary(self) -> bool:
        return self.is_tumour and self.code not in (UNSTATED, *_PRIMARY_CODES)

    @property
    def precedence(self) -> tuple[bool, bool, int, str]:
        """Lowest for the sample that should stand for its patient."""
        return self.is_secondary, self.code not in (*_PRIMARY_CODES, NORMAL), self.code, self.vial


def parse_barcode(name: str) -> Sample | None:
    """A TCGA barcode of any length, case and separator; None for any other name."""
    if not (match := _BARCODE.fullmatch(name.upper())):
        return None
    _, site, participant, code, vial, rest = (part or "" for part in match.groups())
    kind = int(code) if code else NORMAL if says_normal(rest) else _LETTER_CODES.get(rest, UNSTATED)
    return Sample(f"TCGA-{site}-{participant}", kind, vial, re.sub(r"[._ ]", "-", rest))


def says_normal(text: str) -> bool:
    """Whether a name or a description calls a sample normal tissue."""
    return _NORMAL_WORDS.search(text) is not None


def normals_among(labels: Iterable[str]) -> set[str]:
    """The labels that mean normal tissue, where all the others mean tumour (unlike PAM50's)."""
    distinct = {label for label in labels if label.lower() not in MISSING}
    normal = set(filter(says_normal, distinct))
    others = distinct - normal
    return normal if others and all(map(_TUMOUR_WORDS.search, others)) else set()


def identify(names: list[str]) -> list[Sample]:
    """The sample behind each name. A name that is not a barcode is a patient of its own.

    Such a name is a normal if it says so, or if it ends in N where a twin has T (P1_N, P1_T).
    """
    present = set(names)

    def plain(name: str) -> Sample:
        twin = re.sub(r"(?<=[\d\W_])N(?=\d*$)", "T", name)
        normal = says_normal(name) or (twin != name and twin in present)
        return Sample(name, NORMAL if normal else UNSTATED)

    return [parse_barcode(name) or plain(name) for name in names]


@lru_cache(maxsize=1 << 16)
def loose_key(name: str) -> str:
    """A patient's name without what R and spreadsheets change: case, separators, X and zeros."""
    if barcode := parse_barcode(name):
        name = barcode.patient
    name = unicodedata.normalize("NFKC", name)
    key = re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.casefold()))
    return key.lstrip("0") or "0" if key.isdigit() else key


def common_spellings(groups: Iterable[Iterable[str]]) -> dict[str, str]:
    """One spelling for each name that the groups (the patients of each input) write differently.

    Names that only a loose match would merge stay apart wherever one input has both.
    """
    spellings: dict[str, list[str]] = defaultdict(list)
    distinct = set()
    for group in groups:
        seen = set()
        for name in set(group):
            key = loose_key(name)
            (distinct if key in seen else seen).add(key)
            spellings[key].append(name)

    def damage(name: str) -> tuple[int, bool, int]:
        return name.count("."), name.startswith("X"), -len(name)

    return {
        name: name if key in distinct else min(names, key=damage)
        for key, names in spellings.items()
        for name in names
    }
