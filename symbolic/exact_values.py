"""Catalogue entries that are proved here and not taken from a publication."""

from certbound.symbolic.entry import Bound

EXACT_VALUES: tuple[Bound, ...] = ()
