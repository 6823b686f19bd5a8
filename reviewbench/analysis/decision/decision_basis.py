"""Which cases decide, and at what error rate, once interim looks have spent some of it.

Each look and the final analysis is a test of its own, and their shares of the error rate add up to one. That bound
asks nothing of how their cases overlap, so it survives added cases, added arms and a changed schedule.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from reviewbench.analysis.decision.clauses import Rates, Result
from reviewbench.analysis.decision.deciding import Outcome, Trial, deciding_cases
from reviewbench.analysis.decision.serious_losses import SeriousLosses
from reviewbench.analysis.figures.tally import AWAITING, Array, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import TakenLook
from reviewbench.domain.vocabulary import Split
from reviewbench.support.phrases import counted

_LEAST_SHARE = 0.01
"""Looks at different cases can come to count together when `decide_on` changes, and could then leave nothing."""


@dataclass(frozen=True)
class Basis:
    tally: Tally
    """Narrowed to the cases that decide."""
    cases: str
    """Where they come from: all, holdout or tuning."""
    error_rate: float
    sentence: str | None = None
    """For the report, if a look was taken."""
    settled: bool = False


def decision_basis(tally: Tally, rule: AdoptionRule, baseline: str | None) -> Basis:
    deciding, cases = deciding_cases(tally, rule)
    names = {tally.snapshot.cases[at].name for at in np.flatnonzero(deciding.chosen)}
    looks = looks_at(tally.snapshot.history.looks, names)
    if not looks:
        return Basis(deciding, cases, rule.error_rate)
    last, left = looks[-1], rule.error_rate * share_left(looks)
    same_cases = last.holdout == (cases == Split.HOLDOUT) and names.issuperset(last.cases)
    if last.settled and same_cases and settles(deciding, rule, baseline, looks):
        rate = rule.error_rate * last.share
        sentence = (
            f"Interim look {len(looks)} settled the study, so the decision rests on its {last.families:,} of "
            f"{deciding.count_families(deciding.chosen):,} case families, at an error rate of {_percent(rate)}. "
            "Other figures use every case as far as it is rated. Stopping early tends to overstate a difference, and "
            "a serious defect may be lost on a case that nobody rated."
        )
        return Basis(deciding.only_named(set(last.cases)), cases, rate, sentence + _overspent(looks, rule), True)
    sentence = (
        f"After {counted(len(looks), 'interim look')}, the decision has {_percent(left)} left of the rule's error "
        f"rate of {_percent(rule.error_rate)}."
    )
    if last.settled:
        sentence += (
            " The last look said settled, but that does not hold for the ratings, arms and rule in this report, so "
            "every case decides. `reviewbench look` says what is needed."
        )
    return Basis(deciding, cases, left, sentence + _overspent(looks, rule))


def looks_at(looks: Iterable[TakenLook], names: Collection[str]) -> list[TakenLook]:
    """Those that saw any of these cases. A look at tuning cases costs a later holdout nothing."""
    return [look for look in looks if any(name in names for name in look.cases)]


def share_left(looks: Iterable[TakenLook]) -> float:
    return max(1 - sum(look.share for look in looks), _LEAST_SHARE)


def settles(deciding: Tally, rule: AdoptionRule, baseline: str | None, looks: list[TakenLook]) -> bool:
    """Whether the last look's cases decide on every challenger, and nothing known of the other cases speaks against."""
    seen = deciding.only_named(set(looks[-1].cases))
    early = Trial(rule, seen, baseline, rule.error_rate * looks[-1].share)
    final = Trial(rule, deciding, baseline, rule.error_rate * share_left(looks))

    def holds(arm: int) -> bool:
        outcome = early.outcome(seen, arm)
        if outcome == Outcome.INCONCLUSIVE or final.outcome(deciding, arm) not in (outcome, Outcome.INCONCLUSIVE):
            return False
        return outcome == Outcome.REJECT or _keeps_serious_defects(deciding, final, arm)

    return bool(early.challengers) and all(map(holds, early.challengers))


def finished_cases(tally: Tally) -> Array:
    """The chosen cases that every arm ran, and whose published concerns are all rated and matched."""
    concerns = tally.concerns
    pending = tally.by_case(concerns.case, (concerns.verdict == AWAITING) & concerns.published.any(axis=0))
    return np.asarray(tally.ran(*range(len(tally.arms))) & tally.checked & (pending == 0))


def _keeps_serious_defects(deciding: Tally, trial: Trial, arm: int) -> bool:
    """This clause is a count and has no interval, so a loss on a case that was rated past the look still counts."""
    if trial.baseline is None:
        return True
    losses = SeriousLosses(deciding.only(finished_cases(deciding)), arm, trial.baseline, trial.rule.max_lost_serious)
    return losses.result(Rates(trial.error_rate, trial.error_rate)) == Result.MET


def _overspent(looks: list[TakenLook], rule: AdoptionRule) -> str:
    total = sum(look.share * look.error_rate for look in looks) + rule.error_rate * share_left(looks)
    if total <= rule.error_rate + 1e-9:
        return ""
    return f" The rule was changed after a look, so the error rate in all is {_percent(total)}."


def _percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"
