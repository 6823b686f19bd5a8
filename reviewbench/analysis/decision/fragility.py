"""Whether one case family alone turns a result around."""

import numpy as np

from reviewbench.analysis.decision.clauses import Bound
from reviewbench.analysis.decision.deciding import Outcome, Trial
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import Ratio
from reviewbench.analysis.figures.paired_intervals import Difference, Multiple, Quotient
from reviewbench.analysis.figures.tally import Array, Tally

EVERY_FAMILY_UP_TO = 30
"""In a larger study, only the families that pull hardest against the outcome are tried."""
_NEAR = 2
"""Leaving out a family moves an interval's end by less than this many times what it moves the figure."""


def reversals(tally: Tally, arm: int, baseline: int) -> dict[str, list[str]]:
    """For each paired figure, the families without which it would favour the other arm."""
    both = tally.only(tally.ran(arm, baseline))
    found = ratios.recall if ratios.has_references(both) else ratios.supported_per_case
    figures: dict[str, Difference | Ratio] = {
        figure.__name__: Difference(figure(both, arm), figure(both, baseline)) for figure in (ratios.precision, found)
    }
    figures["seconds"] = ratios.typical_ratio(both, tally.slots.seconds[arm], tally.slots.seconds[baseline])
    turned = {
        name: np.flatnonzero(figure.value * (figure.value + figure.shifts) < -1e-12).tolist()
        for name, figure in figures.items()
        if figure.families >= 2
    }
    return {name: [_name(tally, family) for family in families] for name, families in turned.items() if families}


def hinges(trial: Trial, arm: int, cases: Array, error_rate: float, outcome: Outcome | None) -> dict[str, Outcome]:
    """The families without which the decision would be another, and what it would be."""
    tally = trial.tally
    without = {
        family: trial.outcome(arm, cases & (tally.family != family), error_rate)
        for family in _suspects(trial, arm, cases, error_rate, outcome)
    }
    return {_name(tally, family): other for family, other in without.items() if other != outcome}


def _suspects(trial: Trial, arm: int, cases: Array, error_rate: float, outcome: Outcome | None) -> list[int]:
    tally = trial.tally.only(cases)
    families = np.unique(tally.family[tally.chosen]).tolist()
    if trial.baseline is None or len(families) < 2:
        return []
    if len(families) * len(trial.challengers) <= EVERY_FAMILY_UP_TO:
        return list(families)

    checks, (_, defects) = trial.checks(arm, cases), trial.paired(arm)
    rates = trial.rates(checks, error_rate)
    bounds = [check for check in checks.each if isinstance(check, Bound)]
    bounds += [way.bounds[0] for way in checks.benefit.ways] if checks.benefit else []
    suspects = set()
    for bound in bounds:
        figure = bound.evidence.plain
        if isinstance(figure, Ratio | Difference | Quotient | Multiple) and figure.families:
            helps, shown = figure.shifts * (1 if bound.at_least else -1), bound.figure(rates)
            gaps = [abs(end - bound.limit) for end in (shown.low, shown.high) if end is not None]
            if min(gaps, default=0) <= _NEAR * np.abs(helps).max() + 1 / len(families):
                suspects.add(int(np.argmin(helps) if outcome == Outcome.ADOPT else np.argmax(helps)))
    turning = defects.gained(tally) if outcome == Outcome.ADOPT else defects.surely_lost(tally)
    suspects.update(tally.family[defects.case[turning]][:1].tolist())
    return sorted(suspects.intersection(families))


def _name(tally: Tally, family: int) -> str:
    case = tally.snapshot.cases[int(np.argmax(tally.family == family))]
    return case.family or case.name
