"""The arrays that the tabu and block cover kernels work in."""

from typing import Any

import numpy as np

from certbound.discrepancy import cover_kernel
from certbound.discrepancy.lanes import LANES, blank
from certbound.discrepancy.problem import Array, Problem
from certbound.discrepancy.rounding import Rounded

_LOW_BITS = 11
_POOL = 32
_PAIRS = 600
_STEPS = 400
_POOL_BYTES = 2**26


def improve(
    problem: Problem, rounded: Rounded, start: Array, goal: int, steps: int, seed: int
) -> Array:
    """The best colouring that a tabu search from `start` meets, judged on rounded entries."""
    width = problem.width
    scratch, image = blank(5, width + 1, np.int32), blank(1, rounded.columns.shape[1], np.int16)
    scratch[cover_kernel.SIGNS, :width] = scratch[cover_kernel.BEST, :width] = start
    scratch[cover_kernel.MEMBERS, :width] = np.arange(width)
    levels = rounded.nearest(problem.value(start) - 1), rounded.nearest(goal)
    tables = rounded.gram, rounded.columns, scratch, image
    cover_kernel.tabu(*tables, width, problem.need, *levels, steps, seed)
    return scratch[cover_kernel.BEST, :width].astype(np.int64)


class Sweeper:
    """One thread's pass over column subsets, in the order of their masks."""

    def __init__(self, problem: Problem, rounded: Rounded, record: Array) -> None:
        width, height = problem.width, rounded.columns.shape[1]
        pool, low_bits = _POOL, min(_LOW_BITS, (width + 1) // 2)
        while pool > 2 and 2 * height * pool * (2**low_bits + width) > _POOL_BYTES:
            pool, low_bits = pool * 2 // 3, max(1, low_bits - 1)
        self.block = 2**low_bits
        pools = self.block + width - low_bits + 1
        ranks = np.indices((pool, pool)).reshape(2, -1).T
        self._position = blank(1, 2, np.int64)[0]
        self._budget = max(1, 2**26 // (height + LANES))
        needs = np.array([problem.need_of(size) for size in range(width + 1)])
        sizes = np.bitwise_count(np.arange(self.block)).astype(np.int64)
        # Where one column less needs as many signs, the smaller subset's colouring serves.
        matters = np.diff(needs, prepend=0) > 0
        wanted = blank(width - low_bits + 1, self.block + 1, np.uint16)
        for depth, row in enumerate(wanted):
            lows = np.flatnonzero(matters[depth + sizes])
            row[: len(lows)], row[-1] = lows, len(lows)
        low_signs = blank(pool * pools + 1, LANES, np.int32)
        low_signs[-1, :low_bits] = 1
        flips = np.full(self.block, -1, np.int8)
        facts: Array = np.zeros((pool * pools, 4), np.int64)
        counts: Array = np.zeros(pools, np.int64)
        self._arrays: tuple[Array, ...] = (
            rounded.gram,
            rounded.columns,
            needs,
            sizes,
            wanted,
            ranks[np.argsort((ranks + 1).prod(axis=1), kind="stable")[:_PAIRS]],
            facts,
            blank(pool * pools, width, np.int32),
            blank(pool * pools, height, np.int16),
            counts,
            blank(1, pool + 1, np.int64)[0],
            low_signs,
            blank(1, self.block + 1, np.uint16)[0],
            flips,
            blank(5, width + 1, np.int32),
            blank(1, height, np.int16),
            record,
            self._position,
        )

    def advance(self, start: int, stop: int, threshold: int) -> tuple[int, bool]:
        """The first subset from `start` that is not dismissed yet, and whether it resisted."""
        self._position[0] = start
        arguments: tuple[Any, ...] = (*self._arrays, stop, threshold, _STEPS, self._budget)
        outcome = cover_kernel.sweep(*arguments)
        return int(self._position[0]), outcome == cover_kernel.HARD
