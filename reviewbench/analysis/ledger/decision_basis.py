"""Which cases decide, and at what error rate. Looks, status, the raters' banner and the report all ask here."""

from dataclasses import dataclass

import numpy as np

from reviewbench.analysis.decision.clauses import Result
from reviewbench.analysis.decision.deciding import Outcome, Trial
from reviewbench.analysis.figures.intervals import least_upper_bound
from reviewbench.analysis.figures.tally import AWAITING, Array, Tally
from reviewbench.analysis.ledger.error_budget import analyses_of, looks_among, next_report
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Analysis, TakenLook
from reviewbench.domain.vocabulary import Split
from reviewbench.support.writing.phrases import counted

_FAR_FROM_FINISHED = 0.25
"""With more than this share of concerns pending, their worst case keeps an equal arm from being adopted."""


class Deciding:
    """The cases that the rule is applied to, and the analyses that have seen them."""

    def __init__(self, tally: Tally, rule: AdoptionRule, baseline: str | None) -> None:
        holdout = np.array([case.split == Split.HOLDOUT for case in tally.snapshot.cases], dtype=bool) & tally.chosen
        self.split, self.cases, tuning = "all", tally.chosen, None
        # An arm may be fitted to the other cases, so the holdout decides once it has been run.
        if rule.decide_on == "holdout" and holdout.any():
            self.split, self.cases = Split.TUNING, tally.chosen & ~holdout
            if tally.sums.runs[:, holdout].any():
                self.split, self.cases, tuning = Split.HOLDOUT, holdout, self.cases
        self.tally, self.rule, self.trial = tally, rule, Trial(rule, tally, baseline, tuning)
        self.names = frozenset(tally.snapshot.cases[at].name for at in np.flatnonzero(self.cases))
        self.ledger = analyses_of(tally.snapshot.history.analyses, self.names)

    def settled_look(self) -> TakenLook | None:
        """The last look, if it said settled and that holds for the study as it stands."""
        looks = looks_among(self.ledger)
        return looks[-1] if looks and looks[-1].settled and self.settles(looks[-1]) else None

    def settles(self, look: TakenLook) -> bool:
        """Whether the look's cases decide on every challenger, and no case that was run since speaks against."""
        if look.holdout != (self.split == Split.HOLDOUT) or not self.names.issuperset(look.cases):
            return False
        seen, rate = self.tally.only_named(set(look.cases)).chosen, self.rule.error_rate * look.share

        def holds(arm: int) -> bool:
            outcome = self.trial.outcome(arm, seen, rate)
            return outcome != Outcome.INCONCLUSIVE and not self._is_contradicted(arm, outcome, seen, rate)

        return (
            self.trial.baseline is not None and bool(self.trial.challengers) and all(map(holds, self.trial.challengers))
        )

    def _is_contradicted(self, arm: int, outcome: Outcome, seen: Array, look_rate: float) -> bool:
        trial, rate, arms = self.trial, self.rule.error_rate, self.trial.paired(arm)[0].arms
        finished = seen | (self.cases & self.tally.finished(*arms))
        if outcome == Outcome.REJECT:
            return trial.outcome(arm, finished, rate) == Outcome.ADOPT
        at_look = trial.checks(arm, seen)
        proved = at_look.gains(trial.rates(at_look, look_rate))

        def speak_against(cases: Array) -> bool:
            checks = trial.checks(arm, cases)
            rates, ways = trial.rates(checks, rate), checks.benefit.ways if checks.benefit else []
            return any(way.gain in proved and way.falls_short() for way in ways) or any(
                check.result(rates) != Result.MET and check.falls_short() for check in checks.each
            )

        # Failures, time and cost need no rating. Among all the cases, what is pending falls in the challenger's favour.
        return speak_against(finished) or speak_against(self.cases & self.tally.ran(*arms))


@dataclass(frozen=True)
class Basis:
    deciding: Deciding
    analysis: Analysis
    """A look that settled the study, an earlier report of the same cases, or a new one."""
    is_new: bool

    @property
    def cases(self) -> Array:
        return self.deciding.tally.only_named(set(self.analysis.cases)).chosen

    @property
    def error_rate(self) -> float:
        return self.deciding.rule.error_rate * self.analysis.share

    def extended_error_rate(self, *, is_spent: bool) -> float:
        """That of the next report, if cases were added."""
        ledger = [*self.deciding.ledger, *([self.analysis] if self.is_new and is_spent else [])]
        return self.deciding.rule.error_rate * next_report(ledger).share

    def could_adopt(self) -> bool:
        """An analysis that could not have adopted is free."""
        trial, tally = self.deciding.trial, self.deciding.tally.only(self.cases)
        if trial.baseline is None:
            return False
        families = tally.count_families(tally.chosen)
        if least_upper_bound(families, self.error_rate / max(len(trial.challengers), 1)) > trial.rule.failure_margin:
            return False

        def is_ready(arm: int) -> bool:
            arms = list(trial.paired(arm)[0].arms)
            published = tally.concerns.published[arms].any(axis=0) & tally.chosen[tally.concerns.case]
            pending = np.count_nonzero(published & (tally.concerns.verdict == AWAITING))
            return bool((tally.ran(*arms) == tally.chosen).all() and pending <= _FAR_FROM_FINISHED * published.sum())

        return any(map(is_ready, trial.challengers))

    def sentence(self) -> str | None:
        """What earlier analyses did to this one. It is the same before and after this one is logged."""
        deciding, analysis, rate = self.deciding, self.analysis, _percent(self.error_rate)
        others = [each for each in deciding.ledger if each != analysis]
        looks = looks_among(deciding.ledger)
        if isinstance(analysis, TakenLook):
            families = deciding.tally.count_families(deciding.cases)
            said = (
                f"Interim look {len(looks)} settled the study, so the decision rests on its {analysis.families:,} of "
                f"{families:,} case families, at an error rate of {rate}. Other figures use every case as far as it is "
                "rated. Stopping early tends to overstate a difference, and a serious defect may be lost on a case "
                "that nobody rated."
            )
        elif others:
            kinds = ((len(looks), "interim look"), (len(others) - len(looks), "earlier report"))
            earlier = " and ".join(counted(number, kind) for number, kind in kinds if number)
            said = (
                f"After {earlier} on fewer cases, this decision is taken at an error rate of {rate} in place of "
                f"{_percent(deciding.rule.error_rate)}."
            )
            if looks and looks[-1].settled:
                said += " The last look said settled, but that does not hold for this report, so every case decides."
        else:
            return None
        total = (sum(each.share * each.error_rate for each in others) + self.error_rate) / 2
        if total > deciding.rule.error_rate + 1e-9:
            said += f" The rule was changed since, so the error rate in all is {_percent(total)}."
        return said


def decision_basis(tally: Tally, rule: AdoptionRule, baseline: str | None) -> Basis:
    deciding = Deciding(tally, rule, baseline)
    if look := deciding.settled_look():
        return Basis(deciding, look, is_new=False)
    for earlier in deciding.ledger:
        # Reading the same cases again is free. Until they are all rated, the worst case stands in for what is pending.
        if not isinstance(earlier, TakenLook) and set(earlier.cases) == deciding.names:
            return Basis(deciding, earlier, is_new=False)
    share, is_later = next_report(deciding.ledger)
    families, cases = tally.count_families(deciding.cases), tuple(sorted(deciding.names))
    new = Analysis(families=families, share=share, error_rate=rule.error_rate, is_later=is_later, cases=cases)
    return Basis(deciding, new, is_new=True)


def _percent(rate: float) -> str:
    return f"{100 * rate:.2g}%"
