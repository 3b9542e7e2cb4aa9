"""Bounds that you can trust. The names in `__all__` are the public API; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from certbound.errors import CertboundError, InputError
from certbound.interval import Evidence, Interval

if TYPE_CHECKING:
    from certbound.certify.certificate import check

# Loaded on first use: sympy, cvxpy and numba each take a second or more to import.
_LAZY = {
    "check": "certify.certificate",
}

__all__ = ["CertboundError", "Evidence", "InputError", "Interval", "check"]


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'certbound' has no attribute {name!r}")
    return getattr(import_module(f"certbound.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
