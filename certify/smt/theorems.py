"""Runs every theorem's obligations through z3."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from certbound.budget import DEFAULT_TIME_LIMIT, Deadline, Progress
from certbound.certify.smt.decision import Decision, decide
from certbound.certify.smt.exact_theorems import EXACT_THEOREMS
from certbound.certify.smt.solver import (
    Crosscheck,
    Solver,
    Verdict,
    crosscheck_notes,
    joint_verdict,
)
from certbound.certify.smt.theorem import Theorem
from certbound.errors import InputError
from certbound.interval import Evidence
from certbound.output import PathLike
from certbound.report import Report, View

THEOREMS: tuple[Theorem, ...] = (*EXACT_THEOREMS,)


@dataclass(frozen=True)
class TheoremResult:
    """The verdict on one theorem. `failed_step` names a step that is refuted or undecided."""

    name: str
    statement: str
    page: str
    steps: int
    verdict: Verdict
    failed_step: str | None
    counterexample: Mapping[str, Fraction] | None
    crosscheck: Crosscheck | None

    @property
    def evidence(self) -> Evidence | None:
        return Evidence.PROVED if self.verdict == "proved" else None

    def to_json(self) -> dict[str, Any]:
        point = self.counterexample
        return {
            **vars(self),
            "page": f"proofs_notes/{self.page}",
            "evidence": self.evidence,
            "counterexample": None if point is None else {x: str(point[x]) for x in point},
        }


@dataclass(frozen=True)
class Theorems(Report):
    """The verdicts on several theorems."""

    results: tuple[TheoremResult, ...]
    crosscheck: Crosscheck | None

    @property
    def verdict(self) -> Verdict:
        """With a cross-check, "proved" means that both solvers proved every step."""
        verdict = joint_verdict(result.verdict for result in self.results)
        return "unknown" if (verdict, self.crosscheck) == ("proved", "undecided") else verdict

    def to_json(self) -> dict[str, Any]:
        listed = [result.to_json() for result in self.results]
        return {"verdict": self.verdict, "crosscheck": self.crosscheck, "theorems": listed}

    def _view(self) -> View:
        rows = [(x.verdict, x.name, f"z3 ×{x.steps}", x.statement) for x in self.results]
        notes = []
        for result in self.results:
            point = ", ".join(f"{x} = {y}" for x, y in (result.counterexample or {}).items())
            if result.verdict == "refuted":
                notes.append(f"{result.name}: “{result.failed_step}” fails at {point}")
            elif result.verdict == "unknown":
                notes.append(f"{result.name}: “{result.failed_step}” is undecided")
            elif result.crosscheck == "undecided":
                notes.append(f"{result.name}: cvc5 did not confirm it")
        proved = sum(result.verdict == "proved" for result in self.results)
        title = f"{self.verdict}: z3 proved the steps of {proved} of {len(self.results)} theorems"
        return View(title, rows=rows, notes=notes + crosscheck_notes(self.crosscheck))


def theorems(
    names: Sequence[str] = (),
    *,
    time_limit: float = DEFAULT_TIME_LIMIT,
    crosscheck: bool = False,
    smtlib: PathLike | None = None,
    progress: Progress | None = None,
) -> Theorems:
    """Prove the catalogue's theorems for all n, f and m: all of them, or those named."""
    known = {theorem.name: theorem for theorem in THEOREMS}
    wanted = [names] if isinstance(names, str) else list(names)
    for name in wanted:
        if name not in known:
            raise InputError(f"no theorem is called {name!r}: choose from {', '.join(known)}")
    chosen = [known[name] for name in dict.fromkeys(wanted or known)]
    with (
        Deadline(time_limit) as deadline,
        Solver(deadline, crosscheck=crosscheck, smtlib=smtlib) as solver,
    ):
        return run_theorems(chosen, solver, progress)


def run_theorems(
    chosen: Sequence[Theorem], solver: Solver, progress: Progress | None = None
) -> Theorems:
    """Every step gets a short try first, so that one hard step cannot starve the others."""
    steps = [(theorem, step) for theorem in chosen for step in theorem.obligations]
    decisions: dict[int, Decision] = {}
    for patience in ({"rounds": 2}, {}):
        for index, (theorem, step) in enumerate(steps):
            if index not in decisions or decisions[index].verdict == "unknown":
                if progress:
                    progress(f"{theorem.name}: {step.title}")
                decisions[index] = decide(step, solver, **patience)
    in_order = iter(decisions.values())
    results = tuple(
        _conclude(theorem, [next(in_order) for _ in theorem.obligations], solver)
        for theorem in chosen
    )
    return Theorems(results, solver.crosscheck)


def _conclude(theorem: Theorem, decisions: Sequence[Decision], solver: Solver) -> TheoremResult:
    unconfirmed = solver.unconfirmed
    for decision in decisions:
        solver.record(decision.query, decision.status)
    crosscheck: Crosscheck = "agrees" if solver.unconfirmed == unconfirmed else "undecided"
    verdict = joint_verdict(decision.verdict for decision in decisions)
    failures = (
        (step.title, decision.counterexample)
        for step, decision in zip(theorem.obligations, decisions, strict=True)
        if decision.verdict == verdict != "proved"
    )
    failed_step, counterexample = next(failures, (None, None))
    return TheoremResult(
        name=theorem.name,
        statement=theorem.statement,
        page=theorem.page,
        steps=len(decisions),
        verdict=verdict,
        failed_step=failed_step,
        counterexample=counterexample,
        crosscheck=None if solver.crosscheck is None else crosscheck,
    )
