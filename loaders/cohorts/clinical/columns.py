"""Which columns of a clinical table hold an endpoint's times and events."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import pandas as pd

from ...errors import InputError
from ...text.headers import column_key
from ...text.numbers import is_blank, is_missing
from ..audit import some
from ..endpoints import OVERALL, heading, says_event, says_yes
from .dates import holds_dates

log = logging.getLogger(__name__)


class SurvivalColumns(NamedTuple):
    """The columns of one endpoint.

    Attributes
    ----------
    follow_up : those with the living's times, where `time` has only those of the dead.
    value : the cell values that mean an event, where the user has named them.
    start : the column of first dates, where the others hold dates too.
    in_days : whether the layout has its times in days.
    """

    time: str
    event: str
    follow_up: tuple[str, ...] = ()
    value: str | None = None
    start: str | None = None
    in_days: bool = False

    @property
    def names(self) -> list[str]:
        """All of the columns."""
        names = (self.start, self.time, *self.follow_up, self.event)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def endpoint(self) -> str:
        """The endpoint's name, as far as the columns give it."""
        time, event = heading(self.time), heading(self.event)
        stated = sorted(filter(None, (event.endpoint, time.endpoint)), key=OVERALL.__eq__)
        unknown = " ".join(word for word in time.others if word in event.others and word.isalpha())
        return next(iter(stated), unknown or "survival")


# The tables whose names are known, in the order in which they are tried. Any other is read by the
# words in its names.
KNOWN_LAYOUTS = {
    "plain": SurvivalColumns("time", "event"),
    "UCSC Xena and TCGA-CDR": SurvivalColumns("OS.time", "OS", in_days=True),
    "older UCSC Xena": SurvivalColumns("_OS", "_OS_IND", in_days=True),
    "cBioPortal": SurvivalColumns("OS_MONTHS", "OS_STATUS"),
    "CDISC": SurvivalColumns("AVAL", "CNSR"),
    "Stata's stset": SurvivalColumns("_t", "_d"),
    "ICGC": SurvivalColumns(
        "donor_survival_time",
        "donor_vital_status",
        ("donor_interval_of_last_followup",),
        in_days=True,
    ),
}


def find_survival(
    source: str,
    cells: pd.DataFrame,
    *,
    time: str | None = None,
    event: str | None = None,
    start: str | None = None,
) -> SurvivalColumns | None:
    """The columns that are asked for, or of overall survival, or of the only endpoint; or None."""
    names, value = list(cells.columns), None
    if "overall_survival" in names and "overallsurvival" in names:
        names.remove("overallsurvival")  # LinkedOmics repeats both halves as "time,event".
    if event and event not in names and "=" in event:
        event, _, value = event.rpartition("=")
    time, event, start = (name and _named(source, names, name) for name in (time, event, start))
    if len(names) > 500:  # The table also holds the genes.
        names = [name for name in names if heading(name).senses or name in (time, event, start)]
    cells = cells[names]
    columns = None if start else _known_layout(cells, time, event)
    columns = columns or _by_words(source, cells, time, event, start)
    if not columns:
        return None
    said = heading(columns.time)
    # Serial numbers of early dates look like durations, so a name such as death_date decides.
    named_date = said.role == "date" and not time
    if start or named_date or holds_dates(cells[columns.time], named_days=said.unit == "days"):
        columns = columns._replace(start=start or _first_date(source, cells, columns))
    return columns._replace(value=value, event=_in_words(cells, columns.event, bool(event)))


def _known_layout(
    cells: pd.DataFrame, time: str | None, event: str | None
) -> SurvivalColumns | None:
    for layout in KNOWN_LAYOUTS.values():
        asked = time in (None, layout.time) and event in (None, layout.event)
        if asked and {layout.time, layout.event} <= {*cells} and _may_be_time(cells[layout.time]):
            return layout._replace(follow_up=tuple(n for n in layout.follow_up if n in cells))
    return None


def _by_words(
    source: str, cells: pd.DataFrame, time: str | None, event: str | None, start: str | None
) -> SurvivalColumns | None:
    asked = bool(time or event or start)
    roles = {name: _role(cells[name]) for name in cells.columns}
    # Dates serve where the user asks for them, or where the table has no duration.
    timed = any(role == "time" and _is_overall(name) for name, role in roles.items())
    kind = "date" if start or (roles[time] == "date" if time else not timed) else "time"
    times = [name for name, role in roles.items() if role == kind and name != start]
    follow_up = tuple(name for name in times if _is_last_follow_up(name))
    follow_up = tuple(name for name in follow_up if heading(name).has("follow")) or follow_up
    deaths = [name for name in times if _is_time_of_death(name)]
    if time in follow_up and deaths:
        time = deaths[0]
    events = [name for name, role in roles.items() if role == "event"]
    time, event = _completed(source, times, events, time, event)
    if time and not event:
        dated_death = kind == "date" and time in deaths and follow_up
        event = time if dated_death else next(iter(_saying_dead_or_alive(cells)), None)
    if time and event:
        in_days = heading(time).words[-1:] == ("time",) and time == f"{event}.time"  # As in Xena.
        return SurvivalColumns(time, event, follow_up if time in deaths else (), in_days=in_days)

    others = [name for name in roles if roles[name] == "time" and _partner(name, events)]
    others = {heading(name).endpoint: name for name in sorted(others) if heading(name).is_survival}
    if len(others) == 1 and not asked:
        return _by_words(source, cells, min(others.values()), None, None)
    lacking = (
        f"{source} has {time or event}, but no column that is clearly its "
        f"{'event' if time else 'time'} among {some(cells.columns, 12)}."
    )
    if asked or (time and kind == "time" and (cells.nunique() == 2).any()):
        raise InputError(f"{lacking} Give `time=` and `event=`, or remove that column.")
    log.warning(
        "%s So survival is not analysed; to do so, give %s.",
        lacking if time or event else f"{source} has no columns of overall survival.",
        " or ".join(f'`time="{name}"`' for name in others.values()) or "`time=` and `event=`",
    )
    return None


def _completed(
    source: str, times: list[str], events: list[str], time: str | None, event: str | None
) -> tuple[str | None, str | None]:
    """The time and the event, of which the user may have named either."""
    times, events = ([n for n in names if n not in (time, event)] for names in (times, events))
    # Half of another endpoint must not be paired with the other half of overall survival.
    if time and not event and not (event := _partner(time, events)) and not _is_overall(time):
        raise InputError(f"{source}: give `event=` too, the column that belongs to {time}.")
    if event and not time and not (time := _partner(event, times)) and not _is_overall(event):
        raise InputError(f"{source}: give `time=` too, the column that belongs to {event}.")
    if time and event:
        return time, event
    best_time = time or _best(source, times, _time_rank, "time")
    event = event or (best_time and _partner(best_time, events))
    overall = bool(best_time and heading(best_time).endpoint)
    event = event or _best(source, events, partial(_event_rank, overall=overall), "event")
    # OS_STATUS belongs to OS_MONTHS, not to a bare "time".
    return time or (event and _partner(event, times)) or best_time, event


def _first_date(source: str, cells: pd.DataFrame, columns: SurvivalColumns) -> str:
    """The date from which a column of dates is counted: that of the diagnosis, or the only one."""
    named = [n for n in cells.columns if heading(n).has("start") and not heading(n).others]
    starts = [name for name in named if name not in columns.names and holds_dates(cells[name])]
    starts = [name for name in starts if {"diagnosis", "dx"} & {*heading(name).words}] or starts
    if len(starts) != 1:
        example = next(cell for cell in cells[columns.time] if not is_blank(cell))
        raise InputError(
            f"{source}: {columns.time} holds dates (such as {example}), not durations. Name the "
            "column of first dates with `start=`, or a column of durations with `time=`."
        )
    return starts[0]


def _saying_dead_or_alive(cells: pd.DataFrame) -> list[str]:
    """The columns of these words alone, whatever their names."""
    levels = {name: {c.lower() for c in set(cells[name]) if not is_blank(c)} for name in cells}
    dead, alive = {"dead", "deceased", "died", "dod"}, {"alive", "living", "survived", "ned", "awd"}
    return sorted(
        str(name)
        for name, words in levels.items()
        if words <= dead | alive and words & dead and words & alive
    )


def _in_words(cells: pd.DataFrame, event: str, asked: bool) -> str:
    """The event's column or, if its 1 stands for "alive" in a column of words, that column."""
    if asked or heading(event).coding:
        return event
    for name in _saying_dead_or_alive(cells):
        pairs = set(zip(cells[event].map(says_yes), cells[name].map(says_event), strict=True))
        if {pair for pair in pairs if None not in pair} == {(True, False), (False, True)}:
            return name
    return event


def _role(cells: pd.Series) -> str | None:
    """Whether a column may be a "time", a "date" or an "event", by its name and its values."""
    said = heading(str(cells.name))
    if said.role == "date":
        return None if said.unit else "date"  # A year alone is too coarse.
    names_a_day = (said.endpoint or said.has("follow", "end")) and not said.has("time")
    if names_a_day and not (said.unit or said.coding) and holds_dates(cells):
        return "date"
    if said.role in ("event", "unit") or not (said.role or said.endpoint):
        return said.role
    return "time" if _may_be_time(cells) else None if said.role else "event"


def _may_be_time(cells: pd.Series) -> bool:
    """Whether a column holds more than words, or than the few codes of a status."""
    filled = cells[~is_missing(cells)]
    return filled.empty or not filled.str.fullmatch(r"\D*|[012]([.,]0+)?|\d ?:.*").all()


def _is_overall(name: str) -> bool:
    """Whether a column may be half of overall survival."""
    said = heading(name)
    last_date = said.role in ("date", None) and not said.others and not said.has("start")
    ends = last_date and bool(said.endpoint or said.has("follow", "end", "event"))
    return (said.is_survival or ends) and said.endpoint in (None, OVERALL)


def _is_last_follow_up(name: str) -> bool:
    said = heading(name)
    last_alive = said.has("alive") and said.has("last")
    return _is_overall(name) and (last_alive or (said.has("follow") and not said.endpoint))


def _is_time_of_death(name: str) -> bool:
    said = heading(name)
    return _is_overall(name) and said.has("death") and not said.has("follow", "os", "survival")


def _time_rank(name: str) -> int:
    """From the most telling: "time", "OS time", "days to death", "follow-up", a bare "OS"."""
    said = heading(name)
    if said.role is None:
        return 5
    if _is_last_follow_up(name):
        return 4 if said.has("last") else 3
    if said.endpoint:
        return 2 if _is_time_of_death(name) else 1
    return 0 if said.words[0] == "time" and not said.has("event") else 3


def _event_rank(name: str, overall: bool) -> int:
    """From the most telling. Beside overall survival, a bare "event" may as well be a relapse."""
    said = heading(name)
    if said.coding:
        return 1
    if said.is_reversible:
        return 6
    if said.has("os", "survival"):
        return 1 if said.role else 2
    if said.has("death"):
        return 3
    return (4 if overall else 0) if said.has("event") else 5


def _best(
    source: str, columns: Iterable[str], rank: Callable[[str], int], option: str
) -> str | None:
    ranks = {name: rank(name) for name in sorted(columns) if _is_overall(name)}
    best = [name for name in ranks if ranks[name] == min(ranks.values())]
    # One time in several units is not a choice between endpoints.
    if len(best) > 1 and not all(heading(name).unit for name in best):
        raise InputError(f"{source} has both {' and '.join(best)}. Choose with `{option}=`.")
    return next(iter(best), None)


def _partner(name: str, columns: list[str]) -> str | None:
    """The other column of an endpoint: PFI for PFI.time, DFS_MONTHS for DFS_STATUS."""

    def subject(column: str) -> tuple:
        said = heading(column)
        return said.endpoint, said.others, said.has("os"), said.has("death")

    partners = [column for column in columns if subject(column) == subject(name)]
    return partners[0] if any(subject(name)) and len(partners) == 1 else None


def _named(source: str, columns: list[str], name: str) -> str:
    """The column that a user means, whatever its case, punctuation or coding."""
    for key in (str, column_key, lambda column: heading(column).words):
        if len(matches := [column for column in columns if key(column) == key(name)]) == 1:
            return matches[0]
    raise InputError(f"{source} has no column {name!r}. It has {some(columns, 30)}.")
