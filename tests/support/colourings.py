"""Discrepancy by its definition, in Python's own integers and fractions."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from hypothesis import strategies as st


def value(rows, colouring, norm, columns=None):
    columns = range(len(rows[0])) if columns is None else columns
    sums = [sum(row[j] * b for j, b in zip(columns, colouring, strict=True)) for row in rows]
    return sum(x * x for x in sums) if norm == "2" else max(map(abs, sums))


def brute_disc(rows, norm, alpha=1, columns=None):
    columns = range(len(rows[0])) if columns is None else columns
    colourings = product((1, -1) if alpha == 1 else (1, 0, -1), repeat=len(columns))
    need = alpha * len(columns)
    return min(value(rows, b, norm, columns) for b in colourings if sum(map(abs, b)) >= need)


def brute_herdisc(rows, norm, alpha=1):
    width, best = len(rows[0]), {}
    for b in product((1, 0, -1), repeat=width):
        support = sum(abs(sign) << j for j, sign in enumerate(b))
        best[support] = min(best.get(support, math.inf), value(rows, b, norm))
    return max(
        min(
            least
            for support, least in best.items()
            if support & ~subset == 0 and support.bit_count() >= alpha * subset.bit_count()
        )
        for subset in range(1, 2**width)
    )


def random_binary(rows, columns, seed=0):
    return np.random.default_rng(seed).integers(0, 2, (rows, columns))


ENTRIES = [
    st.integers(0, 1),
    st.integers(-3, 3),
    st.integers(-20000, 20000),
    st.builds(Fraction, st.integers(-9, 9), st.integers(1, 7)),
    # Ties that floating point cannot break, at the edges of each width of integer.
    *(
        st.builds(lambda a, b, size=size: a * size + b, st.integers(-1, 1), st.integers(-2, 2))
        for size in (2**13, 2**15, 2**31, 2**57, 2**63, 10**200)
    ),
]
norms = st.sampled_from(["inf", "2"])
alphas = st.sampled_from([1, 1, 1, *map(Fraction, ["1/2", "1/3", "3/4", "9/10", "1/10", "0"])])


@st.composite
def matrices(draw, most_columns=6, entries=ENTRIES):
    entry, width = draw(st.sampled_from(entries)), draw(st.integers(1, most_columns))
    return draw(st.lists(st.lists(entry, min_size=width, max_size=width), min_size=1, max_size=7))
