"""The record of what became of each sample, feature and column."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd

AUDIT_COLUMNS = ("input", "what", "name", "action", "reason")


@dataclass(frozen=True)
class Audit:
    """Collects the notes on one input. Those made by `of` share one list."""

    input: str = ""
    rows: list[tuple[str, ...]] = field(default_factory=list)

    def of(self, input: str) -> "Audit":
        """The same record, for notes on another input."""
        return Audit(input, self.rows)

    def note(self, what: str, names: Iterable[str], action: str, reason: str) -> None:
        """Record one action, and its reason, for each of the names."""
        self.rows.extend((self.input, what, name, action, reason) for name in names)

    def grouped(self) -> dict[tuple[str, ...], list[str]]:
        """The names for each input, action and reason, without the details after a colon."""
        groups = defaultdict(list)
        for input, _, name, action, reason in sorted(self.rows):
            groups[input, action, reason.partition(":")[0]].append(name)
        return groups

    def table(self) -> pd.DataFrame:
        """Every note, in an order that does not depend on that of the files."""
        return pd.DataFrame(sorted(self.rows), columns=list(AUDIT_COLUMNS))


def some(names: Iterable[object], limit: int = 3) -> str:
    """The first few names, for a message."""
    first = [str(name) for name in islice(names, limit + 1)]
    return ", ".join(first[:limit]) + (", ..." if len(first) > limit else "")
