"""Simulated studies with clustered cases, counted by the real code.

A case has about three true defects and some false claims that reviewers are tempted to make. Each case has a
difficulty, each arm has its own luck with each case, and each claim its own visibility, all on the logit scale.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.snapshot.study_facts import (
    CaseFacts,
    ConcernFacts,
    FindingFacts,
    ProtocolFacts,
    RatingFacts,
    ReferenceFacts,
    RunFacts,
    Snapshot,
)

CASE_EFFECT = 0.8
ARM_BY_CASE_EFFECT = 0.4
CLAIM_EFFECT = 0.8
BASELINE, CHALLENGER = 0, 1


@dataclass(frozen=True)
class Reviewer:
    catches: float = 0.6
    """The chance of raising a typical true defect."""
    errs: float = 0.3
    """The chance of raising a typical false claim."""
    fails: float = 0.02
    seconds: float = 100
    copies: float = 0
    """If not 0, it repeats the baseline's findings exactly on this share of the cases, and is silent on the rest."""


def simulate(rng, cases, baseline, challenger, repetitions=3, undecided=0.0, references=0.6):
    """A tally of the arms `baseline` and `challenger`. A failed run is silent, and ends in a tenth of the time."""
    snapshot = Snapshot(ProtocolFacts(), [CaseFacts(f"case-{at}") for at in range(cases)], [], [], [], [], [], {})
    for case in range(cases):
        difficulty, size = rng.normal(0, (CASE_EFFECT, 0.6))
        truths = rng.poisson(3)
        is_true = np.arange(truths + rng.poisson(3)) < truths
        first = len(snapshot.concerns)
        for true in is_true:
            _add_concern(snapshot, rng, case, true, undecided, references)
        appeal = rng.normal(0, CLAIM_EFFECT, len(is_true))
        said = {}
        for arm, reviewer in (("baseline", baseline), ("challenger", challenger)):
            luck = rng.normal(0, ARM_BY_CASE_EFFECT) - difficulty
            chance = expit(np.where(is_true, logit(reviewer.catches) + luck, logit(reviewer.errs) - luck) + appeal)
            fails = expit(logit(reviewer.fails) + size)
            speaks = not reviewer.copies or rng.random() < reviewer.copies
            for repetition in range(1, repetitions + 1):
                failed = rng.random() < fails
                seconds = reviewer.seconds * np.exp(size + rng.normal(0, 0.25)) * (0.1 if failed else 1)
                raised = [] if failed else np.flatnonzero(rng.random(len(chance)) < chance).tolist()
                raised = said[repetition] = said[repetition] * speaks if reviewer.copies else raised
                snapshot.findings.extend(FindingFacts(len(snapshot.runs), first + at) for at in raised)
                status = "failed" if failed else "completed"
                snapshot.runs.append(RunFacts(case, arm, repetition, status, seconds, cost_usd=seconds / 1000))
    return count(snapshot)


def _add_concern(snapshot, rng, case, true, undecided, references):
    at, matched = len(snapshot.concerns), ()
    severity = "high" if rng.random() < 0.2 else "medium"
    if true and rng.random() < references:
        matched = (len(snapshot.references),)
        snapshot.references.append(ReferenceFacts(case, f"reference-{at}", "runtime", severity))
    if rng.random() < undecided:
        labels = ("unresolved", None, None, None)
    else:
        labels = ("supported", "runtime", severity, "introduced") if true else ("unsupported", None, None, None)
    snapshot.concerns.append(ConcernFacts(case, f"concern-{at}", *labels, matched))
    snapshot.ratings.append(RatingFacts(at, "rater-1", "first", *labels, seconds=30.0))


def studies_within(tally, cases):
    """Separate studies of so many cases each."""
    study_of = np.arange(len(tally.chosen)) // cases
    return [tally.only(study_of == study) for study in range(len(tally.chosen) // cases)]
