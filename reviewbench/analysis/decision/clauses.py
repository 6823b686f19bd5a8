"""One clause of the rule: whether the evidence clears its limit, and how to say so."""

from dataclasses import dataclass
from enum import StrEnum
from math import ceil
from typing import Protocol

from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Evidence
from reviewbench.support.units import Unit, span

LOST_SERIOUS = "max_lost_serious"
SETTLE_THE_UNDECIDED = "It depends on the undecided concerns: rate the pending ones, and settle the unresolved."
_GROWTHS = (1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50)


class Result(StrEnum):
    MET = "met"
    OPEN = "open"
    MISSED = "missed"


_AGAINST = {Result.MET: "holds up against", Result.OPEN: "may be worse than", Result.MISSED: "is worse than"}


class ClauseKind(StrEnum):
    EVIDENCE = "evidence"
    """Unless it is met, nothing is decided."""
    REQUIREMENT = "requirement"
    MARGIN = "margin"
    BENEFIT = "benefit"


class Clause(Figures):
    name: str
    kind: ClauseKind
    result: Result
    sentence: str
    settle: str | None = None
    """What would settle an open clause."""
    families_needed: int | None = None
    """About how many case families in all would meet it, if they were like those so far."""
    value: float | None = None
    low: float | None = None
    """The interval's ends allow for unresolved and pending concerns falling either way."""
    high: float | None = None
    limit: float | None = None

    def is_a_loss(self) -> bool:
        return self.name == LOST_SERIOUS and bool(self.value)


@dataclass(frozen=True)
class Rates:
    """Two-sided error rates. Adoption needs every clause, but any one rejects, so the clauses share the second."""

    meeting: float
    missing: float


class Check(Protocol):
    @property
    def kind(self) -> ClauseKind: ...

    def result(self, rates: Rates) -> Result: ...

    def clause(self, rates: Rates) -> Clause: ...


@dataclass(frozen=True)
class Fact:
    """A clause that needs no interval."""

    name: str
    kind: ClauseKind
    sentence: str
    settle: str | None = None

    def result(self, rates: Rates) -> Result:
        return Result.OPEN if self.settle else Result.MET

    def clause(self, rates: Rates) -> Clause:
        return Clause(**vars(self), result=self.result(rates))


@dataclass(frozen=True)
class Bound:
    """A figure that must stay on one side of a limit."""

    name: str
    kind: ClauseKind
    subject: str
    unit: Unit
    limit: float
    at_least: bool
    evidence: Evidence
    extremes: tuple[Evidence, Evidence] | None = None
    """The figure if unresolved and pending concerns fall the worst way, and the best."""
    unfinished: str | None = None
    """Work that must be done before it can be met."""
    strictly: bool = False

    def result(self, rates: Rates) -> Result:
        worst, best = self.extremes or (self.evidence, self.evidence)
        if not self.evidence.families:
            return Result.OPEN
        if self._clears(worst.estimate(rates.meeting)) and not self.unfinished:
            return Result.MET
        return Result.MISSED if self._misses(best.estimate(rates.missing)) else Result.OPEN

    def clause(self, rates: Rates) -> Clause:
        result, figure = self.result(rates), self.figure(rates)
        demand = f"{'at least' if self.at_least else 'at most'} {self.unit(self.limit)}"
        if figure.value is None:
            sentence = f"Its {self.subject} is unknown: {figure.reason}."
        elif self.kind == ClauseKind.MARGIN:
            sentence = (
                f"Its {self.subject} {_AGAINST[result]} the baseline's: the difference is {self.describe(figure)}."
            )
        else:
            sentence = f"Its {self.subject} is {self.describe(figure)}."
        settle, needed = self.settle(rates) if result == Result.OPEN else (None, None)
        return Clause(
            name=self.name,
            kind=self.kind,
            result=result,
            sentence=f"{sentence} The rule asks for {demand}.",
            settle=settle,
            families_needed=needed,
            limit=self.limit,
            **figure.model_dump(exclude={"reason"}),
        )

    def figure(self, rates: Rates) -> Estimate:
        plain = self.evidence.estimate(rates.meeting)
        if plain.value is None or self.extremes is None:
            return plain
        worst, best = (extreme.estimate(rates.meeting) for extreme in self.extremes)
        lower, upper = (worst, best) if self.at_least else (best, worst)
        return Estimate(value=plain.value, low=lower.low, high=upper.high, reason=worst.reason)

    def describe(self, figure: Estimate) -> str:
        if figure.value is None:
            return "unknown"
        if figure.low is None or figure.high is None:
            return self.unit(figure.value)
        return f"{self.unit(figure.value)}, and could be {span(figure.low, figure.high, self.unit)}"

    def settle(self, rates: Rates) -> tuple[str, int | None]:
        worst, best = self.extremes or (self.evidence, self.evidence)
        plain, cautious = self.evidence.estimate(rates.meeting), worst.estimate(rates.meeting)
        if self.unfinished:
            return self.unfinished, None
        if plain.value is None or cautious.value is None:
            return f"It needs data that the study lacks: {plain.reason or cautious.reason}.", None
        if self.evidence.families < MIN_FAMILIES:
            return f"It needs at least {MIN_FAMILIES} case families that bear on it.", None
        hopeful = best.estimate(rates.meeting).value or 0
        if self._clears(plain) or (self._room(hopeful) > 0 >= self._room(cautious.value)):
            return SETTLE_THE_UNDECIDED, None
        if self._room(cautious.value) <= 0:
            return "The figure itself falls short so far, so more cases would likely settle it against this arm.", None
        for growth in _GROWTHS:
            if self._clears(worst.estimate(rates.meeting, growth)):
                needed = ceil(worst.families * growth)
                return f"About {needed:,} case families like these {worst.families:,} would meet it.", needed
        return "It is too near the limit for any practical number of cases to settle.", None

    def _room(self, value: float) -> float:
        return round(value - self.limit if self.at_least else self.limit - value, 12)

    def _clears(self, estimate: Estimate) -> bool:
        end = estimate.low if self.at_least else estimate.high
        return end is not None and (self._room(end) > 0 if self.strictly else self._room(end) >= 0)

    def _misses(self, estimate: Estimate) -> bool:
        end = estimate.high if self.at_least else estimate.low
        return end is not None and self._room(end) < 0


def all_of(*results: Result) -> Result:
    return max(results, key=list(Result).index, default=Result.MET)


def any_of(*results: Result) -> Result:
    return min(results, key=list(Result).index)
