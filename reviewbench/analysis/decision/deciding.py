"""Applies the rule to each challenger, on any choice of cases and at any error rate."""

from enum import StrEnum

import numpy as np

from reviewbench.analysis.decision.clauses import LOST_SERIOUS, Check, Clause, ClauseKind, Fact, Rates, Result, all_of
from reviewbench.analysis.decision.margins import Benefit, Pairing, failure_margin, precision_margin, yield_margin
from reviewbench.analysis.decision.requirements import evidence, requirements
from reviewbench.analysis.decision.serious_losses import SeriousLosses
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.tally import Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.vocabulary import Split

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
    confidence: float | None = None
    """Of the clauses' intervals."""
    families_needed: int | None = None
    """About how many in all would give `adopt`, where more cases are all that is lacking."""
    hinges_on: dict[str, Outcome] = {}
    """Case families without which the outcome would be another."""

    def deciding_clauses(self) -> list[Clause]:
        """Those that explain the outcome, the weightiest first."""
        if self.outcome == Outcome.ADOPT:
            return [clause for clause in self.clauses if clause.kind == ClauseKind.BENEFIT]
        unmet = [clause for clause in self.clauses if clause.result != Result.MET]
        missed = [clause for clause in unmet if clause.result == Result.MISSED]
        if self.outcome == Outcome.REJECT:
            return missed
        return sorted(unmet, key=lambda each: (each not in missed, not each.is_a_loss(), each.name == LOST_SERIOUS))


class Rank(Figures):
    arm: str
    place: int | None
    """None for an arm that misses a hard requirement."""
    requirements: Result
    value: float | None
    """The figure that `rank_by` names."""


def deciding_cases(tally: Tally, rule: AdoptionRule) -> tuple[Tally, str]:
    """The holdout once it has been run, since an arm may be fitted to the other cases; and which cases those are."""
    holdout = np.array([case.split == Split.HOLDOUT for case in tally.snapshot.cases], dtype=bool)
    if rule.decide_on == "all" or not holdout.any():
        return tally, "all"
    return (
        (tally.only(holdout), Split.HOLDOUT)
        if tally.sums.runs[:, holdout].any()
        else (tally.only(~holdout), Split.TUNING)
    )


class Trial:
    def __init__(self, rule: AdoptionRule, tally: Tally, baseline: str | None, error_rate: float | None = None) -> None:
        self.rule = rule
        self.baseline = None if baseline is None else tally.arms.index(baseline)
        self.challengers = [arm for arm in range(len(tally.arms)) if arm != self.baseline]
        self.error_rate = (rule.error_rate if error_rate is None else error_rate) / max(len(self.challengers), 1)

    def outcome(self, tally: Tally, arm: int) -> Outcome:
        """Quicker than `decision`, since it words nothing."""
        checks = self._checks(tally, arm)
        rates = self._rates(checks)
        return _outcome([(check.kind, check.result(rates)) for check in checks])

    def decision(self, tally: Tally, arm: int) -> Decision:
        checks = self._checks(tally, arm)
        clauses = [check.clause(self._rates(checks)) for check in checks]
        needs = [clause.families_needed for clause in clauses if clause.result != Result.MET]
        return Decision(
            outcome=_outcome([(clause.kind, clause.result) for clause in clauses]),
            clauses=clauses,
            confidence=1 - self.error_rate,
            families_needed=max(filter(None, needs)) if needs and all(needs) else None,
        )

    def ranking(self, tally: Tally) -> list[Rank]:
        """Arms that meet the hard requirements, then those that may, then those that miss one; the best first."""
        sign = -1 if self.rule.rank_by in ("recall", "precision") else 1
        rows = []
        for arm, name in enumerate(tally.arms):
            checks = self._checks(tally, arm)
            met = all_of(
                *(check.result(self._rates(checks)) for check in checks if check.kind == ClauseKind.REQUIREMENT)
            )
            rows.append((met, self._ranked_figure(tally, arm), name))
        rows.sort(key=lambda row: (list(Result).index(row[0]), row[1] is None, sign * (row[1] or 0)))
        return [
            Rank(arm=name, place=None if met == Result.MISSED else place, requirements=met, value=value)
            for place, (met, value, name) in enumerate(rows, 1)
        ]

    def _ranked_figure(self, tally: Tally, arm: int) -> float | None:
        if self.rule.rank_by == "seconds":
            return ratios.seconds_percentile(tally, arm, 0.5).estimate().value
        found = ratios.recall if ratios.has_references(tally) else ratios.supported_per_case
        figure = {"recall": found, "precision": ratios.precision, "cost": ratios.cost_per_case}[self.rule.rank_by]
        return figure(tally, arm).estimate().value

    def _checks(self, tally: Tally, arm: int) -> list[Check]:
        rule, baseline = self.rule, self.baseline
        if baseline is None or baseline == arm:
            return [*evidence(tally, arm), *requirements(tally, arm, rule), _NO_BASELINE]
        pairing = Pairing(tally.only(tally.ran(arm, baseline)), arm, baseline)
        precision, found = precision_margin(pairing, rule), yield_margin(pairing, rule)
        return [
            SeriousLosses(pairing.tally, arm, baseline, rule.max_lost_serious),
            *requirements(tally, arm, rule),
            precision,
            found,
            failure_margin(pairing, rule),
            Benefit(pairing, rule, precision, found),
            *evidence(tally, arm, baseline),
        ]

    def _rates(self, checks: list[Check]) -> Rates:
        could_reject = sum(check.kind != ClauseKind.EVIDENCE for check in checks)
        return Rates(meeting=self.error_rate, missing=self.error_rate * min(1, 2 / could_reject))


def _outcome(results: list[tuple[ClauseKind, Result]]) -> Outcome:
    if (ClauseKind.EVIDENCE, Result.OPEN) in results:
        return Outcome.INCONCLUSIVE
    overall = all_of(*(result for _, result in results))
    return {Result.MET: Outcome.ADOPT, Result.OPEN: Outcome.INCONCLUSIVE, Result.MISSED: Outcome.REJECT}[overall]
