"""Simulated studies with clustered cases, counted by the real code.

A case has some true defects, some trifles, and some false claims that reviewers are tempted to make. Each case has a
difficulty, each arm has its own luck with each case, and each claim its own visibility, all on the logit scale.
"""

from dataclasses import dataclass, replace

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

BASELINE, CHALLENGER = 0, 1
FALSE, TRIFLE, ORDINARY, SERIOUS = range(4)
SEVERITIES = {TRIFLE: "low", ORDINARY: "medium", SERIOUS: "high"}


@dataclass(frozen=True)
class Cases:
    defects: float = 3
    false_claims: float = 3
    trifles: float = 0
    serious: float = 0.2
    """The share of defects."""
    unevenness: float = 0
    """The standard deviation of the logarithm of a case's size, which multiplies its claims, time and cost."""
    case_effect: float = 0.8
    arm_by_case_effect: float = 0.4
    claim_effect: float = 0.8


PLAIN = Cases()
MESSY = Cases(defects=3, false_claims=2.5, trifles=4, unevenness=0.7, case_effect=0.6, claim_effect=1.2)


@dataclass(frozen=True)
class Reviewer:
    catches: float = 0.6
    """The chance of raising a typical true defect."""
    errs: float = 0.3
    """The chance of raising a typical false claim."""
    nags: float = 0.5
    """The chance of raising a typical trifle."""
    fails: float = 0.02
    seconds: float = 100
    dollars_a_second: float = 0.001
    copies: float = 0
    """If not 0, it repeats the baseline's findings exactly on this share of the cases, and is silent on the rest."""
    keeps: tuple = (1, 1, 1, 1)
    """By kind of claim, the share that it does not drop after raising them."""


def simulate(rng, cases, baseline, challenger, repetitions=3, undecided=0.0, references=0.6, model=PLAIN):
    """A tally of the arms `baseline` and `challenger`. A failed run is silent, and ends in a tenth of the time."""
    snapshot = Snapshot(ProtocolFacts(), [CaseFacts(f"case-{at}") for at in range(cases)], [], [], [], [], [], {})
    for case in range(cases):
        difficulty, slowness, bulk = rng.normal(0, (model.case_effect, 0.6, model.unevenness))
        size = np.exp(bulk - model.unevenness**2 / 2)
        grave = model.defects * model.serious
        kinds = np.repeat(
            range(4), rng.poisson(size * np.array([model.false_claims, model.trifles, model.defects - grave, grave]))
        )
        first = len(snapshot.concerns)
        for kind in kinds.tolist():
            _add_concern(snapshot, rng, case, kind, undecided, references)
        appeal = rng.normal(0, model.claim_effect, len(kinds))
        said = {}
        for arm, reviewer in (("baseline", baseline), ("challenger", challenger)):
            luck = rng.normal(0, model.arm_by_case_effect) - difficulty
            usual = logit([reviewer.errs, reviewer.nags, reviewer.catches, reviewer.catches])[kinds]
            chance = expit(usual + np.where(kinds == FALSE, -luck, luck) + appeal) * np.array(reviewer.keeps)[kinds]
            fails = expit(logit(reviewer.fails) + slowness)
            speaks = not reviewer.copies or rng.random() < reviewer.copies
            for repetition in range(1, repetitions + 1):
                failed = rng.random() < fails
                seconds = reviewer.seconds * size * np.exp(slowness + rng.normal(0, 0.25)) * (0.1 if failed else 1)
                raised = [] if failed else np.flatnonzero(rng.random(len(chance)) < chance).tolist()
                raised = said[repetition] = said[repetition] * speaks if reviewer.copies else raised
                snapshot.findings.extend(FindingFacts(len(snapshot.runs), first + at) for at in raised)
                status, cost = "failed" if failed else "completed", seconds * reviewer.dollars_a_second
                snapshot.runs.append(RunFacts(case, arm, repetition, status, seconds, cost_usd=cost))
    return count(snapshot)


def _add_concern(snapshot, rng, case, kind, undecided, references):
    at, matched = len(snapshot.concerns), ()
    if kind >= ORDINARY and rng.random() < references:
        matched = (len(snapshot.references),)
        snapshot.references.append(ReferenceFacts(case, f"reference-{at}", "runtime", SEVERITIES[kind]))
    if undecided and rng.random() < undecided:
        labels = ("unresolved", None, None, None)
    else:
        labels = ("supported", "runtime", SEVERITIES[kind], "introduced") if kind else ("unsupported", None, None, None)
    snapshot.concerns.append(ConcernFacts(case, f"concern-{at}", *labels, matched))
    snapshot.ratings.append(RatingFacts(at, "rater-1", "first", *labels, seconds=30.0))


def misjudged(tally, rng, chance):
    """The same study with this share of its verdicts wrong, and as many of the other severities drawn at random."""

    def judged(concern):
        wrong = rng.random() < chance
        if concern.verdict == "supported" and wrong:
            return concern._replace(verdict="unsupported", category=None, severity=None, origin=None)
        if wrong if concern.verdict == "unsupported" else concern.verdict == "supported" and rng.random() < chance:
            severity = ("low", "medium", "medium", "high")[rng.integers(4)]
            return concern._replace(verdict="supported", category="runtime", severity=severity, origin="introduced")
        return concern

    return count(replace(tally.snapshot, concerns=list(map(judged, tally.snapshot.concerns))))


def studies_within(tally, cases):
    """Separate studies of so many cases each."""
    study_of = np.arange(len(tally.chosen)) // cases
    return [tally.only(study_of == study) for study in range(len(tally.chosen) // cases)]
