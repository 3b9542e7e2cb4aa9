"""An exact test for positive semidefiniteness."""

from collections.abc import Sequence


def is_semidefinite(matrix: Sequence[Sequence[int]]) -> bool:
    return semidefinite_rank(matrix) is not None


def semidefinite_rank(matrix: Sequence[Sequence[int]]) -> int | None:
    """The rank of a symmetric, positive semidefinite integer matrix; None for any other matrix."""
    rows = [list(row) for row in matrix]
    if rows != [list(column) for column in zip(*rows, strict=True)]:
        return None
    rank, previous = 0, 1
    for i, top in enumerate(rows):
        pivot = top[i]
        if pivot < 0 or (pivot == 0 and any(top[i:])):
            return None
        if pivot == 0:
            continue
        for j in range(i + 1, len(rows)):
            # Bareiss elimination on the upper triangle. The division is exact.
            pairs = zip(rows[j][j:], top[j:], strict=True)
            rows[j][j:] = [(pivot * own - top[j] * above) // previous for own, above in pairs]
        rank, previous = rank + 1, pivot
    return rank
