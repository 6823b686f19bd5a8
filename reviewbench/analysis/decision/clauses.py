"""One clause of the rule: whether the evidence clears its limit, and how to say so."""

from dataclasses import dataclass
from enum import StrEnum
from math import ceil
from typing import Generic, NamedTuple, Protocol, TypeVar

from reviewbench.analysis.decision.notation import Notation
from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Evidence

SETTLE_THE_UNDECIDED = "It depends on unfinished work: rate and match what is pending, and settle the unresolved."
_GROWTHS = (1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50)

T = TypeVar("T", covariant=True)


class Result(StrEnum):
    MET = "met"
    OPEN = "open"
    MISSED = "missed"


class ClauseKind(StrEnum):
    EVIDENCE = "evidence"
    """Unless it is met, nothing is decided."""
    REQUIREMENT = "requirement"
    MARGIN = "margin"
    PRICE = "price"
    BENEFIT = "benefit"


class Clause(Figures):
    name: str
    kind: ClauseKind
    result: Result
    sentence: str
    settle: str | None = None
    """What would settle an open clause, or accept a missed price."""
    families_needed: int | None = None
    """About how many case families in all would meet it, if they were like those so far."""
    value: float | None = None
    low: float | None = None
    """These are the ends that decided the clause, with undecided concerns falling either way."""
    high: float | None = None
    limit: float | None = None


@dataclass(frozen=True)
class Rates:
    """Two-sided error rates. Adoption needs every clause, but any one rejects, so the clauses share the second."""

    meeting: float
    missing: float
    extended: float
    """What `meeting` would be if the study were read again with more cases."""
    families: int
    """In the study now."""


class Check(Protocol):
    @property
    def kind(self) -> ClauseKind: ...

    def result(self, rates: Rates) -> Result: ...

    def falls_short(self) -> bool:
        """Whether the figure itself is on the wrong side, whatever its interval."""

    def clause(self, rates: Rates) -> Clause: ...


class Scenarios(NamedTuple, Generic[T]):
    """As things stand, and if undecided concerns and unfinished matching fall against the challenger, or for it."""

    plain: T
    worst: T
    best: T


def certain(evidence: Evidence) -> Scenarios[Evidence]:
    return Scenarios(evidence, evidence, evidence)


@dataclass(frozen=True)
class Fact:
    """A clause that needs no interval."""

    name: str
    kind: ClauseKind
    sentence: str
    settle: str | None = None

    def result(self, rates: Rates) -> Result:
        return Result.OPEN if self.settle else Result.MET

    def falls_short(self) -> bool:
        return False

    def clause(self, rates: Rates) -> Clause:
        return Clause(**vars(self), result=self.result(rates))


@dataclass(frozen=True)
class Bound:
    """A figure that must stay on one side of a limit."""

    name: str
    kind: ClauseKind
    subject: str
    """It begins the sentence, as in `Its precision`."""
    notation: Notation
    limit: float
    at_least: bool
    evidence: Scenarios[Evidence]
    strictly: bool = False
    limit_means: str = ""
    """The limit in the lead's own unit, where the figure has another."""

    def result(self, rates: Rates) -> Result:
        if self._is_unmeasured():
            return Result.OPEN
        if self._clears(self.evidence.worst.estimate(rates.meeting)):
            return Result.MET
        return Result.MISSED if self._misses(self.evidence.best.estimate(rates.missing)) else Result.OPEN

    def falls_short(self) -> bool:
        hopeful = self.evidence.best.estimate().value
        return hopeful is not None and not self._is_within(hopeful)

    def clause(self, rates: Rates) -> Clause:
        result, figure = self.result(rates), self.figure(rates)
        settle, needed = self.settle(rates) if result == Result.OPEN else (None, None)
        return Clause(
            name=self.name,
            kind=self.kind,
            result=result,
            sentence=self.sentence(rates),
            settle=settle,
            families_needed=needed,
            limit=self.limit,
            **figure.model_dump(exclude={"reason"}),
        )

    def figure(self, rates: Rates) -> Estimate:
        """One end is that which could meet the clause, and the other that which could miss it."""
        plain = self.evidence.plain.estimate(rates.meeting)
        if self._is_unmeasured():
            return plain
        worst, best = self.evidence.worst.estimate(rates.meeting), self.evidence.best.estimate(rates.missing)
        lower, upper = (worst, best) if self.at_least else (best, worst)
        return Estimate(value=plain.value, low=lower.low, high=upper.high, reason=plain.reason)

    def sentence(self, rates: Rates) -> str:
        figure = self.figure(rates)
        write = self.notation.telling_apart(self.limit, figure.low, figure.high)
        words = ("more than", "less than") if self.strictly else ("at least", "at most")
        meaning = f", which is {self.limit_means}" if self.limit_means else ""
        demand = f"The rule asks for {words[0] if self.at_least else words[1]} {write(self.limit)}{meaning}."
        said = f"{self.subject} is " + ("not known yet" if figure.value is None else write(figure.value))
        if figure.low is not None and figure.high is not None:
            return f"{said}, and could be {write.span(figure.low, figure.high)}. {demand}"
        if figure.low is not None:
            return f"{said}, and is at least {write(figure.low)}. {demand}"
        if figure.high is not None:
            return f"{said}, and is at most {write(figure.high)}. {demand}"
        return f"{said}{f' ({figure.reason})' if figure.reason else ''}. {demand}"

    def settle(self, rates: Rates) -> tuple[str, int | None]:
        """Advice, and how many families the whole study would need. Not all of them bear on every figure."""
        plain, worst, best = (each.estimate(rates.meeting) for each in self.evidence)
        if plain.value is None or worst.value is None:
            if worst.value is not None or best.value is not None:
                return SETTLE_THE_UNDECIDED, None
            return f"It needs data that the study lacks: {plain.reason or worst.reason}.", None
        if self.evidence.plain.families < MIN_FAMILIES:
            return f"It needs at least {MIN_FAMILIES} case families that bear on it.", None
        if self._clears(plain) or (not self.falls_short() and self._room(worst.value) <= 0 and worst != best):
            return SETTLE_THE_UNDECIDED, None
        if self._room(worst.value) <= 0:
            return "The figure itself falls short so far, so more cases would likely settle it against this arm.", None
        for growth in _GROWTHS:
            if self._clears(self.evidence.worst.estimate(rates.extended, growth)):
                needed = ceil(rates.families * growth)
                return f"About {needed:,} case families like these {rates.families:,} would meet it.", needed
        return "It is too near the limit for any practical number of cases to settle.", None

    def _is_unmeasured(self) -> bool:
        """Only a hard requirement can be decided by its extremes alone."""
        return not self.evidence.plain.families and self.kind != ClauseKind.REQUIREMENT

    def _room(self, value: float) -> float:
        return round(value - self.limit if self.at_least else self.limit - value, 12)

    def _is_within(self, value: float) -> bool:
        return self._room(value) > 0 if self.strictly else self._room(value) >= 0

    def _clears(self, estimate: Estimate) -> bool:
        end = estimate.low if self.at_least else estimate.high
        return end is not None and self._is_within(end)

    def _misses(self, estimate: Estimate) -> bool:
        end = estimate.high if self.at_least else estimate.low
        return end is not None and self._room(end) < 0


def all_of(*results: Result) -> Result:
    return max(results, key=list(Result).index, default=Result.MET)
