"""Bounds that you can trust. The names in `__all__` are the public API; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

from certbound.errors import CertboundError, InputError
from certbound.interval import Evidence, Interval

if TYPE_CHECKING:
    from certbound import privacy, rules
    from certbound.certify.certificate import check
    from certbound.certify.smt.small_instances import smt
    from certbound.certify.smt.theorems import theorems
    from certbound.discrepancy.api import disc, herdisc
    from certbound.discrepancy.families import family
    from certbound.discrepancy.range_spaces import ranges
    from certbound.instance import Instance
    from certbound.matrix import Matrix, as_matrix, read_matrix
    from certbound.sdp.gamma2 import gamma2
    from certbound.studies.coefficient import kappa
    from certbound.studies.conjectures import prove
    from certbound.studies.verification import verify
    from certbound.symbolic.catalogue import bounds

# Loaded on first use: sympy, cvxpy and numba each take a second or more to import.
_LAZY = {
    "verify": "studies.verification",
    "kappa": "studies.coefficient",
    "check": "certify.certificate",
    "bounds": "symbolic.catalogue",
    "disc": "discrepancy.api",
    "herdisc": "discrepancy.api",
    "gamma2": "sdp.gamma2",
    "ranges": "discrepancy.range_spaces",
    "family": "discrepancy.families",
    "Matrix": "matrix",
    "as_matrix": "matrix",
    "read_matrix": "matrix",
    "Instance": "instance",
    "theorems": "certify.smt.theorems",
    "smt": "certify.smt.small_instances",
    "prove": "studies.conjectures",
}

__all__ = [
    "CertboundError",
    "Evidence",
    "InputError",
    "Instance",
    "Interval",
    "Matrix",
    "as_matrix",
    "bounds",
    "check",
    "disc",
    "family",
    "gamma2",
    "herdisc",
    "kappa",
    "privacy",
    "prove",
    "ranges",
    "read_matrix",
    "rules",
    "smt",
    "theorems",
    "verify",
]


def __getattr__(name: str) -> object:
    if name in ("privacy", "rules"):
        return import_module(f"certbound.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'certbound' has no attribute {name!r}")
    return getattr(import_module(f"certbound.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
