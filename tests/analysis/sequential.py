"""Simulated studies taken through the rule, its looks and its ledger, with no database."""

from dataclasses import replace

import numpy as np

from reviewbench.analysis.decision.deciding import Outcome, Trial
from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.ledger.decision_basis import decision_basis
from reviewbench.analysis.ledger.error_budget import next_look
from reviewbench.analysis.snapshot.study_facts import AuditHistory
from reviewbench.domain.protocol.look_settings import TakenLook
from tests.analysis.simulation import CHALLENGER


def outcomes_within(tally, cases, rule, studies, rng):
    """Of studies of so many cases, each drawn afresh from the tally."""
    trial = Trial(rule, tally, "baseline")
    chosen = (rng.permutation(len(tally.chosen)) < cases for _ in range(studies))
    return [trial.outcome(CHALLENGER, each, rule.error_rate) for each in chosen]


def adoption_rate(tallies, cases, rule, studies, rng):
    each = -(-studies // len(tallies))
    found = [outcome for tally in tallies for outcome in outcomes_within(tally, cases, rule, each, rng)]
    return found.count(Outcome.ADOPT) / len(found)


def through_looks(study, rule, declared):
    """Each challenger's outcome, and on how many cases. Nothing is known of the cases past a look."""
    places, taken = np.flatnonzero(study.chosen), []
    while upcoming := next_look(declared, taken, len(places), rule.error_rate):
        size, share = upcoming
        names = tuple(study.snapshot.cases[at].name for at in places[:size])
        fields = {"families": size, "share": share, "error_rate": rule.error_rate, "cases": names}
        look = TakenLook(look=len(taken) + 1, settled=True, holdout=False, **fields)
        basis = _basis(study.only_named(set(names)), rule, [*taken, look])
        if basis.analysis == look:
            return _outcomes(basis), size
        taken.append(look.model_copy(update={"settled": False}))
    return _outcomes(_basis(study, rule, taken)), len(places)


def through_reports(study, rule, every):
    """Whether a lead who reports after every so many cases is ever told to adopt."""
    ledger, so_far = [], np.cumsum(study.chosen)
    for size in range(every, so_far[-1] + 1, every):
        basis = _basis(study.only(so_far <= size), rule, ledger)
        if Outcome.ADOPT in _outcomes(basis):
            return True
        if basis.could_adopt():
            ledger.append(basis.analysis)
    return False


def _basis(study, rule, ledger):
    snapshot = replace(study.snapshot, history=AuditHistory(analyses=tuple(ledger)))
    return decision_basis(replace(study, snapshot=snapshot), rule, "baseline")


def _outcomes(basis):
    trial = basis.deciding.trial
    return [trial.outcome(arm, basis.cases, basis.error_rate) for arm in trial.challengers]


def with_a_challenger_for_each_repetition(tally):
    runs = [
        run._replace(arm=f"challenger-{run.repetition}", repetition=1) if run.arm == "challenger" else run
        for run in tally.snapshot.runs
    ]
    return count(replace(tally.snapshot, runs=runs))
