import math
import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from certbound.symbolic.surds import compare, enclosure, sign, square_root, to_sympy

root = square_root


def test_equal_numbers_written_differently_are_equal():
    assert root(2) + root(3) == root(5 + 2 * root(6))
    assert root(3 + 2 * root(2)) - root(2) == 1
    assert root(211 * 211 * 223) == 211 * root(223)
    assert root(2) * root(8) == Fraction(4)
    assert isinstance(root(2) * root(8), Fraction)


def test_differences_far_below_float_precision_are_seen():
    big = 10**60
    assert root(big + 1) + root(big - 1) < 2 * root(big)
    assert root(2) + root(3) < root(5 + 2 * root(6) + Fraction(1, 10**200))


def test_comparisons_with_fractions_and_infinity():
    assert Fraction(7, 5) < root(2) < Fraction(3, 2) < math.inf
    assert root(2) < math.inf and math.inf > root(2) and root(2) != math.inf
    assert compare(math.inf, math.inf) == 0
    assert (compare(math.inf, root(2)), compare(root(2), math.inf)) == (1, -1)


def test_division_when_a_root_hides_a_simpler_number():
    hidden = root(3 + 2 * root(2))
    assert 1 / (hidden + 1 + root(2)) == (root(2) - 1) / 2
    with pytest.raises(ZeroDivisionError):
        1 / (hidden - 1 - root(2))
    assert math.floor(hidden - root(2)) == math.ceil(hidden - root(2)) == 1
    assert enclosure(hidden - 1 - root(2)) == (0, 0)


def test_floats_and_negative_radicands_are_refused():
    with pytest.raises(TypeError):
        root(2) + 0.5
    with pytest.raises(ValueError, match="negative"):
        root(1 - root(2))


def test_a_number_survives_pickling():
    assert pickle.loads(pickle.dumps(root(1 + root(7)))) ** 2 == 1 + root(7)


def _combine(parts):
    (a, x), (b, y), operation = parts
    if operation == "/" and b != 0:
        return a / b, x / y
    if operation == "√":
        return root(a * a + b * b + 1), sympy.sqrt(x * x + y * y + 1)
    return (a * b, x * y) if operation == "*" else (a - b, x - y)


numbers = st.recursive(
    st.integers(0, 500).map(lambda whole: (root(whole), sympy.sqrt(whole))),
    lambda inner: st.tuples(inner, inner, st.sampled_from("-*/√")).map(_combine),
    max_leaves=5,
)


@given(numbers)
def test_arithmetic_agrees_with_sympy_at_high_precision(pair):
    ours, theirs = pair
    reference = Fraction(str(sympy.N(theirs, 70)))
    low, high = enclosure(ours, digits=30)
    slack = Fraction(1, 10**50)
    assert low - slack <= reference <= high + slack
    assert high - low <= abs(reference) / 10**30
    assert abs(sympy.N(to_sympy(ours), 70) - sympy.N(theirs, 70)) < 1e-50
    assert sign(ours) == (0 if abs(reference) < slack else sign(reference))
