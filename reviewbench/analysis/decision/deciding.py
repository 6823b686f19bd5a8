"""Applies the rule to each challenger, on any choice of cases and at any error rate."""

from dataclasses import dataclass, field
from enum import StrEnum

from reviewbench.analysis.decision.clauses import Check, Clause, ClauseKind, Fact, Rates, Result, all_of
from reviewbench.analysis.decision.gains import Benefit, Gain, quality_gains
from reviewbench.analysis.decision.margins import failure_margin, precision_margin, yield_margin
from reviewbench.analysis.decision.pairing import Pairing
from reviewbench.analysis.decision.prices import prices
from reviewbench.analysis.decision.requirements import evidence, recall_margin, requirements
from reviewbench.analysis.decision.serious_defects import (
    LossLimit,
    SeriousDefects,
    SeriousMargin,
    TuningBar,
)
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.tally import AWAITING, Array, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule

_NO_BASELINE = Fact(
    "baseline", ClauseKind.BENEFIT, "There is no baseline to compare it with.", "Name one in study.toml."
)


class Outcome(StrEnum):
    ADOPT = "adopt"
    INCONCLUSIVE = "inconclusive"
    REJECT = "reject"


class Decision(Figures):
    outcome: Outcome | None
    """None where the study has no rule."""
    clauses: list[Clause] = []
    gains: list[Gain] = []
    trade_off: bool = False
    """It has a gain and misses a price, so the choice is the lead's."""
    unrecorded: list[str] = []
    """The prices that were left out, because neither arm records them."""
    serious_defects: int = 0
    """How many the serious clause was tested on."""
    confidence: float | None = None
    """With which a clause must be met."""
    families_needed: int | None = None
    """About how many in all would give `adopt`, where more cases are all that is lacking."""
    hinges_on: dict[str, Outcome] = {}
    """Case families without which the outcome would be another."""

    def deciding_clauses(self) -> list[Clause]:
        """Those that explain the outcome, the weightiest first."""
        if self.outcome == Outcome.ADOPT:
            return [clause for clause in self.clauses if clause.kind == ClauseKind.BENEFIT]
        unmet = [clause for clause in self.clauses if clause.result != Result.MET]
        if self.outcome == Outcome.REJECT:
            return [clause for clause in unmet if clause.result == Result.MISSED]
        return sorted(unmet, key=lambda each: (each.result != Result.MISSED, each.kind != ClauseKind.EVIDENCE))


@dataclass
class Checks:
    """The rule's clauses for one challenger on some cases."""

    each: list[Check]
    families: int
    benefit: Benefit | None = None
    is_being_rated: bool = False
    unrecorded: list[str] = field(default_factory=list)

    def rates(self, error_rate: float, extended: float) -> Rates:
        could_reject = sum(check.kind not in (ClauseKind.EVIDENCE, ClauseKind.BENEFIT) for check in self.each)
        return Rates(error_rate, error_rate * min(1, 2 / max(could_reject, 1)), extended, self.families)

    def gains(self, rates: Rates) -> list[Gain]:
        return [way.gain for way in self.benefit.gains(rates)] if self.benefit else []

    def outcome(self, results: list[Result]) -> Outcome:
        by_kind = {
            kind: all_of(*(result for check, result in zip(self.each, results, strict=True) if check.kind == kind))
            for kind in ClauseKind
        }
        if by_kind[ClauseKind.EVIDENCE] != Result.MET:
            return Outcome.INCONCLUSIVE
        if Result.MISSED in (by_kind[ClauseKind.MARGIN], by_kind[ClauseKind.REQUIREMENT]):
            return Outcome.REJECT
        if by_kind[ClauseKind.PRICE] == Result.MISSED and by_kind[ClauseKind.BENEFIT] != Result.MET:
            may_gain = self.is_being_rated or (self.benefit is not None and self.benefit.is_in_prospect())
            return Outcome.INCONCLUSIVE if may_gain else Outcome.REJECT
        return Outcome.ADOPT if all_of(*results) == Result.MET else Outcome.INCONCLUSIVE


class Trial:
    """The rule, put to one study. Its methods take the cases that decide as a mask."""

    def __init__(self, rule: AdoptionRule, tally: Tally, baseline: str | None, tuning: Array | None = None) -> None:
        """Where a holdout decides, the `tuning` cases can block an adoption and never help it."""
        self.rule, self.tally, self._tuning = rule, tally, tuning
        self.baseline = None if baseline is None else tally.arms.index(baseline)
        self.challengers = [arm for arm in range(len(tally.arms)) if arm != self.baseline]
        self._paired: dict[int, tuple[Pairing, SeriousDefects]] = {}

    def outcome(self, arm: int, cases: Array, error_rate: float) -> Outcome:
        """Quicker than `decision`, since it words nothing."""
        checks = self.checks(arm, cases)
        rates = self.rates(checks, error_rate)
        return checks.outcome([check.result(rates) for check in checks.each])

    def decision(self, arm: int, cases: Array, error_rate: float, extended: float | None = None) -> Decision:
        """`extended` is the error rate that the study would have if it were read again with more cases."""
        checks = self.checks(arm, cases)
        rates = self.rates(checks, error_rate, extended)
        clauses = [_with_acceptance(check.clause(rates)) for check in checks.each]
        outcome = checks.outcome([clause.result for clause in clauses])
        needs = [clause.families_needed for clause in clauses if clause.result != Result.MET]
        gains = checks.gains(rates)
        too_dear = any(clause.kind == ClauseKind.PRICE and clause.result == Result.MISSED for clause in clauses)
        is_compared = all(clause.result == Result.MET for clause in clauses if clause.kind == ClauseKind.EVIDENCE)
        tested = 0
        if self.baseline is not None:
            tested = self.paired(arm)[1].tested(self.tally.only(cases & self.tally.ran(arm, self.baseline)))
        return Decision(
            outcome=outcome,
            clauses=clauses,
            gains=gains,
            trade_off=outcome == Outcome.INCONCLUSIVE and is_compared and bool(gains) and too_dear,
            unrecorded=checks.unrecorded,
            serious_defects=tested,
            confidence=1 - rates.meeting,
            families_needed=max(filter(None, needs)) if needs and all(needs) else None,
        )

    def rates(self, checks: Checks, error_rate: float, extended: float | None = None) -> Rates:
        """The challengers share the error rate."""
        sharing = max(len(self.challengers), 1)
        return checks.rates(error_rate / sharing, (extended or error_rate) / sharing)

    def paired(self, arm: int) -> tuple[Pairing, SeriousDefects]:
        assert self.baseline is not None
        if arm not in self._paired:
            pairing = Pairing(self.tally, arm, self.baseline)
            self._paired[arm] = pairing, SeriousDefects(pairing, 1 - self.rule.serious_margin)
        return self._paired[arm]

    def checks(self, arm: int, cases: Array) -> Checks:
        rule, baseline, tally = self.rule, self.baseline, self.tally.only(cases)
        own: list[Check] = list(requirements(tally, arm, rule))
        if baseline is None or baseline == arm:
            return Checks([*evidence(tally, arm), *own, _NO_BASELINE], tally.count_families(tally.ran(arm)))

        both, (pairing, defects) = tally.only(tally.ran(arm, baseline)), self.paired(arm)
        if rule.recall_margin is not None:
            own.append(recall_margin(both, arm, baseline, rule.recall_margin))
        if rule.max_lost_serious is not None:
            own.append(LossLimit(defects, both, rule.max_lost_serious))
        precision, priced = precision_margin(pairing, both, rule), prices(pairing, both, rule)
        benefit = Benefit([*quality_gains(pairing, both, precision, rule), *(p.gain for p in priced if p.gain)])
        quality = [
            SeriousMargin(defects, both, 1 - rule.serious_margin),
            *self._tuning_bar(arm, both),
            yield_margin(pairing, both, rule),
            precision,
            failure_margin(pairing, both, rule),
        ]
        pending = pairing.undecided & (tally.concerns.verdict == AWAITING)
        return Checks(
            [*own, *quality, *(p.check for p in priced if p.check), benefit, *evidence(tally, arm, baseline)],
            tally.count_families(both.chosen),
            benefit,
            is_being_rated=bool(both.chosen[tally.concerns.case[pending]].any()),
            unrecorded=[price.unrecorded for price in priced if price.unrecorded],
        )

    def _tuning_bar(self, arm: int, holdout: Tally) -> list[Check]:
        if self._tuning is None:
            return []
        (pairing, defects), least = self.paired(arm), 1 - self.rule.serious_margin
        ran = self.tally.only(self.tally.ran(*pairing.arms))
        # Tuning cases need not be rated for the holdout to decide, and their matches tell without that.
        references = SeriousDefects(pairing, least, by_matches_alone=True)
        margins = {
            "the tuning cases": SeriousMargin(defects, ran.only(self._tuning), least),
            "the tuning cases' references": SeriousMargin(
                references, ran.only(self._tuning & ran.matched(*pairing.arms)), least
            ),
            "all the cases": SeriousMargin(defects, ran.only(self._tuning | holdout.chosen), least),
        }
        return [TuningBar(margins)]


def _with_acceptance(clause: Clause) -> Clause:
    if clause.kind != ClauseKind.PRICE or clause.result != Result.MISSED:
        return clause
    return clause.model_copy(
        update={"settle": f'To accept that, raise {clause.name} in [adoption], or set it to "any".'}
    )
