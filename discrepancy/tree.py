"""The tree of partial colourings that holds every colouring with value at most a target.

Floating point only prunes, with the margins of proofs_notes/discrepancy_search.md. Whatever the
walk finds is evaluated again in integers.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import lapack

from certbound.discrepancy import tree_kernel
from certbound.discrepancy.lanes import blank, padded
from certbound.discrepancy.problem import ROUNDOFF, Array, Problem, quotients
from certbound.discrepancy.rounding import ROW_RANGE, round_rows

HOPELESS = 1e15
"""An estimate of the nodes stops here."""
_UNDERFLOW = 2.0**-900


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """A colouring b, in `order`, has ‖factor·b‖² + shift·‖b‖² ≤ ‖scaled·b‖² + margin.

    `scaled` is `problem.floats` in ℓ₂. In ℓ∞ it is the entries with row i over divisors[i], and
    for a colouring within the target each partial sum of squares is at most ‖basis·z‖₁ plus
    `basis_margin`, where z is the part of factor·b that is known.
    """

    order: Array
    factor: Array
    shift: float
    margin: float
    divisors: Array
    basis: Array
    basis_margin: float = 0.0


def least_eigenvalue(gram: Array) -> float:
    """Approximately; what uses it has a margin of its own."""
    return float(np.linalg.eigvalsh(gram)[0])


def gram_ellipsoid(problem: Problem, shift: float) -> Ellipsoid:
    """For ℓ₂. `shift` is at most about the least eigenvalue of the Gram matrix."""
    width, gram = problem.width, problem.gram
    nudge = ROUNDOFF * width * float(gram.trace()) + _UNDERFLOW
    while True:
        shift -= nudge
        nudge *= 16
        form = gram - shift * np.eye(width)
        order = _order(form)
        form = form[np.ix_(order, order)]
        reverse, failed = lapack.dpotrf(form[::-1, ::-1], clean=True)
        if not failed:
            break
    factor = reverse[::-1, ::-1]
    sizes = _square(np.abs(problem.floats).sum(1)) + _square(np.abs(factor).sum(1))
    rounding = ROUNDOFF * (problem.height + 4 * width + 16) * (sizes + abs(shift) * width)
    margin = 2 * float(np.abs(form - factor.T @ factor).sum()) + rounding + _UNDERFLOW
    return Ellipsoid(order, factor, shift, margin, np.ones(0), np.zeros((0, width)))


def row_ellipsoid(problem: Problem, target: int, ridge: float) -> Ellipsoid:
    """For ℓ∞. Each row is scaled by its cap, and the rows ridge·b_j ≤ ridge are added."""
    width, caps = problem.width, problem.caps(target)
    # A row that must vanish gets a large weight, but not one that drowns the others in rounding.
    divisors = np.maximum(np.maximum(8 * caps, 1), problem.reaches >> 21)
    scaled = 8 * quotients(problem.entries, divisors)
    bounds = 8 * quotients(caps, divisors)
    if ridge > 0 or problem.height < width:
        scaled = np.vstack([scaled, ridge * np.eye(width)])
        bounds = np.concatenate([bounds, np.full(width, ridge)])
    gram = scaled.T @ scaled
    order = _order(gram + (1e-12 * gram.trace() + 1e-12) * np.eye(width))
    scaled = scaled[:, order]
    q, r = np.linalg.qr(scaled[:, ::-1])
    signs = np.where(r.diagonal() < 0, -1.0, 1.0)
    q, factor = (q * signs)[:, ::-1], (r * signs[:, None])[::-1, ::-1]

    height, reach = len(scaled), math.sqrt(_square(bounds))
    rounding = ROUNDOFF * (height + 4 * width + 16)
    sizes = np.abs(scaled).sum() + 2 * np.abs(factor).sum() * math.sqrt(height)
    drift = 2 * float(np.abs(scaled - q @ factor).sum()) + rounding * sizes + 2.0**-100
    skew = 2 * float(np.abs(q.T @ q - np.eye(width)).sum()) + rounding * width**2
    if not skew < 0.01:
        raise FloatingPointError("the QR factorisation is not orthogonal")
    length = (reach + drift) * (1 + skew)
    margin = length**2 * (1 + rounding) - reach**2
    single = 2.0**-23 * (width + height / 16 + 16) * math.sqrt(width) * length * reach
    basis_margin = 2 * (length * drift + skew * length**2 + single) + 2.0**-80
    return Ellipsoid(
        order, factor, -(ridge**2), margin, divisors, q * bounds[:, None], basis_margin
    )


def _square(vector: Array) -> float:
    return float(vector @ vector)


def _order(form: Array) -> Array:
    """First the column that is farthest from the span of the others, and so on: it prunes most."""
    width = len(form)
    reverse, failed = lapack.dpotrf(form)
    if failed or width > 160:
        return np.argsort(-form.diagonal(), kind="stable")
    inverse = np.triu(lapack.dpotri(reverse / reverse.max())[0])
    inverse += np.triu(inverse, 1).T
    taken, order = np.zeros(width), []
    with np.errstate(all="ignore"):  # any order is correct
        for _ in range(width):
            j = int(np.where(taken, np.inf, np.fmin(inverse.diagonal(), 1e300)).argmin())
            order.append(j)
            taken[j] = 1
            inverse = inverse - inverse[j, :, None] * (inverse[j] / inverse[j, j])
    return np.array(order)


@dataclass(frozen=True, eq=False)
class Tree:
    """With `thinning` > 0 the radius grows with the depth: a faster search that can miss."""

    problem: Problem
    ellipsoid: Ellipsoid
    target: int
    thinning: float = 0.0

    @staticmethod
    def plain(problem: Problem, target: int) -> "Tree":
        if not problem.squared:
            return Tree(problem, row_ellipsoid(problem, target, 0.0), target)
        shift = 0.999 * least_eigenvalue(problem.gram)
        return Tree(problem, gram_ellipsoid(problem, shift), target)

    def smallest_variant(self) -> "Tree":
        """Try a growing ridge, which brings |b_j| ≤ 1 to bear. Wide matrices need one."""
        problem, best = self.problem, self
        if problem.squared:
            typical = self.target / 4**problem.exponent / problem.width
            shifts = [-typical * 2.0**power for power in (-4, -2, 0, 2)]
            if self.ellipsoid.shift > 0:
                shifts = [self.ellipsoid.shift * share for share in (0.7, 0.3)] + shifts
            ellipsoids = (gram_ellipsoid(problem, shift) for shift in shifts)
        else:
            ellipsoids = (row_ellipsoid(problem, self.target, r) for r in (0.5, 1.0, 2.0))
        for ellipsoid in ellipsoids:
            tree = replace(self, ellipsoid=ellipsoid)
            if tree.nodes < 0.8 * best.nodes:
                best = tree
            elif tree.nodes > 1.3 * best.nodes:
                break
        return best

    @cached_property
    def limits(self) -> Array:
        """The largest sum of squares at each depth and number of zeros; −1 for too many zeros."""
        problem, shift = self.problem, self.ellipsoid.shift
        width = problem.width
        if problem.squared:
            radius = self.target / 4**problem.exponent
        else:
            radius = _square(8 * quotients(problem.caps(self.target), self.ellipsoid.divisors))
        radius += self.ellipsoid.margin
        fixed, zeros = np.arange(1, width + 1)[:, None], np.arange(width - problem.need + 2)
        sizes = np.maximum(problem.need, fixed - zeros) if shift > 0 else width - zeros + 0 * fixed
        limits: Array = radius - shift * sizes + 8 * ROUNDOFF * (radius + abs(shift) * width)
        limits *= (fixed / width) ** self.thinning
        limits[:, -1] = -1
        return limits

    @cached_property
    def _rows(self) -> tuple[Array, Array]:
        """Rounded columns, and how far each row's sum may be from 0 at each depth."""
        problem = self.problem
        if problem.squared:
            return blank(problem.width, 0, np.int16), blank(problem.width, 0, np.int16)
        divisors = problem.reaches // (ROW_RANGE - problem.width) + 1
        rounded, errors = round_rows(problem.entries, divisors)
        columns = rounded.T[self.ellipsoid.order]
        later = np.abs(columns).sum(axis=0) - np.abs(columns).cumsum(axis=0)
        caps = ((problem.caps(self.target) + errors) // divisors).astype(np.int64)
        return padded(columns, np.int16), padded(np.minimum(caps + later, ROW_RANGE), np.int16)

    @cached_property
    def tables(self) -> tuple[Array, Array, Array, float, Array, Array]:
        """The first arguments of the kernel."""
        ellipsoid = self.ellipsoid
        factor, basis = padded(ellipsoid.factor.T, float), padded(ellipsoid.basis.T, np.float32)
        return factor, self.limits, basis, ellipsoid.basis_margin, *self._rows

    @cached_property
    def profile(self) -> Array:
        """An estimate of the nodes at each depth, from a random sample of each level."""
        factor, limits, basis, basis_margin, columns, slack = self.tables
        width, random = self.problem.width, np.random.default_rng(0)
        sample = max(16, min(256, 2**24 // (width * (width + basis.shape[1]))))
        signs = np.array([1, -1] if self.problem.full else [1, -1, 0], np.int16)
        centres, costs, zeros = np.zeros((1, factor.shape[1])), np.zeros(1), np.zeros(1, int)
        residuals, sums = np.zeros_like(basis[:1]), np.zeros_like(columns[:1])
        profile, weight = np.zeros(width), 0.5
        for depth in range(width):
            steps = centres[:, depth, None] + signs * factor[depth, depth]
            totals, idle = costs[:, None] + steps**2, zeros[:, None] + (signs == 0)
            parents, choices = np.nonzero(totals <= limits[depth, idle])
            profile[depth] = weight * len(parents)
            if len(parents) == 0 or profile[depth] > HOPELESS:
                break
            if len(parents) > sample:
                weight *= len(parents) / sample
                kept = random.permutation(len(parents))[:sample]
                parents, choices = parents[kept], choices[kept]
            sign, step = signs[choices, None], steps[parents, choices, None].astype(np.float32)
            centres = centres[parents] + sign * factor[depth]
            costs, zeros = totals[parents, choices], idle[parents, choices]
            if basis.size:
                residuals = residuals[parents] + step * basis[depth]
                sums = sums[parents] + sign * columns[depth]
                dead = costs > np.abs(residuals).sum(axis=1) + basis_margin
                costs[dead | (np.abs(sums) > slack[depth]).any(axis=1)] = np.inf
        return profile

    @property
    def nodes(self) -> float:
        return float(self.profile.sum())

    @property
    def node_cost(self) -> float:
        """Roughly, in nanoseconds."""
        return 10 + self.problem.width / 16 + len(self.ellipsoid.basis) / 6


class Walk:
    """One thread's position in a tree. It can go on in the same tree with a lower target."""

    def __init__(self, tree: Tree, share: int = 0, shares: int = 1) -> None:
        factor, limits, basis, _, columns, _ = tree.tables
        width, self._order = tree.problem.width, tree.ellipsoid.order
        centres, residuals, sums = (
            blank(width + 1, a.shape[1], a.dtype) for a in (factor, basis, columns)
        )
        self._paths = centres, residuals, sums
        self._stack = blank(1, 2 * width + 4, np.int64)[0]
        self._costs = blank(1, 2 * width + 4, float)[0]
        self._colouring = blank(1, width, np.int64)[0, :width]
        self._state = blank(1, 5, np.int64)[0]
        top = 0
        for sign, cost in ((0, 0.0), (1, factor[0, 0] ** 2)):
            if cost <= limits[0, 1 - sign]:
                self._stack[top], self._costs[top] = 4 * 4096 * (1 - sign) + sign + 1, cost
                top += 1
        split = -1 if shares == 1 else int(np.argmax(tree.profile >= min(4096, tree.profile.max())))
        self._state[:5] = top, 0, split, share, shares

    @property
    def done(self) -> bool:
        return bool(self._state[tree_kernel.TOP] == 0)

    @property
    def nodes(self) -> int:
        return int(self._state[tree_kernel.NODES])

    def advance(self, tree: Tree, budget: int) -> Array | None:
        """The next colouring that may be within the target, unless the tree or budget ends."""
        position = (*self._paths, self._stack, self._costs, self._colouring, self._state)
        arguments: tuple[Any, ...] = (*tree.tables, *position, budget)
        if tree_kernel.walk(*arguments) != tree_kernel.FOUND:
            return None
        colouring = np.empty_like(self._colouring)
        colouring[self._order] = self._colouring
        return colouring
