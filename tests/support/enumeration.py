"""κ* by plain enumeration: one SDP over the full Gram matrix for every choice of neighbour sets."""

from itertools import combinations, product

import cvxpy as cp
import numpy as np


def kappa_by_enumeration(n, f, m, k):
    h = n - f
    gram, t = cp.Variable((n, n), PSD=True), cp.Variable()
    norms = cp.reshape(cp.diag(gram), (n, 1), order="C") @ np.ones((1, n))
    distances = norms + norms.T - 2 * gram
    honest = np.array([1 / h] * h + [0] * f)
    variance = honest @ cp.diag(gram) - honest @ gram @ honest
    others = [[j for j in range(n) if j != i] for i in range(n)]
    best = 0.0
    for adversaries in range(max(0, m - h), min(m, f) + 1):
        selected = [*range(m - adversaries), *range(h, h + adversaries)]
        moved = np.isin(range(n), selected) / m - honest
        near = cp.Parameter((m, n), nonneg=True)
        constraints = [variance <= 1, gram[0, 0] == 0]
        constraints += [near[row] @ distances[i] <= t for row, i in enumerate(selected)]
        for i in sorted(set(range(n)) - set(selected)):
            constraints += [cp.sum(distances[i, list(s)]) >= t for s in combinations(others[i], k)]
        problem = cp.Problem(cp.Maximize(moved @ gram @ moved), constraints)
        for sets in product(*(combinations(others[i], k) for i in selected)):
            near.value = np.array([np.isin(range(n), chosen) for chosen in sets], dtype=float)
            best = max(best, problem.solve(solver="CLARABEL"))
    return best
