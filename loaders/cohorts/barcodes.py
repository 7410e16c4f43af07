"""What a sample's name says: whose it is, and whether it is a tumour."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

# TCGA's sample type codes: 01 to 09 are tumours, 10 to 19 normals, the rest controls and models.
UNSTATED, PRIMARY, RECURRENT, METASTATIC, BLOOD_NORMAL, NORMAL = 0, 1, 2, 6, 10, 11
_PRIMARY_CODES, _RECURRENT_BLOOD = (1, 3, 9), 40

# TARGET's barcodes are built like TCGA's. A barcode may stand inside a path or a longer name.
_BARCODE = re.compile(
    r"(.*[\W_])??(TCGA|TARGET(?=[-._]\d\d[-._]))([-._ ]?)([A-Z0-9]{2})\3"
    r"((?<=TARGET....)[A-Z0-9]{6}|(?<!TARGET....)[A-Z0-9]{4})(?:\3(\d\d)([A-Z]?))?(?:[-._ ](.*))?"
)
_CODES = {"TP": PRIMARY, "TR": RECURRENT, "TM": METASTATIC, "NT": NORMAL, "N": NORMAL}
_NORMAL_WORDS = re.compile(
    r"(?<![a-z])((?<!genetically )normal(?![a-z]|.(breast.)?like|.karyo|.cytogen)|healthy|gtex"
    r"|(?<!with )adjacent|uninvolved|^nat[\W_\d]*$"
    r"|(non|para|peri).?(tumou?r|cancer|malignant|neoplastic))",
    re.I,
)
TUMOUR_MARKS = "t|tum|tumou?r|ca|cancer|carcinoma"
SECONDARY_WORDS = r"relapsed?|recurr[a-z]*|metasta[a-z]*|\bmets?\b"
_STAGE_MARK = re.compile(
    r"(?i)(?:(?<=.)[-._ ]\(?|(?<=\d))"
    r"(primary|prim?|diagnosis|dx|(rel|relapsed?|rec|recurr[a-z]*|metasta[a-z]*|mets?))\d?\)?"
    r"([-._ ](tumou?r|tissue|sample|biopsy|m?i?rna(seq)?))*$"
)
_TARGET_PATIENT = re.compile(r"TARGET.\d\d.[A-Z0-9]{6}")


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


@lru_cache(maxsize=1 << 16)
def parse_barcode(name: str) -> Sample | None:
    """A TCGA or TARGET barcode of any length, case and separator; None for any other name."""
    if not (match := _BARCODE.fullmatch(name.upper())):
        return None
    start, project, _, site, participant, code, vial, rest = match.groups("")
    kind = int(code) if code else NORMAL if says_normal(name) else _CODES.get(rest, UNSTATED)
    kind = RECURRENT if kind == _RECURRENT_BLOOD else kind
    if project == "TARGET":  # Only TCGA's names are ever shortened.
        return Sample(name, kind)
    aliquot = re.sub(r"[._ ]", "-", start + rest)
    return Sample(f"{project}-{site}-{participant}", kind, vial, aliquot)


def says_normal(text: str) -> bool:
    """Whether a name or a description calls a sample normal tissue."""
    return _NORMAL_WORDS.search(re.sub(r"(?<=[a-z])(?=Normal)", " ", text)) is not None


def identify(names: list[str]) -> list[Sample]:
    """The sample behind each name. A name that is not a barcode is a patient of its own."""
    return [parse_barcode(name) or Sample(name) for name in names]


def patient_in_name(name: str) -> str:
    """The patient of a TARGET barcode, or of a name such as P1_relapse; any other name as it is."""
    if target := _TARGET_PATIENT.search(name):
        return target[0]
    stem = _STAGE_MARK.sub("", name)
    return stem if re.search(r"\d", stem) else name  # "Lung_met1" names no patient.


def is_secondary(name: str) -> bool:
    """Whether a name is that of a relapse or a metastasis."""
    barcode, mark = parse_barcode(name), _STAGE_MARK.search(name)
    return barcode.is_secondary if barcode else bool(mark and mark[2])


def without_marks(name: str) -> str:
    """The patient whom a clinical table may name for a sample such as P1_T, P1-01 or P1_rep2."""
    marks = rf"(?i)([-._ ]|(?<=\d))({TUMOUR_MARKS}|rep(licate)?.?\d)$|[-._]01A?$"
    return re.sub(marks, "", patient_in_name(name))


@lru_cache(maxsize=1 << 16)
def loose_key(name: str) -> str:
    """A patient's name without what R and spreadsheets change: case, separators, X and zeros."""
    if barcode := parse_barcode(name):
        name = barcode.patient
    name = re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFKC", name))
    parts = re.findall(r"[^\W\d_]+|\d+|\W$", re.sub(r"^x(?=\d)", "", name.casefold()))
    return ".".join(part.lstrip("0") or "0" if part.isalnum() else "" for part in parts)


def undecorated(names: list[str], ids: Collection[str]) -> list[str] | None:
    """Names such as /bam/P1_T_S3.bam as P1_T, if none is among the `ids` but nearly all hold one.

    Of the rest of a name, only words that tell it from the others are kept.
    """
    known = {loose_key(id): id for id in sorted(ids) if re.search(r"[^\W\d_].*\d|\d{4}", id)}
    if not known or not set(map(loose_key, ids)).isdisjoint(
        loose_key(without_marks(n)) for n in names
    ):
        return None
    splits = [_around_id(re.findall(r"[^\W_]+", name), known) for name in names]
    words = [set(split[1]) for split in splits if split]
    if len(words) < 0.8 * len(names):
        return None
    shared = set.intersection(*words)
    return [
        "_".join([split[0], *(word for word in split[1] if word not in shared)]) if split else name
        for name, split in zip(names, splits, strict=True)
    ]


def _around_id(parts: list[str], known: dict[str, str]) -> tuple[str, list[str]] | None:
    """The one id that consecutive parts of a name spell, and the words of the other parts."""
    spans = {
        span: known[key]
        for span in combinations(range(len(parts[:30]) + 1), 2)
        if (key := loose_key("_".join(parts[span[0] : span[1]]))) in known
    }
    if len(set(spans.values())) != 1:
        return None
    rest = (part for at, part in enumerate(parts) if not any(a <= at < b for a, b in spans))
    return next(iter(spans.values())), re.findall(r"[^\W\d_]+", " ".join(rest))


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
