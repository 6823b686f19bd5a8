"""Whether one case family alone turns a result around."""

import numpy as np

from reviewbench.analysis.decision.deciding import Outcome, Trial
from reviewbench.analysis.decision.margins import Pairing
from reviewbench.analysis.decision.serious_losses import SeriousLosses
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import Difference, Ratio
from reviewbench.analysis.figures.tally import Tally

EVERY_FAMILY_UP_TO = 30
"""In a larger study, only the families that pull hardest against the outcome are tried."""


def reversals(tally: Tally, arm: int, baseline: int) -> dict[str, list[str]]:
    """For each paired figure, the families without which it would favour the other arm."""
    found = {}
    for name, figure in _paired_figures(Pairing(tally.only(tally.ran(arm, baseline)), arm, baseline)).items():
        if figure.families < 2:
            continue
        if turned := np.flatnonzero(figure.value * (figure.value + figure.shifts) < -1e-12).tolist():
            found[name] = [_name(tally, family) for family in turned]
    return found


def hinges(trial: Trial, tally: Tally, arm: int, outcome: Outcome | None) -> dict[str, Outcome]:
    """The families without which the decision would be another, and what it would be."""
    without = {
        family: trial.outcome(tally.only(tally.family != family), arm)
        for family in _suspects(trial, tally, arm, outcome)
    }
    return {_name(tally, family): other for family, other in without.items() if other != outcome}


def _paired_figures(pairing: Pairing) -> dict[str, Difference | Ratio]:
    found = ratios.recall if ratios.has_references(pairing.tally) else ratios.supported_per_case
    return {figure.__name__: pairing.difference(figure) for figure in (ratios.precision, found)} | {
        "seconds": pairing.time_ratio()
    }


def _suspects(trial: Trial, tally: Tally, arm: int, outcome: Outcome | None) -> list[int]:
    families = np.unique(tally.family[tally.chosen])
    if trial.baseline is None or len(families) < 2:
        return []
    if len(families) * len(trial.challengers) <= EVERY_FAMILY_UP_TO:
        return list(families)
    pairing = Pairing(tally.only(tally.ran(arm, trial.baseline)), arm, trial.baseline)
    suspects = set()
    for name, figure in (_paired_figures(pairing) | {"failures": pairing.difference(ratios.failure_rate)}).items():
        if figure.families:
            helps = figure.shifts * (-1 if name in ("seconds", "failures") else 1)
            suspects.add(int(np.argmin(helps) if outcome == Outcome.ADOPT else np.argmax(helps)))
    losses = SeriousLosses(pairing.tally, arm, trial.baseline, 0)
    suspects.update(tally.family[losses.cases[losses.gained if outcome == Outcome.ADOPT else losses.lost]][:1].tolist())
    return sorted(suspects.intersection(families.tolist()))


def _name(tally: Tally, family: int) -> str:
    case = tally.snapshot.cases[int(np.argmax(tally.family == family))]
    return case.family or case.name
