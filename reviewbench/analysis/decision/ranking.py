"""Orders the arms by the figure that the rule names."""

from math import inf

from reviewbench.analysis.decision.clauses import ClauseKind, Result, all_of
from reviewbench.analysis.decision.deciding import Trial
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.tally import Array, Tally

_SIGNS = {"yield": -1, "recall": -1, "precision": -1, "cost": 1, "seconds": 1}
"""What makes each figure smaller for the better arm, in the order in which they break a tie."""


class Rank(Figures):
    arm: str
    place: int | None
    """None for an arm that misses a hard requirement."""
    requirements: Result
    value: float | None
    """The figure that `rank_by` names."""


def ranking(trial: Trial, cases: Array, error_rate: float) -> list[Rank]:
    """The best first. An arm with too few cases comes after the rest, and one that misses a hard requirement last."""
    rank_by, tally = trial.rule.rank_by, trial.tally.only(cases)
    ranks = []
    for arm, name in enumerate(tally.arms):
        checks = trial.checks(arm, cases)
        rates = trial.rates(checks, error_rate)
        met = all_of(*(check.result(rates) for check in checks.each if check.kind == ClauseKind.REQUIREMENT))
        ranks.append(Rank(arm=name, place=None, requirements=met, value=_figure(tally, arm, rank_by)))
    has_few = {name: tally.count_families(tally.ran(arm)) < MIN_FAMILIES for arm, name in enumerate(tally.arms)}

    def standing(rank: Rank) -> tuple[bool, bool, bool, float]:
        is_out = rank.requirements == Result.MISSED
        return is_out, has_few[rank.arm], rank.value is None, round(_SIGNS[rank_by] * (rank.value or 0), 9)

    def among_equals(rank: Rank) -> list[float]:
        """They share a place, but one of them is the one to adopt."""
        arm = tally.arms.index(rank.arm)
        figures = ((sign, _figure(tally, arm, name)) for name, sign in _SIGNS.items())
        return [inf if figure is None else round(sign * figure, 9) for sign, figure in figures]

    order = sorted(map(standing, ranks))
    return [
        rank
        if rank.requirements == Result.MISSED
        else rank.model_copy(update={"place": order.index(standing(rank)) + 1})
        for rank in sorted(ranks, key=lambda rank: (standing(rank), among_equals(rank)))
    ]


def _figure(tally: Tally, arm: int, rank_by: str) -> float | None:
    if rank_by == "seconds":
        return ratios.seconds_percentile(tally, arm, 50).estimate().value
    found = ratios.worthwhile_per_case
    recall = ratios.recall if ratios.has_references(tally) else found
    figure = {"yield": found, "recall": recall, "precision": ratios.precision, "cost": ratios.cost_per_case}[rank_by]
    return figure(tally, arm).estimate().value
