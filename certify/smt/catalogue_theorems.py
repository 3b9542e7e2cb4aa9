"""How the catalogue's formulas relate to each other. See proofs_notes/catalogue-relations.md."""

from collections.abc import Iterator
from itertools import product

from sympy import And, Eq, Implies, Integer, Min, Symbol, sqrt, symbols

from certbound.certify.smt.envelope import ENVELOPES
from certbound.certify.smt.theorem import ADMISSIBLE, Obligation, Theorem, hypotheses_of
from certbound.symbolic.entry import Bound, f, m, n
from certbound.symbolic.evaluation import Expression
from certbound.symbolic.published import (
    KRUM_LOWER,
    KRUM_UPPER,
    MULTIKRUM_FULL_LOWER,
    MULTIKRUM_LOWER,
    MULTIKRUM_UPPER,
    PUBLISHED,
    TRANSITION,
    UNIVERSAL_LOWER,
    C,
    K,
)

_PAGE = "catalogue-relations.md"

p, q, x, y, roots, c, count = symbols("p q x y roots c count", real=True)


_MULTIPLES_OF_K = {
    UNIVERSAL_LOWER.name: Integer(1),
    KRUM_LOWER.name: Integer(2),
    MULTIKRUM_LOWER.name: 4 * f / (n - f),
    MULTIKRUM_FULL_LOWER.name: 4 * f / (n - f),
}
"""Stepping stones between a lower bound and an envelope, which keep cvc5 quick too."""


def ordering_steps(entries: tuple[Bound, ...]) -> Iterator[Obligation]:
    """lower ≤ upper, for each pair that shares a rule."""
    for lower, upper in product(entries, repeat=2):
        if (lower.side, upper.side) != ("lower", "upper") or set(lower.rules).isdisjoint(
            upper.rules
        ):
            continue
        known = hypotheses_of(lower, upper)
        if upper.name not in ENVELOPES:
            title = f"{lower.name} <= {upper.name}"
            yield Obligation(title, known, lower.expression <= upper.expression)
            continue
        multiple = _MULTIPLES_OF_K.get(lower.name, lower.expression / K)
        yield from _below_multiple(lower, multiple)
        yield Obligation(
            f"K * {multiple} <= {upper.name} where {lower.name} applies",
            known,
            And(multiple <= ENVELOPES[upper.name].below, *ADMISSIBLE),
        )


def _below_multiple(lower: Bound, multiple: Expression) -> Iterator[Obligation]:
    known, title = hypotheses_of(lower), f"{lower.name} <= K * {multiple}"
    if lower is not MULTIKRUM_LOWER:
        yield Obligation(title, known, lower.expression <= K * multiple)
        return
    # It is (f/(n − f) + share)² over a variance, with 0 ≤ share ≤ f/(n − f).
    share = (m - Min(m, n - 2 * f)) / m
    inverse = (n - f) ** 2 / (f * (n - 2 * f))
    yield Obligation(f"{title}: the share", known, And(share >= 0, share <= f / (n - f)))
    yield Obligation(f"{title}: the square", (x >= 0, x <= y), (y + x) ** 2 <= 4 * y**2)
    yield Obligation(
        f"{title}: the factor",
        known,
        And(
            Eq(lower.expression, inverse * (f / (n - f) + share) ** 2),
            Eq(inverse * 4 * (f / (n - f)) ** 2, K * multiple),
            inverse > 0,
        ),
    )


def _monotone_steps() -> Iterator[Obligation]:
    later = Symbol("later", integer=True)
    for name, envelope in ENVELOPES.items():
        yield envelope.shape()
        terms = ((n - 2 * f) / m, envelope.share)
        yield Obligation(
            f"no term of {name} grows with m",
            (*ADMISSIBLE, later >= m),
            And(*(term.xreplace({m: later}) <= term for term in terms)),
        )
        yield Obligation(
            f"{name} grows with its branch",
            (x >= 0, x <= y),
            envelope.cap(x) ** 2 <= envelope.cap(y) ** 2,
        )
    yield Obligation("a root grows with its argument", (p >= 0, p <= q), sqrt(p) <= sqrt(q))


def _meeting_point(roots: Expression, count: Expression, c: Expression) -> Expression:
    return (roots + sqrt(roots**2 + 4 * c * count)) / (2 * c)


_POSITIVE = (roots > 0, count >= 0, c > 0)
_ROOTS = sqrt(n - 2 * f) + sqrt(2 * f)
_AT_MEETING = (*_POSITIVE, x > 0, y > 0, Eq(c * x**2, roots * x + count))

CATALOGUE_THEOREMS = (
    Theorem(
        name="lower-below-upper",
        statement="each published lower bound is at most each upper bound where both apply",
        page=_PAGE,
        obligations=(
            *dict.fromkeys(step for x in ENVELOPES.values() for step in x.obligations()),
            *dict.fromkeys(ordering_steps(PUBLISHED)),
        ),
    ),
    Theorem(
        name="multikrum-beats-6k",
        statement="the MultiKrum upper bound is below Krum's 6(n−f)/(n−2f), for every m",
        page=_PAGE,
        obligations=(
            *ENVELOPES[MULTIKRUM_UPPER.name].obligations(),
            Obligation(
                "the envelope is below 6K",
                ADMISSIBLE,
                K * ENVELOPES[MULTIKRUM_UPPER.name].above < KRUM_UPPER.expression,
            ),
        ),
    ),
    Theorem(
        name="multikrum-monotone",
        statement="neither MultiKrum upper bound grows with m",
        page=_PAGE,
        obligations=tuple(_monotone_steps()),
    ),
    Theorem(
        name="transition-point",
        statement="the two branches of the MultiKrum upper bound cross at m† and nowhere else",
        page=_PAGE,
        obligations=(
            Obligation(
                "m_dagger is the square of the quadratic formula",
                ADMISSIBLE,
                And(Eq(TRANSITION, _meeting_point(_ROOTS, f, C) ** 2), _ROOTS > 0),
            ),
            Obligation(
                "sqrt(p/y^2) is sqrt(p)/y", (p >= 0, y > 0), Eq(sqrt(p / y**2), sqrt(p) / y)
            ),
            Obligation(
                "the formula gives a positive solution",
                (*_POSITIVE, Eq(x, _meeting_point(roots, count, c))),
                And(x > 0, Eq(c * x**2, roots * x + count)),
            ),
            Obligation("the branches meet there", _AT_MEETING, Eq(roots / x + count / x**2, c)),
            Obligation(
                "the second branch is larger before, and smaller after",
                _AT_MEETING,
                And(
                    Implies(y < x, roots / y + count / y**2 > c),
                    Implies(y > x, roots / y + count / y**2 < c),
                ),
            ),
        ),
    ),
)
