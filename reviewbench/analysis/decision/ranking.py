"""Orders the arms by the figure that the rule names."""

from reviewbench.analysis.decision.clauses import ClauseKind, Result, all_of
from reviewbench.analysis.decision.deciding import Trial
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.tally import Array, Tally


class Rank(Figures):
    arm: str
    place: int | None
    """None for an arm that misses a hard requirement."""
    requirements: Result
    value: float | None
    """The figure that `rank_by` names."""


def ranking(trial: Trial, cases: Array, error_rate: float) -> list[Rank]:
    """Arms that meet the hard requirements, then those that may, then those that miss one; the best first."""
    rank_by, tally = trial.rule.rank_by, trial.tally.only(cases)
    sign = -1 if rank_by in ("recall", "precision") else 1
    ranks = []
    for arm, name in enumerate(tally.arms):
        checks = trial.checks(arm, cases)
        rates = trial.rates(checks, error_rate)
        met = all_of(*(check.result(rates) for check in checks.each if check.kind == ClauseKind.REQUIREMENT))
        ranks.append(Rank(arm=name, place=None, requirements=met, value=_figure(tally, arm, rank_by)))
    ranks.sort(key=lambda rank: (list(Result).index(rank.requirements), rank.value is None, sign * (rank.value or 0)))
    return [
        rank if rank.requirements == Result.MISSED else rank.model_copy(update={"place": place})
        for place, rank in enumerate(ranks, 1)
    ]


def _figure(tally: Tally, arm: int, rank_by: str) -> float | None:
    if rank_by == "seconds":
        return ratios.seconds_percentile(tally, arm, 50).estimate().value
    found = ratios.recall if ratios.has_references(tally) else ratios.worthwhile_per_case
    figure = {"recall": found, "precision": ratios.precision, "cost": ratios.cost_per_case}[rank_by]
    return figure(tally, arm).estimate().value
