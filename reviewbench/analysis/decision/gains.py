"""A challenger is adopted only if it is better in some way."""

from dataclasses import dataclass, replace
from enum import StrEnum

from reviewbench.analysis.decision import notation
from reviewbench.analysis.decision.clauses import Bound, Clause, ClauseKind, Rates, Result
from reviewbench.analysis.decision.margins import differences_per_case
from reviewbench.analysis.decision.pairing import Pairing
from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.paired_intervals import Difference
from reviewbench.analysis.figures.tally import Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support.writing.phrases import joined


class Gain(StrEnum):
    MORE_PRECISE = "more precise"
    MORE_THOROUGH = "more thorough"
    FASTER = "faster"
    CHEAPER = "cheaper"
    QUIETER = "quieter"


@dataclass(frozen=True)
class Way:
    """One way to be better. All of its bounds must be met."""

    gain: Gain
    bounds: list[Bound]
    promising: float | None = None
    """A figure past this is no mere noise around equality, though it may be unproven. By default, the limit."""

    def falls_short(self) -> bool:
        return any(bound.falls_short() for bound in self.bounds)


def quality_gains(pairing: Pairing, cases: Tally, precision: Bound, rule: AdoptionRule) -> list[Way]:
    found = differences_per_case(pairing, cases, pairing.worthwhile(1))
    subject = "The change in worthwhile concerns per review"
    more = Bound("yield", ClauseKind.BENEFIT, subject, notation.SIGNED_NUMBER, 0, True, found, strictly=True)
    ways = [Way(Gain.MORE_THOROUGH, [more], rule.yield_margin * found.plain.baseline.value)]
    if isinstance(precision.evidence.plain, Difference):
        better = replace(precision, kind=ClauseKind.BENEFIT, limit=0, strictly=True)
        ways.insert(0, Way(Gain.MORE_PRECISE, [better], rule.precision_margin))
    return ways


@dataclass
class Benefit:
    ways: list[Way]
    kind = ClauseKind.BENEFIT

    def gains(self, rates: Rates) -> list[Way]:
        shared = self.shared(rates)
        return [way for way in self.ways if all(bound.result(shared) == Result.MET for bound in way.bounds)]

    def result(self, rates: Rates) -> Result:
        """It is never missed: being no better is no fault."""
        return Result.MET if self.gains(rates) else Result.OPEN

    def falls_short(self) -> bool:
        return all(way.falls_short() for way in self.ways)

    def is_in_prospect(self) -> bool:
        """Whether some figure points to a gain that more cases may prove."""

        def promises(way: Way) -> bool:
            limit = way.promising
            bounds = way.bounds if limit is None else [replace(bound, limit=limit) for bound in way.bounds]
            return all(bound.evidence.best.families and not bound.falls_short() for bound in bounds)

        return any(map(promises, self.ways))

    def clause(self, rates: Rates) -> Clause:
        shared = self.shared(rates)
        if gains := self.gains(rates):
            figures = " ".join(way.bounds[0].sentence(shared) for way in gains)
            sentence = f"It is {joined([way.gain for way in gains])}. {figures}"
            return Clause(name="benefit", kind=self.kind, result=Result.MET, sentence=sentence)
        sentence = f"It is not shown to be {joined([way.gain for way in self.ways], 'or')}."
        settle, needed = "These cases promise no gain, so there is no reason to switch.", None
        unmet = [next(each for each in way.bounds if each.result(shared) != Result.MET) for way in self.ways]
        if hopeful := [(bound, *advice) for bound in unmet if (advice := bound.settle(shared))[1]]:
            nearest, settle, needed = min(hopeful, key=lambda each: each[2] or 0)
            sentence += f" {nearest.sentence(shared)}"
        elif rates.families < MIN_FAMILIES or self.is_in_prospect():
            settle = "It needs more cases, or more of them rated."
        return Clause(
            name="benefit", kind=self.kind, result=Result.OPEN, sentence=sentence, settle=settle, families_needed=needed
        )

    def shared(self, rates: Rates) -> Rates:
        """Each way could adopt by luck, so they divide the error rate."""
        ways = len(self.ways)
        return replace(rates, meeting=rates.meeting / ways, extended=rates.extended / ways)
