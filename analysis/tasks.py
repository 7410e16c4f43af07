"""How the analyses hand out independent pieces of work without knowing who does them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

# Like the built-in `map`, which is one: results come lazily and in the order of the items.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


def task_seeds(seed: int, purpose: str, count: int) -> list[np.random.SeedSequence]:
    """One seed for each task, so that a result cannot depend on which worker computes it.

    Each purpose has a stream of its own, and a larger count extends a smaller one.
    """
    return np.random.SeedSequence([seed, *purpose.encode()]).spawn(count)
