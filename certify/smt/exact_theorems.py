"""The machine-checked steps behind the entries of `certbound.symbolic.exact_values`."""

from certbound.certify.smt.theorem import Theorem

EXACT_THEOREMS: tuple[Theorem, ...] = ()
