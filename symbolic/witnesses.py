"""The explicit inputs behind the published lower bounds. All lie on a line."""

import math
from dataclasses import dataclass
from fractions import Fraction

from certbound.errors import InputError
from certbound.exact import Extended, to_fraction
from certbound.instance import Instance
from certbound.symbolic.entry import Bound
from certbound.symbolic.published import (
    KRUM_LOWER,
    MULTIKRUM_FULL_LOWER,
    MULTIKRUM_LOWER,
    UNIVERSAL_LOWER,
)


@dataclass(frozen=True)
class Witness:
    """An input whose ratio, by the rule's definition, shows that `bound` holds."""

    bound: Bound
    points: tuple[tuple[Fraction, ...], ...]
    """n rows, the first n − f honest."""
    selection: tuple[int, ...] | None
    """The rows that Krum or MultiKrum selects, ties going the adversary's way."""
    ratio: Extended
    """The ratio in closed form: the bound's value at ε = 0, or inf."""


def witnesses(instance: Instance, *, epsilon: Fraction | int | str = 0) -> tuple[Witness, ...]:
    """A witness for each published lower bound that applies, unless its ratio would be 0/0.

    With ε = 0 the MultiKrum witnesses reach their bounds through a tie. With 0 < ε < 1 that tie is
    broken, and the ratio tends to the bound as ε → 0.
    """
    shift = to_fraction(epsilon, "epsilon")
    if not 0 <= shift < 1:
        raise InputError(f"epsilon is {shift}: choose 0 ≤ epsilon < 1")
    found = []
    if UNIVERSAL_LOWER.evaluate(instance).applies and instance.f >= 1:
        found.append(_two_honest_sets(instance))
    if KRUM_LOWER.evaluate(instance).applies and instance.n >= 3:
        found.append(_minority_of_ones(instance))
    for bound in (MULTIKRUM_LOWER, MULTIKRUM_FULL_LOWER):
        if bound.evaluate(instance).applies and instance.f >= 1:
            found.append(_three_clusters(bound, instance, 1 - shift))
    return tuple(found)


def _line(*clusters: tuple[int, Fraction | int]) -> tuple[tuple[Fraction, ...], ...]:
    return tuple((Fraction(place),) for size, place in clusters for _ in range(size))


def _two_honest_sets(instance: Instance) -> Witness:
    """n − f zeros and f ones. The honest set is the one on which the rule does worse."""
    n, f, m = instance.n, instance.f, instance.m
    if instance.rule == "mean" or (m is not None and m > n - f):
        selection = None if m is None else tuple(range(m))
        return Witness(UNIVERSAL_LOWER, _line((n - f, 0), (f, 1)), selection, math.inf)
    selection = None if m is None else tuple(range(f, f + m))
    return Witness(UNIVERSAL_LOWER, _line((f, 1), (n - f, 0)), selection, Fraction(f, n - 2 * f))


def _minority_of_ones(instance: Instance) -> Witness:
    ones = (instance.n - 1) // 2
    points = _line((ones, 1), (instance.n - ones, 0))
    return Witness(KRUM_LOWER, points, (ones,), Fraction(ones, instance.honest - ones))


def _three_clusters(bound: Bound, instance: Instance, place: Fraction) -> Witness:
    """Honest points at −1 and 0, adversaries at `place`. Zeros are selected first, then they."""
    n, f, m = instance.n, instance.f, instance.m
    assert m is not None
    zeros = n - 2 * f
    error = Fraction(f, n - f) + place * max(0, m - zeros) / m
    variance = Fraction(f * zeros, (n - f) ** 2)
    points = _line((f, -1), (zeros, 0), (f, place))
    return Witness(bound, points, tuple(range(f, f + m)), error**2 / variance)
