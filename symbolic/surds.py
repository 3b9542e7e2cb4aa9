"""Exact arithmetic on the numbers built from fractions by + − × / and square roots.

A number is a + b√r, where a, b and r use only roots that come earlier in a fixed order. Its sign
follows from the signs of a, b and a² − b²r, so equality is decided too, with no rounding.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

import sympy

from certbound.exact import Extended

_ZERO, _ONE = Fraction(0), Fraction(1)
_SMALL_PRIMES = tuple(int(prime) for prime in sympy.primerange(200))


@dataclass(frozen=True, order=True)
class _Root:
    """The square root of a positive number. It sorts after every root inside that number."""

    depth: int
    spelling: str
    radicand: Number = field(compare=False)


@dataclass(frozen=True, eq=False, repr=False)
class Surd:
    """a + b·root. It mixes with int and Fraction, and compares exactly with them and with inf."""

    a: Number
    b: Number
    root: _Root

    def __add__(self, other: Number | int) -> Number:
        root, (a, b), (c, d) = _align(self, other)
        return _join(a + c, b + d, root)

    def __mul__(self, other: Number | int) -> Number:
        root, (a, b), (c, d) = _align(self, other)
        if _is_plain_zero(d):
            return _join(a * c, b * c, root)
        if _is_plain_zero(b):
            return _join(a * c, a * d, root)
        return _join(a * c + b * d * root.radicand, a * d + b * c, root)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Surd:
        return Surd(-self.a, -self.b, self.root)

    def __sub__(self, other: Number | int) -> Number:
        return self + -other

    def __rsub__(self, other: Number | int) -> Number:
        return -self + other

    def __truediv__(self, other: Number | int) -> Number:
        return self * (_ONE / other)

    def __rtruediv__(self, other: Number | int) -> Number:
        norm = self._norm()
        if sign(norm) != 0:
            return Surd(self.a, -self.b, self.root) * (other / norm)
        # Here a = ±b·root, so the number is 2a or 0.
        if sign(self) == 0:
            raise ZeroDivisionError("division by zero")
        return other / (2 * self.a)

    def __pow__(self, exponent: int) -> Number:
        base = self if exponent >= 0 else 1 / self
        result: Number = _ONE
        for bit in f"{abs(exponent):b}":
            result = result * result * (base if bit == "1" else 1)
        return result

    def _norm(self) -> Number:
        return self.a * self.a - self.b * self.b * self.root.radicand

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Surd | Fraction | int | float):
            return NotImplemented
        return compare(self, other) == 0

    def __lt__(self, other: Value) -> bool:
        return compare(self, other) < 0

    def __le__(self, other: Value) -> bool:
        return compare(self, other) <= 0

    def __gt__(self, other: Value) -> bool:
        return compare(self, other) > 0

    def __ge__(self, other: Value) -> bool:
        return compare(self, other) >= 0

    def __bool__(self) -> bool:
        return sign(self) != 0

    def __floor__(self) -> int:
        bits = 64
        while (ends := _enclose(self, bits))[1] - ends[0] >= 1:
            bits *= 2
        candidate = math.floor(ends[1])
        return candidate if self >= candidate else candidate - 1

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __float__(self) -> float:
        return float(enclosure(self, digits=20)[0])

    def __repr__(self) -> str:
        return str(to_sympy(self))


Number: TypeAlias = Fraction | Surd
Value: TypeAlias = Fraction | Surd | float
"""A number or `math.inf`."""


def square_root(number: Number | int) -> Number:
    """The non-negative square root. A negative number raises ValueError."""
    direction = sign(number)
    if direction < 0:
        raise ValueError("square root of a negative number")
    if direction == 0:
        return _ZERO
    if isinstance(number, Surd):
        return Surd(_ZERO, _ONE, _Root(number.root.depth + 1, _spell(number), number))
    return _integer_root(number.numerator) * _integer_root(number.denominator) / number.denominator


def sign(number: Number | int) -> int:
    """−1, 0 or 1."""
    if not isinstance(number, Surd):
        return (number > 0) - (number < 0)
    low, high = _enclose(number, 64)
    if low > 0 or high < 0:
        return sign(low)
    first, second = sign(number.a), sign(number.b)
    if first * second >= 0:
        return first or second
    return first * sign(number._norm())


def compare(left: Value, right: Value) -> int:
    """The sign of left − right, where inf equals inf."""
    if not isinstance(left, Surd) and not isinstance(right, Surd):
        return (left > right) - (left < right)
    if isinstance(left, float):
        return -compare(right, left)
    if isinstance(right, float):
        return (-1 if right > 0 else 1) if math.isinf(right) else sign(left - Fraction(right))
    return sign(left - right)


def enclosure(value: Value, *, digits: int = 12) -> tuple[Extended, Extended]:
    """Decimal fractions low ≤ value ≤ high that agree to `digits` significant digits.

    A fraction or inf is its own enclosure.
    """
    if not isinstance(value, Surd):
        return value, value
    if sign(value) == 0:
        return _ZERO, _ZERO
    bits = 64
    while True:
        low, high = _enclose(value, bits)
        size = min(abs(low), abs(high))
        if (high - low) * 10 ** (digits + 1) <= size:
            break
        bits *= 2
    magnitude = math.floor(math.log10(size.numerator) - math.log10(size.denominator))
    step = Fraction(10) ** (magnitude - digits - 1)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def to_sympy(value: Value) -> Any:
    """The same value as a sympy number."""
    if isinstance(value, Surd):
        root = sympy.sqrt(to_sympy(value.root.radicand))
        terms = sympy.Add.make_args(to_sympy(value.b))
        return sympy.Add(to_sympy(value.a), *(term * root for term in terms))
    if isinstance(value, float):
        return sympy.oo
    return sympy.Rational(value.numerator, value.denominator)


@lru_cache(maxsize=4096)
def _integer_root(whole: int) -> Number:
    """Split off small primes, so that √2·√8 comes out as the Fraction 4."""
    result: Number = _ONE
    for prime in _SMALL_PRIMES:
        power = 0
        while whole % prime == 0:
            whole, power = whole // prime, power + 1
        if power:
            result = result * prime ** (power // 2) * (_plain_root(prime) if power % 2 else 1)
    rest = math.isqrt(whole)
    return result * (rest if rest * rest == whole else _plain_root(whole))


def _plain_root(whole: int) -> Surd:
    return Surd(_ZERO, _ONE, _Root(0, hex(whole), Fraction(whole)))


def _spell(number: Number) -> str:
    if isinstance(number, Surd):
        return f"({_spell(number.a)}+{_spell(number.b)}√{number.root.spelling})"
    return f"{number.numerator:x}/{number.denominator:x}"


def _align(
    left: Surd, right: Number | int
) -> tuple[_Root, tuple[Number, Number], tuple[Number, Number]]:
    """Write both numbers over the last root that either of them uses."""
    if not isinstance(right, Surd | Fraction | int):
        raise TypeError(f"{type(right).__name__} cannot enter exact arithmetic")
    if not isinstance(right, Surd):
        return left.root, (left.a, left.b), (Fraction(right), _ZERO)
    if right.root == left.root:
        return left.root, (left.a, left.b), (right.a, right.b)
    if right.root < left.root:
        return left.root, (left.a, left.b), (right, _ZERO)
    return right.root, (left, _ZERO), (right.a, right.b)


def _is_plain_zero(number: Number) -> bool:
    return not isinstance(number, Surd) and number == 0


def _join(a: Number, b: Number, root: _Root) -> Number:
    return a if _is_plain_zero(b) else Surd(a, b, root)


def _enclose(number: Number, bits: int) -> tuple[Fraction, Fraction]:
    low, high = _scaled_enclosure(number, bits)
    return Fraction(low, 1 << bits), Fraction(high, 1 << bits)


def _scaled_enclosure(number: Number, bits: int) -> tuple[int, int]:
    """Integers low ≤ number · 2^bits ≤ high."""
    if not isinstance(number, Surd):
        low, remainder = divmod(number.numerator << bits, number.denominator)
        return low, low + (remainder != 0)
    low, high = _scaled_enclosure(number.root.radicand, bits)
    roots = math.isqrt(max(low, 0) << bits), math.isqrt(high << bits) + 1
    products = [b * root for b in _scaled_enclosure(number.b, bits) for root in roots]
    low, high = _scaled_enclosure(number.a, bits)
    return low + (min(products) >> bits), high + (max(products) >> bits) + 1
