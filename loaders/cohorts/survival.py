"""Find the survival columns of a clinical table, and read them as days and events."""

import logging
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..headers import column_key
from ..numbers import is_missing, to_numbers
from .audit import some

log = logging.getLogger(__name__)

DAYS = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

_UNIT = r"((in)?(days?|weeks?|months?|years?|yrs?)|mos?|d|m|y)?"
_OVERALL = r"(os|overallsurvival|survival|surv)"
# From the most to the least telling. A bare "OS" is the event beside OS.time, else the time.
_TIMES = (
    rf"time{_UNIT}",
    rf"(?!os$){_OVERALL}(time)?{_UNIT}|(time|days|months|years){_OVERALL}",
    r"daystodeath|deathdaysto",
    rf"(futime|timetoevent|(follow|followup|fu)(time)?|duration){_UNIT}|days|months|years",
    r"os",
)
_EVENTS = (
    r"event",
    rf"{_OVERALL}(status|event|ind|indicator)|(status|event){_OVERALL}",
    r"os",
    r"vitalstatus|fustat|death(event|status|observed)?|eventdeath|dead|died|deceased",
    r"status",
    rf"{_OVERALL}?(cens|censor|censored|censoring|censorship)|alive|living",
)
_FOLLOW_UP = re.compile(r"days(to)?lastfollowup|lastcontactdaysto")
_REVERSED = re.compile(r"cens|alive|living")
_GDC_PARTS = r"(cases|demographic|diagnoses|follow_ups)"
_YES = ("1", "true", "t", "yes", "y", "dead", "deceased", "died", "death", "event")
_NO = ("0", "false", "f", "no", "n", "alive", "living", "censored")

Place = Callable[[int, str], str]


class SurvivalColumns(NamedTuple):
    """`follow_up` holds the living's times where `time` has only those of the dead.

    `value` is the one cell value that means an event, where the user has named it.
    """

    time: str
    event: str
    follow_up: tuple[str, ...] = ()
    value: str | None = None


def find_survival(
    source: str, columns: list[str], *, time: str | None, event: str | None
) -> SurvivalColumns | None:
    """The columns of overall survival, or those asked for; None if the table has none."""
    value = None
    if event and event not in columns and "=" in event:
        event, _, value = event.rpartition("=")
    time, event = (name and _named(source, columns, name) for name in (time, event))
    follow_up = tuple(name for name in columns if _FOLLOW_UP.fullmatch(_key(name)))
    deaths = [name for name in columns if re.fullmatch(_TIMES[2], _key(name))]
    if time in follow_up and deaths:
        time = deaths[0]
    # Half of another endpoint must not be paired with the other half of overall survival.
    if time and not event:
        event = _partner(columns, time, _TIMES)
        if not event and not _is_among(time, _TIMES):
            raise InputError(f"{source}: give --event too, the column that belongs to {time}.")
    elif event and not time:
        time = _partner(columns, event, _EVENTS)
        if not time and not _is_among(event, _EVENTS):
            raise InputError(f"{source}: give --time too, the column that belongs to {event}.")
    time = time or _best(source, [name for name in columns if name != event], _TIMES, "--time")
    event = event or (time and _partner(columns, time, _TIMES))
    event = event or _best(source, [name for name in columns if name != time], _EVENTS, "--event")
    if time and event and time != event:
        return SurvivalColumns(time, event, follow_up if time in deaths else (), value)
    if time or (event and _key(event) != "status"):
        raise InputError(
            f"{source} has {time or event}, but no column that is clearly its "
            f"{'event' if time else 'time'} among {some(columns, 12)}. Give --time and --event."
        )
    return None


def read_survival(
    cells: pd.DataFrame, columns: SurvivalColumns, place: Place, *, unit: str | None
) -> pd.DataFrame:
    """`time` in days and `event` for each row of text, NaN where either is not given."""
    events = _events(cells[columns.event], columns, place)
    times = _times(cells[columns.time], place)
    if columns.follow_up:
        contradicted = (events == 0) & (times >= 0)
        if contradicted.any():
            raise InputError(
                f"{place(int(contradicted.argmax()), columns.time)}: a day of death for a patient "
                f"whom {columns.event} calls alive. Correct one of them."
            )
        # A dead patient's last follow-up is not the day of death, so it is never used.
        seen = [_times(cells[name].where(events == 0, ""), place) for name in columns.follow_up]
        times = np.where(events == 1, times, np.fmax.reduce(seen))
    living = events == 0
    if living.sum() > 2 and np.isnan(times[living]).all() and not np.isnan(times).all():
        raise InputError(
            f"{place(int(living.argmax()), columns.time)}: only the dead have a time. Give --time "
            "a column that also holds the last follow-up of the living."
        )
    if set(times[~np.isnan(times)]) == {0, 1}:
        raise InputError(f"{place(0, columns.time)}: this column holds only 0 and 1. Give --time.")
    unit = unit or _stated_unit(cells, columns.time)
    if unit is None and 0 < np.fmax.reduce(times) < 365:
        log.warning(
            "%s is read as days, but none reaches a year. If it is not days, give --time-unit.",
            columns.time,
        )
    if (unit := unit or "days") not in DAYS:
        raise InputError(f"--time-unit must be one of {', '.join(DAYS)}; got {unit!r}.")
    return pd.DataFrame({"time": times * DAYS[unit], "event": events}, index=cells.index)


def _key(name: str) -> str:
    """The key of a column, without the name of the GDC table that it came from."""
    return column_key(re.sub(rf"^{_GDC_PARTS}\.|\.{_GDC_PARTS}$", "", name))


def _named(source: str, columns: list[str], name: str) -> str:
    matches = [name] if name in columns else [c for c in columns if _key(c) == _key(name)]
    if len(matches) != 1:
        raise InputError(f"{source} has no column {name!r}. It has {some(columns, 30)}.")
    return matches[0]


def _is_among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(re.fullmatch(pattern, _key(name)) for pattern in patterns)


def _partner(columns: list[str], name: str, own_kind: tuple[str, ...]) -> str | None:
    """The other column of an endpoint: PFI for PFI.time, DFS_MONTHS for DFS_STATUS."""
    times, events = "time|days|months|years", "event|status|ind|"
    own, other = (times, events) if own_kind is _TIMES else (events, times)
    stem = re.sub(rf"({own})$", "", _key(name))
    found = [c for c in columns if c != name and re.fullmatch(rf"{stem}({other})", _key(c))]
    return found[0] if stem and len(found) == 1 else None


def _best(source: str, columns: list[str], patterns: tuple[str, ...], option: str) -> str | None:
    for pattern in patterns:
        found = sorted(name for name in columns if re.fullmatch(pattern, _key(name)))
        # One time in several units is not a choice between endpoints.
        if len(found) > 1 and not (patterns is _TIMES and all(map(_unit_in, found))):
            raise InputError(f"{source} has both {' and '.join(found)}. Choose with {option}.")
        if found:
            return found[0]
    return None


def _unit_in(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    short = {"days": "d", "weeks": "wks?", "months": "mos?|m", "years": "yrs?|y"}
    for unit, letters in short.items():
        if re.search(rf"{unit[:-1]}|[\W_]({letters})\W?$", words):
            return unit
    return None


def _stated_unit(cells: pd.DataFrame, time: str) -> str | None:
    """The unit in the column's name, or in a column beside it such as Xena's OS.unit."""
    keys = {_key(time).removesuffix("time") + "unit", _key(time) + "unit"}
    stated = {_unit_in(cell) for name in cells if _key(str(name)) in keys for cell in cells[name]}
    if len(stated := stated - {None}) > 1:
        raise InputError(f"The clinical table gives {time} in several units. Convert it to one.")
    return _unit_in(time) or next(iter(stated), None)


def _times(cells: pd.Series, place: Place) -> np.ndarray:
    name = str(cells.name)
    times = to_numbers(cells, lambda row: place(row, name))
    wrong = (times < 0) | np.isinf(times)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{place(row, name)}: the time {cells.iloc[row]} is "
            f"{'negative' if times[row] < 0 else 'infinite'}. Correct it, or leave the cell empty."
        )
    return times


def _events(cells: pd.Series, columns: SurvivalColumns, place: Place) -> np.ndarray:
    words = cells.str.lower().str.replace(r"^(\d)[.,]0+$", r"\1", regex=True)
    missing = is_missing(cells)
    if columns.value is not None:
        chosen = (words == columns.value.lower()).to_numpy()
        if not chosen.any():
            raise InputError(f"--event: no patient has {columns.value!r} in {columns.event}.")
        return np.where(missing, np.nan, chosen)
    # cBioPortal writes 1:DECEASED and 0:LIVING.
    words = words.str.replace(r"^([01]) ?:.*", r"\1", regex=True)
    yes, no = words.isin(_YES).to_numpy(), words.isin(_NO).to_numpy()
    unclear = ~(yes | no | missing)
    if _REVERSED.search(_key(columns.event)):
        unclear |= ~missing & (words.str.len() < 4).to_numpy() | words.isin(["true", "false"])
    if unclear.any():
        row = int(unclear.argmax())
        raise InputError(
            f"{place(row, columns.event)}: {cells.iloc[row]!r} does not clearly say whether the "
            "event happened. Use 1 and 0, or name the value that means an event with "
            f"--event {columns.event}=VALUE."
        )
    return np.where(missing, np.nan, yes)
