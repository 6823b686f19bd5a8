"""What the rule asks against the baseline: quality that is no worse, and something gained."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reviewbench.analysis.decision.clauses import Bound, Clause, ClauseKind, Rates, Result, all_of, any_of
from reviewbench.analysis.decision.requirements import unmatched
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Difference, Evidence, Quotient, Ratio
from reviewbench.analysis.figures.tally import UNRESOLVED, Array, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support import units


@dataclass(frozen=True)
class Pairing:
    tally: Tally
    """Narrowed to the cases that both arms ran."""
    arm: int
    baseline: int

    def difference(self, figure: Callable[[Tally, int], Ratio]) -> Difference:
        return Difference(figure(self.tally, self.arm), figure(self.tally, self.baseline))

    def extremes(
        self, settled: Callable[[Tally, int, Array], Ratio], sizes: tuple[float, float] = (1, 1)
    ) -> tuple[Difference, Difference] | None:
        """The difference when each undecided concern falls, for both arms alike, against the challenger and for it."""
        tally, arms = self.tally, (self.arm, self.baseline)
        undecided = np.flatnonzero((tally.concerns.verdict >= UNRESOLVED) & tally.chosen[tally.concerns.case])
        if not len(undecided):
            return None
        cases = tally.concerns.case[undecided]
        weights = [tally.concerns.published[arm, undecided] / tally.sums.runs[arm, cases] for arm in arms]
        helps_challenger = weights[0] * sizes[1] > weights[1] * sizes[0]

        def granting(granted: Array) -> Difference:
            ours, theirs = (tally.by_case(cases, weight * granted) for weight in weights)
            return Difference(settled(tally, self.arm, ours), settled(tally, self.baseline, theirs))

        return granting(~helps_challenger), granting(helps_challenger)

    def time_ratio(self, *, completed_only: bool = False) -> Ratio:
        slots = self.tally.slots
        taken = slots.completed[self.arm] & slots.completed[self.baseline] if completed_only else 1
        return ratios.typical_ratio(self.tally, slots.seconds[self.arm] * taken, slots.seconds[self.baseline])


def precision_margin(pairing: Pairing, rule: AdoptionRule) -> Bound:
    tally = pairing.tally
    ours, theirs = (float(ratios.all_published(tally, arm) @ tally.chosen) for arm in (pairing.arm, pairing.baseline))
    return Bound(
        "precision_margin",
        ClauseKind.MARGIN,
        "precision",
        units.points,
        limit=-rule.precision_margin,
        at_least=True,
        evidence=pairing.difference(ratios.precision),
        extremes=pairing.extremes(ratios.settled_precision, (ours, theirs)),
    )


def yield_margin(pairing: Pairing, rule: AdoptionRule) -> Bound:
    """Recall, or supported concerns per case where there are no references."""
    if ratios.has_references(pairing.tally):
        return Bound(
            "recall_margin",
            ClauseKind.MARGIN,
            "recall",
            units.points,
            limit=-rule.recall_margin,
            at_least=True,
            evidence=pairing.difference(ratios.recall),
            unfinished=unmatched(pairing.tally),
        )
    return Bound(
        "supported_margin",
        ClauseKind.MARGIN,
        "number of supported concerns per case",
        units.signed_number,
        limit=-rule.supported_margin,
        at_least=True,
        evidence=pairing.difference(ratios.supported_per_case),
        extremes=pairing.extremes(
            lambda tally, arm, more: ratios.per_case(tally, arm, tally.sums.supported[arm] + more)
        ),
    )


def failure_margin(pairing: Pairing, rule: AdoptionRule) -> Bound:
    found, limit = pairing.difference(ratios.failure_rate), rule.failure_margin
    return Bound(
        "failure_margin", ClauseKind.MARGIN, "failure rate", units.points, limit, at_least=False, evidence=found
    )


class Benefit:
    """Less time, or better quality within the accepted increase in time and cost."""

    kind = ClauseKind.BENEFIT

    def __init__(self, pairing: Pairing, rule: AdoptionRule, precision: Bound, found: Bound) -> None:
        def at_most(name: str, subject: str, limit: float, evidence: Evidence) -> Bound:
            return Bound(name, self.kind, subject, units.ratio_as_change, limit, False, evidence)

        time = pairing.time_ratio()
        cost = Quotient(*(ratios.cost_per_case(pairing.tally, arm) for arm in (pairing.arm, pairing.baseline)))
        self.time = replace(at_most("min_time_saving", "time", 1 - rule.min_time_saving, time), strictly=True)
        # Failing quickly is not speed, so the saving must also hold where both runs completed.
        self.faster = [self.time, replace(self.time, evidence=pairing.time_ratio(completed_only=True))]
        self.better = [replace(margin, limit=0, strictly=True) for margin in (found, precision)]
        self.affordable = [
            at_most(f"max_{subject}_increase", subject, 1 + increase, evidence)
            for subject, increase, evidence in (
                ("time", rule.max_time_increase, time),
                ("cost", rule.max_cost_increase, cost),
            )
            if increase != "any"
        ]

    def result(self, rates: Rates) -> Result:
        faster, better, affordable = self._results(rates)
        return any_of(faster, all_of(better, affordable))

    def clause(self, rates: Rates) -> Clause:
        (faster, better, affordable), result = self._results(rates), self.result(rates)
        figure = self.time.figure(self._shared(rates))
        time = f"The change in review time is typically {self.time.describe(figure)}."
        if faster == Result.MET:
            sentence = f"It is faster. {time}"
        elif better == Result.MET:
            gains = [bound.subject for bound in self.better if bound.result(self._shared(rates)) == Result.MET]
            verdict = {Result.MET: "within", Result.OPEN: "but not surely within", Result.MISSED: "but beyond"}[
                affordable
            ]
            sentence = f"It is better in {' and '.join(gains)}, {verdict} the accepted time and cost."
            sentence += "".join(self._price(bound, rates) for bound in self.affordable)
        elif result == Result.MISSED:
            sentence = f"It is not faster, and offers no better quality at an accepted time and cost. {time}"
        else:
            sentence = f"It is not shown to be faster or better. {time}"
        settle, needed = self._settle(rates) if result == Result.OPEN else (None, None)
        return Clause(
            name="benefit", kind=self.kind, result=result, sentence=sentence, settle=settle, families_needed=needed
        )

    @staticmethod
    def _shared(rates: Rates) -> Rates:
        """Three gains could each adopt by luck, so each gets a third of the error rate, on one side."""
        return Rates(rates.meeting * 2 / 3, rates.missing)

    @staticmethod
    def _price(bound: Bound, rates: Rates) -> str:
        change = bound.describe(bound.figure(rates))
        return f" The change in {bound.subject} is {change}; the limit is {bound.unit(bound.limit)}."

    def _results(self, rates: Rates) -> tuple[Result, Result, Result]:
        shared = self._shared(rates)
        return (
            all_of(*(bound.result(shared) for bound in self.faster)),
            any_of(*(bound.result(shared) for bound in self.better)),
            all_of(*(bound.result(rates) for bound in self.affordable)),
        )

    def _settle(self, rates: Rates) -> tuple[str, int | None]:
        shared, (_, better, affordable) = self._shared(rates), self._results(rates)
        if better == Result.MET and affordable == Result.OPEN:
            bound = next(bound for bound in self.affordable if bound.result(rates) == Result.OPEN)
            advice, needed = bound.settle(rates)
            return f'The change in {bound.subject} is open. {advice} To waive it, set {bound.name} = "any".', needed
        if self.better[0].evidence.families < MIN_FAMILIES:
            return self.better[0].settle(shared)
        ways = [next((bound for bound in self.faster if bound.result(shared) != Result.MET), self.time)]
        ways += self.better if affordable != Result.MISSED else []
        hopeful = [found for bound in ways if (found := bound.settle(shared))[1]]
        if hopeful:
            return min(hopeful, key=lambda found: found[1] or 0)
        return "It needs evidence of a gain in time, precision or what is caught, and these cases promise none.", None
