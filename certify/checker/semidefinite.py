"""An exact test for positive semidefiniteness."""

from collections.abc import Sequence


def is_semidefinite(matrix: Sequence[Sequence[int]]) -> bool:
    """Whether an integer matrix is symmetric and positive semidefinite (Bareiss elimination)."""
    rows = [list(row) for row in matrix]
    if rows != [list(column) for column in zip(*rows, strict=True)]:
        return False
    previous = 1
    for i, top in enumerate(rows):
        pivot = top[i]
        if pivot < 0 or (pivot == 0 and any(top[i:])):
            return False
        if pivot == 0:
            continue
        for j in range(i + 1, len(rows)):
            # Only the upper triangle is kept up to date. The division is exact.
            pairs = zip(rows[j][j:], top[j:], strict=True)
            rows[j][j:] = [(pivot * own - top[j] * above) // previous for own, above in pairs]
        previous = pivot
    return True
