"""Simulated studies taken through their looks and their plans, with no database."""

from dataclasses import replace

import numpy as np

from reviewbench.analysis.decision.deciding import Outcome, Trial
from reviewbench.analysis.decision.decision_basis import settles, share_left
from reviewbench.analysis.decision.look_schedule import next_look
from reviewbench.analysis.figures.counting import count
from reviewbench.domain.protocol.look_settings import TakenLook
from tests.analysis.simulation import CHALLENGER

OPPOSITE = {"supported": "unsupported", "unsupported": "supported"}


def through_looks(study, rule, declared):
    """Each challenger's outcome, and on how many cases. Nothing is known of the cases past a look."""
    places, taken = np.flatnonzero(study.chosen), []
    while upcoming := next_look(declared, taken, len(places)):
        size, share = upcoming
        names = tuple(study.snapshot.cases[at].name for at in places[:size])
        fields = {"families": size, "share": share, "error_rate": rule.error_rate, "cases": names}
        taken.append(TakenLook(look=len(taken) + 1, settled=False, holdout=False, **fields))
        seen = study.only_named(set(names))
        if settles(seen, rule, "baseline", taken):
            return _outcomes(seen, rule, share), size
    return _outcomes(study, rule, share_left(taken)), len(places)


def _outcomes(study, rule, share):
    trial = Trial(rule, study, "baseline", rule.error_rate * share)
    return [trial.outcome(study, arm) for arm in trial.challengers]


def misjudged(tally, rng, chance):
    """The same study with this share of its verdicts wrong."""
    concerns = [
        each._replace(verdict=OPPOSITE[each.verdict]) if each.verdict in OPPOSITE and rng.random() < chance else each
        for each in tally.snapshot.concerns
    ]
    return count(replace(tally.snapshot, concerns=concerns))


def with_a_challenger_for_each_repetition(tally):
    runs = [
        run._replace(arm=f"challenger-{run.repetition}", repetition=1) if run.arm == "challenger" else run
        for run in tally.snapshot.runs
    ]
    return count(replace(tally.snapshot, runs=runs))


def adoption_rate(tallies, cases, rule, studies, rng):
    """Over studies of so many cases, each drawn afresh from one of the tallies."""
    adopted = 0
    for at in range(studies):
        tally = tallies[at % len(tallies)]
        study = tally.only(rng.permutation(len(tally.chosen)) < cases)
        adopted += Trial(rule, study, "baseline").outcome(study, CHALLENGER) == Outcome.ADOPT
    return adopted / studies
