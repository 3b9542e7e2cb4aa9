"""κ* of any rule: from a theorem where there is one, and otherwise from the certified search."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

from certbound.budget import DEFAULT_TIME_LIMIT, Deadline, Progress, job_count
from certbound.certify.certificate import Certificate
from certbound.errors import InputError
from certbound.exact import Extended, decimal_text, exact_text, to_fraction, to_integer
from certbound.instance import KRUM_RULES, Instance
from certbound.interval import Evidence, Interval
from certbound.report import Report, View
from certbound.studies.breakdown import breakdown_point, mixing_bound
from certbound.studies.other_rules import LineWitness, exact_kappa
from certbound.symbolic.catalogue import CATALOGUE, evaluate
from certbound.symbolic.entry import Bound
from certbound.symbolic.published import PUBLISHED
from certbound.symbolic.surds import enclosure
from certbound.symbolic.witnesses import witnesses

if TYPE_CHECKING:
    from certbound.sdp.kappa_search import Certified, Seed
    from certbound.sdp.worst_case import WorstCase

_MOST_SEED_POINTS = 10_000


@dataclass(frozen=True)
class KappaResult(Report):
    """What is known about κ*. The certificate claims only what it proves, which may be less."""

    instance: Instance
    interval: Interval
    closed: bool
    """Whether the interval is within the gap that was asked for."""
    certificate: Certificate | None = field(repr=False)
    dimension: int | None
    """The dimension that the witness needs, if there is a witness."""
    theorems: tuple[str, ...] = ()
    """The catalogue entries that gave an end of the interval."""
    breakdown_point: int = 0
    """The largest f with a finite κ*. An m or a neighbour count that was given stays fixed."""
    interrupted: bool = False
    dim: int | None = None
    """If given, the lower bound holds in this dimension already."""
    nodes: int = 0
    _export: "Callable[[], WorstCase] | None" = field(default=None, repr=False, compare=False)

    def worst_case(self) -> "WorstCase":
        """Points on which a plain floating-point implementation reaches the lower bound."""
        if self._export is not None:
            return self._export()
        return kappa(**self.instance.to_json(), certify=True).worst_case()

    def to_json(self) -> dict[str, Any]:
        published, mixed = published_interval(self.instance), self._mixed()
        return {
            **self.instance.to_json(),
            **self.interval.to_json(),
            "closed": self.closed,
            "dimension": self.dimension,
            "dim": self.dim,
            "theorems": list(self.theorems),
            "nodes": self.nodes,
            "published": published.to_json(),
            "breakdown_point": self.breakdown_point,
            "mixing_upper": exact_text(mixed),
            "mixing_upper_evidence": Evidence.CITED.value,
        }

    def _mixed(self) -> Extended:
        n, f, upper = self.instance.n, self.instance.f, self.interval.upper
        return mixing_bound(n, f, upper).upper if 2 * f < n else math.inf

    def _view(self) -> View:
        published = published_interval(self.instance)
        ends = decimal_text(published.lower, "down"), decimal_text(published.upper, "up")
        rows = [("rule", str(self.instance))]
        if published.lower > 0 or published.upper < math.inf:
            rows.append(("published", f"[{ends[0]}, {ends[1]}]"))
        if self.theorems:
            rows.append(("by theorem", ", ".join(self.theorems)))
        if self.dimension is not None:
            rows.append(("witness", f"in dimension {self.dimension}"))
        rows.append(("breakdown", f"κ* is finite up to f = {self.breakdown_point} (proved)"))
        if self._mixed() < math.inf:
            mixed = decimal_text(self._mixed(), "up")
            rows.append(("after mixing", f"κ* ≤ {mixed} with nearest-neighbour mixing (cited)"))
        name = "κ*" if self.dim is None else f"κ* in dimension {self.dim}"
        return View(self.interval.describe(name), rows=rows, notes=list(self._notes()))

    def _notes(self) -> Iterator[str]:
        if self.interrupted:
            yield "Interrupted. The interval is valid, but may be wider than asked."
        elif not self.closed and self.dim is not None:
            yield "The lower end is the best input found; the upper end holds in every dimension."
        elif not self.closed:
            yield "The interval is valid, but wider than asked. A longer time limit may narrow it."
        claim = self.certificate["claim"] if self.certificate else None
        if claim and Evidence.PROVED in (
            self.interval.lower_evidence,
            self.interval.upper_evidence,
        ):
            low, high = (claim[end] for end in ("lower", "upper"))
            if (low, high) != (exact_text(self.interval.lower), exact_text(self.interval.upper)):
                yield f"Without the theorem, the certificate proves {low} ≤ κ* ≤ {high}."


def kappa(
    rule: str,
    n: int,
    f: int,
    m: int | None = None,
    *,
    convention: str | None = None,
    neighbours: int | None = None,
    gap: Fraction | float | str = "1e-6",
    time_limit: float = DEFAULT_TIME_LIMIT,
    jobs: int | None = None,
    solver: str | None = None,
    dim: int | None = None,
    certify: bool = False,
    progress: Progress | None = None,
) -> KappaResult:
    """The robustness coefficient κ*, exactly or within the relative `gap`.

    A theorem answers at once where one applies; `certify=True` builds a certificate even then.
    At the time limit or on Ctrl-C the interval is valid but wider. `solver` names a cvxpy solver
    to use in place of Clarabel's own interface. With `dim`, the lower bound is the best input
    found in that dimension.
    """
    instance = Instance.of(rule, n, f, m, convention=convention, neighbours=neighbours)
    width, cores = read_gap(gap), job_count(jobs)
    dim = None if dim is None else to_integer(dim, "dim", least=1)
    with Deadline(time_limit) as deadline:
        if solver is not None:
            from certbound.sdp.conic import choose_solver

            choose_solver(solver)  # a wrong name is an error even where no solver is needed
        known, lower_source, upper_source = _from_catalogue(instance, CATALOGUE)
        theorems = tuple(dict.fromkeys(filter(None, (lower_source, upper_source))))
        survives = breakdown_point(rule, n, m, convention=convention, neighbours=neighbours)
        result = KappaResult(instance, known, True, None, None, theorems, survives, dim=dim)
        if rule not in KRUM_RULES:
            return _with_line_witness(result) if certify or dim or n <= 10**9 else result
        # An infinite value always comes with its witness, which costs nothing.
        settled = known.exact and (known.lower < math.inf or n > 10**6)
        if settled and not certify and dim is None and solver is None:
            return result
        found = search(instance, width, deadline, cores, solver, dim, progress)
        return _joined(result, found, width, (lower_source, upper_source), deadline.interrupted)


def read_gap(gap: Fraction | float | str) -> Fraction:
    width = to_fraction(gap, "the gap")
    if not 0 <= width <= 1000:
        raise InputError(f"the gap is {gap}: choose one from 0 to 1000, such as 1e-6")
    return width


def search(
    instance: Instance,
    gap: Fraction,
    deadline: Deadline,
    jobs: int,
    solver: str | None = None,
    dim: int | None = None,
    progress: Progress | None = None,
) -> "Certified":
    """The certified search for a Krum rule. It relies on no theorem of the catalogue."""
    from certbound.sdp.conic import choose_solver
    from certbound.sdp.kappa_search import certify_kappa

    seeds: list[Seed] = []
    if instance.n <= _MOST_SEED_POINTS:
        seeds = [(seed.points, seed.selection or ()) for seed in witnesses(instance)]
    return certify_kappa(
        instance,
        gap=gap,
        deadline=deadline,
        solver=choose_solver(solver),
        jobs=jobs,
        seeds=seeds,
        dim=dim,
        progress=progress,
    )


def published_interval(instance: Instance) -> Interval:
    """What the literature gives for this instance, rounded outward to fractions."""
    return _from_catalogue(instance, PUBLISHED)[0]


def _from_catalogue(
    instance: Instance, entries: tuple[Bound, ...]
) -> tuple[Interval, str | None, str | None]:
    """The best bounds that apply, and the names of the entries behind the two ends."""
    lowers: list[tuple[Extended, Bound | None]] = []
    uppers: list[tuple[Extended, Bound | None]] = []
    for entry in sorted(evaluate(instance, entries), key=lambda entry: entry.bound.side != "exact"):
        if entry.value is not None:
            low, high = enclosure(entry.value)
            if entry.bound.side != "upper":
                lowers.append((low, entry.bound))
            if entry.bound.side != "lower":
                uppers.append((high, entry.bound))
    lower, below = max([*lowers, (Fraction(0), None)], key=lambda pair: pair[0])
    upper, above = min([*uppers, (math.inf, None)], key=lambda pair: pair[0])
    evidence = [Evidence.PROVED if bound is None else bound.evidence for bound in (below, above)]
    names = [None if bound is None else bound.name for bound in (below, above)]
    return Interval(lower, upper, *evidence), names[0], names[1]


def _joined(
    result: KappaResult,
    found: "Certified",
    gap: Fraction,
    sources: tuple[str | None, str | None],
    interrupted: bool,
) -> KappaResult:
    """A theorem replaces a certified end only where it is better."""
    from certbound.sdp.worst_case import export

    interval, known, theorems = found.interval, result.interval, []
    # A theorem's lower bound may need more dimensions than were asked for.
    if known.lower > interval.lower and result.dim is None:
        interval = replace(interval, lower=known.lower, lower_evidence=known.lower_evidence)
        theorems.append(sources[0])
    if known.upper < interval.upper:
        interval = replace(interval, upper=known.upper, upper_evidence=known.upper_evidence)
        theorems.append(sources[1])
    return replace(
        result,
        interval=interval,
        closed=interval.within(gap),
        certificate=found.certificate,
        dimension=found.witness.dimension(),
        theorems=tuple(dict.fromkeys(filter(None, theorems))),
        interrupted=interrupted,
        nodes=found.nodes,
        _export=partial(export, found.witness, result.dim),
    )


def _with_line_witness(result: KappaResult) -> KappaResult:
    exact = exact_kappa(result.instance)
    return replace(
        result,
        interval=exact.interval,
        certificate=exact.certificate,
        dimension=1,
        _export=partial(_line_worst_case, exact.witness, exact.value),
    )


def _line_worst_case(witness: LineWitness, value: Extended) -> "WorstCase":
    import numpy as np

    from certbound.sdp.worst_case import WorstCase

    points = np.array(witness.points(), dtype=float)
    return WorstCase(points, float(value), witness.tie_break is not None)
