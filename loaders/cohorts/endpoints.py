"""The one vocabulary of survival: what a column's name, or a word in a cell, says about it.

A name is read word by word, so `OS.time`, `osMonths` and `Overall survival (months)` need no
pattern each, and `age_months` is no survival time because "age" is not in the vocabulary.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

DAYS = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
OVERALL = "overall survival"

# Each endpoint's abbreviations, and the words that name it beside "time" or "status".
_ENDPOINTS = {
    "disease-specific survival": ("dss css bcss", "diseasespecific cancerspecific"),
    "progression-free interval": ("pfi", ""),
    "progression-free survival": ("pfs ttp", "progression progressed"),
    "disease-free interval": ("dfi", ""),
    "disease-free survival": ("dfs", "diseasefree"),
    "relapse-free survival": ("rfs", "relapse relapsed recurrence recurred"),
    "metastasis-free survival": ("dmfs mfs drfs", "metastasis distantmetastasis"),
    "event-free survival": ("efs", "eventfree"),
}
_UNITS = {
    "days": "days day d tage jours dias días giorni dagen",
    "weeks": "weeks week wks wk",
    "months": "months month mnths mths mon mos mo m monate monaten mois meses mesi maanden mnd",
    "years": "years year yrs yr y jahre années años anni",
}
_SENSES = {
    "os": "os",
    "survival": "survival surv überleben survie supervivencia",
    "death": "death dead died deceased vital mortality verstorben décès exitus",
    "alive": "alive living survived",
    "censor": "cnsr cens censor censored censoring censorship",
    "time": "time times stime duration aval",
    "event": "event events",
    "status": "status stat",
    "follow": "follow followup fu fup",
    "last": "last",
    "date": "date dt",
    "start": "start entry diagnosis dx surgery operation "
    "enrolment enrollment randomisation randomization",
    "end": "end stop exit",
    "unit": "unit units",
    # These say something only beside other words.
    "visit": "visit contact seen",
    "span": "t tt delay interval length period",
    "flag": "e ind indicator observed outcome state",
    "filler": "overall free is the to in of or up from since after at known "
    "patient clinical initial",
    **_UNITS,
    **{name: " ".join(spellings) for name, spellings in _ENDPOINTS.items()},
}
_WORDS = {word: sense for sense, words in _SENSES.items() for word in words.split()}
_ABBREVIATIONS = {word for short, _ in _ENDPOINTS.values() for word in short.split()}
_OUTCOME_WORDS = {*_ABBREVIATIONS, "death", "dead", "died", "deceased", "follow", "followup"}
_TRAIT_WORDS = {"score", "grade", "history", "percent", "expr", "expression", "ihc", "birth"}
_BEGINNINGS = {"diagnosis", "surgery", "treatment", "biopsy", "collection"}
_NO_GENES = r"\b(os|[pdrm]fs|[pd]fi|dss)(\b|_)|fustat"
_TELLING = re.compile("|".join([_NO_GENES, *(word for word in _WORDS if len(word) > 3)]))
_GDC_TABLE = r"(cases|demographic|diagnoses|follow_ups)"
_ASIDE = re.compile(rf"(?i)^{_GDC_TABLE}\.|\.{_GDC_TABLE}$|\((0/1|1/0|y/n|yes/no)\)")

_CODE = re.compile(r"((?<!\d)\d(?!\d)|\b(?:[a-z]|yes|no|true|false)(?= ?= ?[a-z]))")
_UNKNOWN_CODE = re.compile(r"\d+ ?[=:] ?(unknown|missing|na)\b")
_HAPPENED = r"dead|deceased|died|expired|deaths?|events?|dod|relapsed?|recurr\w+|progress(ed|ion)"
_NOT_HAPPENED = r"alive|living|survived|censor\w*|ned|awd|lost"
_YES, _NO = "1|t|true|y|yes|wahr|ja|vrai|oui|s[ií]", "0|f|false|n|no|falsch|nein|faux|non"


@dataclass(frozen=True)
class Endpoint:
    """What a cohort's `time` and `event` are.

    Attributes
    ----------
    name
        Such as "overall survival"; plain "survival" where the columns do not say.
    time, event
        The columns that were read.
    unit
        The unit in the file. The cohort's times are in days.
    unit_assumed
        Whether nothing stated the unit, so that the numbers were taken to be days.

    Examples
    --------
    >>> cohort.endpoint.name, cohort.endpoint.unit, cohort.endpoint.unit_assumed
    ('survival', 'days', True)
    """

    name: str
    time: str
    event: str
    unit: str = "days"
    unit_assumed: bool = False


class Heading(NamedTuple):
    """What a column's name says.

    Attributes
    ----------
    words : those of the name, without its coding.
    senses : the meanings of the words that are in the vocabulary.
    others : the remaining words.
    coding : whether each code, as in "Status (1=dead)", means an event; None where that is unclear.
    """

    words: tuple[str, ...]
    senses: frozenset[str]
    others: tuple[str, ...]
    coding: dict[str, bool | None]

    @property
    def endpoint(self) -> str | None:
        """The endpoint that the name speaks of, if any."""
        overall = OVERALL if self.has("os", "survival", "death", "alive") else None
        return next((name for name in _ENDPOINTS if name in self.senses), overall)

    @property
    def unit(self) -> str | None:
        """The unit of time in the name. A lone letter or "mos" is no unit."""
        alone = len(self.words) == 1 and self.words[0] not in DAYS
        return None if alone else next((unit for unit in DAYS if unit in self.senses), None)

    @property
    def role(self) -> str | None:
        """One of "time", "event", "date" and "unit"; None where only the values can tell."""
        if self.has("unit"):
            return "unit"
        if self.has("date") or self.words[:2] in (("year", "of"), ("day", "of"), ("month", "of")):
            return "date"
        if self.coding:
            return "event"
        if self.has("time") or self.unit or (self.endpoint and self.has("span")):
            return "time"
        if self.has("event", "status", "censor", "death", "alive"):
            return "event"
        if self.has("follow"):
            return "time"
        return "event" if self.endpoint and self.has("flag") else None

    @property
    def is_survival(self) -> bool:
        """Whether the whole name is that of an endpoint's time or event."""
        about_start = self.has("start", "end") and not (self.endpoint or self.has("follow"))
        named = self.role in ("time", "event") or (self.endpoint and not self.role)
        return bool(named) and not (self.others or about_start)

    @property
    def is_outcome(self) -> bool:
        """Whether the column follows from how long a patient was watched, unlike a trait."""
        if _TRAIT_WORDS & {*self.words}:
            return False
        if self.has("os", "survival", "censor", "event") or _OUTCOME_WORDS & {*self.words}:
            return True
        awaited = "to" in self.words and self.words[-1] not in _BEGINNINGS
        timed = self.role == "time" and (self.is_survival or awaited)
        return timed or (self.is_survival and self.endpoint == OVERALL)

    @property
    def is_reversible(self) -> bool:
        """Whether a 1 or a "yes" under this name may mean that there was no event."""
        free = any(word.endswith("free") for word in self.words)
        if self.has("censor", "alive") or {"no", "not", "non"} & {*self.words}:
            return True
        return (free or self.has("survival")) and not self.has("event", "status", "flag", "death")

    def has(self, *senses: str) -> bool:
        """Whether a word of the name has one of these meanings."""
        return not self.senses.isdisjoint(senses)


@lru_cache(maxsize=1 << 12)
def heading(name: str) -> Heading:
    """Read a column's name."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _ASIDE.sub("", name)).lower()
    name = re.sub(r"(disease|cancer|event|distant)[\W_]+(?=free|specific|metast)", r"\1", name)
    return _heading_of(*_without_coding(name))


def abbreviation(endpoint: str) -> str:
    """The usual short name of an endpoint, such as "pfi"; any other name as it is."""
    if endpoint in _ENDPOINTS:
        return _ENDPOINTS[endpoint][0].split()[0]
    return "os" if endpoint == OVERALL else endpoint


def names_survival(name: str) -> bool:
    """Whether a name among those of genes is a time's or an event's. EFS and MOS are genes."""
    return bool(_TELLING.search(name.lower())) and heading(name).is_survival


def says_event(text: str, *, any_death: bool = True) -> bool | None:
    """Whether words such as "Dead", "no event" or "alive with disease" tell of an event.

    A death of another cause is unclear, unless `any_death` is an event.
    """
    words = re.findall("[a-z]+", text.lower())
    if not any_death and {"other", "unrelated", "free"} & {*words} and {"dead", "died"} & {*words}:
        return None
    for position, word in enumerate(words):
        if re.fullmatch(f"{_HAPPENED}|{_NOT_HAPPENED}", word):
            denied = not {"no", "not", "non", "without"}.isdisjoint(words[:position])
            denied |= words[position + 1 : position + 2] == ["free"]
            return bool(re.fullmatch(_HAPPENED, word)) != denied
    return None


def says_yes(text: str) -> bool | None:
    """Whether a cell is 1, true or yes, or the opposite; None for anything else."""
    return True if re.fullmatch(_YES, text) else False if re.fullmatch(_NO, text) else None


def _heading_of(tokens: list[str], coding: dict[str, bool | None]) -> Heading:
    words = tuple(word for token in tokens for word in _split(token) or (token,))
    senses = frozenset(_WORDS[word] for word in words if word in _WORDS)
    senses |= {"follow"} if {"last", "visit"} <= senses else set()
    return Heading(words, senses, tuple(word for word in words if word not in _WORDS), coding)


def _split(token: str) -> tuple[str, ...]:
    """A run of words without spaces, such as "daystodeath", as its words; () if it is none."""
    if token in _WORDS:
        return (token,)
    for end in range(min(len(token) - 2, 20), 1, -1):
        if token[:end] in _WORDS and len(token) < 60 and (rest := _split(token[end:])):
            return (token[:end], *rest)
    return ()


def _without_coding(name: str) -> tuple[list[str], dict[str, bool | None]]:
    """The words of a name before its coding, and that coding: "1=dead", "alive 0 dead 1"."""
    parts = _CODE.split(_UNKNOWN_CODE.sub("", name))
    codes, phrases = parts[1::2], [re.findall(r"[^\W_]+", part) for part in parts[::2]]
    marked = "=" in name or re.search(r"\(\d\)|\.\.\d\.", name)
    subject, after = phrases[0], phrases[1:]
    # Where the meanings come first, the first of them is the end of the subject.
    length = 2 if subject[-2:-1] in (["no"], ["not"]) else 1
    before = [subject[-length:], *phrases[1:-1]]
    readings = [(subject, after)]
    if marked or len(codes) > 1:
        readings.insert(bool(after and after[-1]), (subject[:-length] or subject, before))
    for words, meanings in readings if codes else ():
        states = [_state(words, " ".join(meaning)) for meaning in meanings]
        if None not in states:
            return words, dict(zip(codes, states, strict=True))
    if codes and ("=" in name or (len(codes) > 1 and re.search(r"[(\[:]", name))):
        return subject, dict.fromkeys(codes)
    return re.findall(r"[^\W\d_]+|\d+", name), {}


def _state(subject: list[str], meaning: str) -> bool | None:
    """Whether a code's meaning is an event. A "yes" under "Alive" or "Censored" is none."""
    if (yes := says_yes(meaning)) is None:
        overall = _ABBREVIATIONS.isdisjoint(subject) and "specific" not in "".join(subject)
        return says_event(meaning, any_death=overall)
    said = _heading_of(subject, {})
    if said.is_reversible and says_event(" ".join(subject)) is None:
        return None  # As in "Survival (1=yes)".
    return yes != said.is_reversible
