"""Colours for the levels of clinical columns: a level has one colour wherever it appears."""

from collections import Counter, defaultdict

import pandas as pd

from ...study.clinical.columns import as_levels
from ...study.results import Study

UNKNOWN = "#FFFFFF"
# A column with more levels than this is not told apart by colour.
MOST_LEVELS = 12
_ABSENT, _PRESENT, _OTHER = "#D5DAE0", "#323F4B", "#9AA5B1"
PLAIN_LEVELS = {
    **dict.fromkeys(("negative", "neg", "no", "false", "absent", "wt", "wild type", "0"), _ABSENT),
    **dict.fromkeys(
        ("positive", "pos", "yes", "true", "present", "mutant", "mutated", "1"), _PRESENT
    ),
}
# Dark and light by turns, and unlike the groups' colours.
_PALETTE = (
    *("#4B2E83", "#F4A582", "#1B6B6F", "#C2A5CF", "#A61C3C", "#A6D8C8"),
    *("#7A5B1E", "#F2DE8A", "#24466B", "#B5D16F", "#C4589A", "#B3CDE8"),
)


def level_colours(study: Study) -> dict[str, str]:
    """The colour of any level, as `as_levels` writes it. Levels that share a column differ.

    A level that is the name of one of the study's groups has that group's colour.
    """
    grouping = study.grouping
    columns = [
        sorted(as_levels(pd.Series(levels[pd.notna(levels)])))
        for levels in (values.unique() for _, values in study.cohort.clinical.items())
        if pd.notna(levels).sum() <= MOST_LEVELS
    ]
    beside: dict[str, set[str]] = defaultdict(set)
    for column in columns:
        for level in column:
            beside[level].update(column)
    colours = defaultdict(lambda: _OTHER)
    colours |= {grouping.name(number): grouping.colour(number) for number in grouping.numbers}
    for level, others in beside.items():
        taken = {colours[other] for other in others if other in colours}
        # The least used first, so that neighbouring columns differ too.
        uses = Counter(colours.values())
        choices = (PLAIN_LEVELS.get(level.casefold()), *sorted(_PALETTE, key=uses.__getitem__))
        colours.setdefault(level, next((c for c in choices if c and c not in taken), _OTHER))
    return colours
