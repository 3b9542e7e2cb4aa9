"""Reading untrusted JSON values. Whatever is not exactly as documented is refused."""

import re
from fractions import Fraction
from typing import Any

MAX_DIGITS = 1000
_RATIONAL = re.compile(r"-?[0-9]+(/[1-9][0-9]*)?")


class Invalid(Exception):
    """The certificate does not prove its claim. The message says why."""


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise Invalid(reason)


def shown(value: Any) -> str:
    """A few characters for a message. `repr` fails on very long integers and very deep lists."""
    plain = value is None or type(value) in (str, bool, float)
    short = type(value) is int and value.bit_length() <= 64
    return repr(value)[:40] if plain or short else f"({type(value).__name__})"


def record(value: Any, what: str, keys: str, optional: str = "") -> dict[str, Any]:
    """An object with just these space-separated keys, so that no claim goes unread."""
    require(type(value) is dict, f"{what} is not an object")
    for key in keys.split():
        require(key in value, f"{what} has no {key!r}")
    allowed = keys.split() + optional.split()
    for key in value:
        require(key in allowed, f"{what} has the unknown key {shown(key)}")
    return dict(value)


def array(value: Any, what: str, least: int, most: int) -> list[Any]:
    require(type(value) is list, f"{what} is not a list")
    wanted = least if least == most else f"{least} to {most}"
    require(least <= len(value) <= most, f"{what} has {len(value)} entries, not {wanted}")
    return list(value)


def integer(value: Any, what: str, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise Invalid(f"{what} is not an integer from {least} to {most}")
    return value


def rational(value: Any, what: str) -> Fraction:
    """A string such as "-72/5"."""
    require(type(value) is str, f'{what} is not a string such as "72/5"')
    require(len(value) <= MAX_DIGITS, f"{what} is longer than {MAX_DIGITS} characters")
    require(_RATIONAL.fullmatch(value) is not None, f'{what} is not a fraction such as "72/5"')
    return Fraction(value)
