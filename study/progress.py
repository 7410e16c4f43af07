"""Progress of long work, shown on standard error when that is a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def track(items: Iterable[T], description: str, *, total: int | None = None) -> Iterable[T]:
    """Yield the items while a progress bar counts them."""
    if not sys.stderr.isatty():
        return items
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    return progress.track(
        items, escape(description), total=total, console=Console(stderr=True), transient=True
    )
