"""The compiled loops of super-paramagnetic clustering: its graph, and its Potts model's sampler."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

STATES = 20


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def neighbours_and_tree(
    points: NDArray[np.float64], count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each point's `count` nearest others, and its parent in the minimum spanning tree.

    Prim's algorithm visits each point once, so one row of distances at a time serves both and
    memory grows only with the number of points. Point 0 is the root. Ties go to the earlier point.
    """
    size, dimensions = points.shape
    nearest = np.empty((size, count), np.int64)
    lengths = np.empty(count)
    parent = np.zeros(size, np.int64)
    reach = np.full(size, np.inf)
    outside = np.ones(size, np.bool_)
    point = 0
    for _ in range(size):
        outside[point] = False
        lengths[:] = np.inf
        closest, shortest = 0, np.inf
        for other in range(size):
            length = 0.0
            for dimension in range(dimensions):
                length += (points[point, dimension] - points[other, dimension]) ** 2
            if length < lengths[-1] and other != point:
                slot = count - 1
                while slot > 0 and lengths[slot - 1] > length:
                    lengths[slot], nearest[point, slot] = (
                        lengths[slot - 1],
                        nearest[point, slot - 1],
                    )
                    slot -= 1
                lengths[slot], nearest[point, slot] = length, other
            if outside[other]:
                if length < reach[other]:
                    reach[other], parent[other] = length, point
                if reach[other] < shortest:
                    closest, shortest = other, reach[other]
        point = closest
    return nearest, parent


@njit(cache=True, nogil=True)
def swendsen_wang(
    first: NDArray[np.uint32],
    second: NDArray[np.uint32],
    chance: NDArray[np.float64],
    spins: NDArray[np.uint32],
    sweeps: int,
    discard: int,
    seed: np.uint64,
) -> NDArray[np.float64]:
    """Sample the Potts model (Swendsen and Wang 1987), updating `spins` in place.

    In a sweep, edge e freezes with probability ``chance[e]`` if its ends have one spin, and each
    group of points that frozen edges connect draws a new spin.

    Returns
    -------
    For each edge, the share of the sweeps after the first `discard` with its ends in one group.
    """
    size, edges = len(spins), len(first)
    limit = (chance * 2.0**32).astype(np.uint64)
    together = np.zeros(edges, np.uint32)
    frozen = np.empty(edges, np.uint32)
    group = np.empty(size, np.uint32)
    state = seed
    for sweep in range(sweeps):
        # Whether an edge freezes cannot be predicted, so the list is filled without a branch.
        count = np.uint32(0)
        for edge in range(edges):
            state, draw = _random(state)
            frozen[count] = edge
            count += np.uint32((spins[first[edge]] == spins[second[edge]]) & (draw < limit[edge]))
        for point in range(size):
            group[point] = point
        for position in range(count):
            _unite(group, first[frozen[position]], second[frozen[position]])
        # A parent precedes its children, so one pass takes each point to its root and its spin.
        for point in range(size):
            state, draw = _random(state)
            spins[point] = (draw * np.uint64(STATES)) >> np.uint64(32)
            group[point] = group[group[point]]
            spins[point] = spins[group[point]]
        if sweep >= discard:
            for edge in range(edges):
                together[edge] += group[first[edge]] == group[second[edge]]
    return together / (sweeps - discard)


@njit(inline="always")
def _unite(parent: NDArray[np.uint32], a: Any, b: Any) -> None:
    """Rem's union with splicing (Patwary, Blair and Manne 2010); the lowest point is the root."""
    while parent[a] != parent[b]:
        if parent[a] < parent[b]:
            a, b = b, a
        above = parent[a]
        parent[a] = parent[b]
        a = above


@njit(inline="always")
def _random(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """SplitMix64's next state and 32 random bits; a call to NumPy's generator cannot be inlined."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, bits >> np.uint64(32)
