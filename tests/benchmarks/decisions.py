"""How often intervals cover the truth, and how often the rule decides wrongly, in seeded simulations.

    python -m tests.benchmarks.decisions [STUDIES]

The truth is the figure over all the simulated cases together: fifty for each of STUDIES.
"""

import itertools
import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from reviewbench.analysis.decision.deciding import Trial
from reviewbench.analysis.decision.margins import Pairing
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import Quotient
from reviewbench.analysis.figures.label_agreement import label_agreement
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.vocabulary import Verdict
from tests.analysis.simulation import BASELINE, CHALLENGER, Reviewer, simulate, studies_within

SIZES = (10, 20, 50)
CASES_AT_ONCE = 500
SEEDS = itertools.count(1)
USUAL = Reviewer()
FAST = replace(USUAL, seconds=50)
LENIENT = {
    "precision_margin": 1,
    "recall_margin": 1,
    "supported_margin": 99,
    "failure_margin": 1,
    "max_lost_serious": 99,
}


def figures(tally):
    pairing = Pairing(tally, CHALLENGER, BASELINE)
    paired = (
        ratios.precision,
        ratios.recall,
        ratios.unsupported_per_case,
        ratios.supported_per_case,
        ratios.failure_rate,
    )
    return (
        {figure.__name__: figure(tally, CHALLENGER) for figure in (*paired, ratios.cost_per_case)}
        | {f"{figure.__name__} difference": pairing.difference(figure) for figure in paired}
        | {
            "time ratio": pairing.time_ratio(),
            "cost ratio": Quotient(ratios.cost_per_case(tally, CHALLENGER), ratios.cost_per_case(tally, BASELINE)),
            "median seconds": ratios.seconds_percentile(tally, CHALLENGER, 0.5),
        }
    )


class Population:
    def __init__(self, rng, studies, challenger, baseline=USUAL, **design):
        self.studies = studies
        batches = range(studies * max(SIZES) // CASES_AT_ONCE)
        self.tallies = [simulate(rng, CASES_AT_ONCE, baseline, challenger, **design) for _ in batches]
        found = [{name: figure.estimate().value for name, figure in figures(tally).items()} for tally in self.tallies]
        self.truth = {name: np.mean([each[name] for each in found]) for name in found[0] if found[0][name] is not None}

    def of_size(self, cases):
        return [study for tally in self.tallies for study in studies_within(tally, cases)][: self.studies]

    def coverage(self, cases):
        covered, given = Counter(), Counter()
        for study in self.of_size(cases):
            for name, figure in figures(study).items():
                if (found := figure.estimate()).low is not None:
                    given[name] += 1
                    covered[name] += found.low <= self.truth[name] <= found.high
        return {name: covered[name] / given[name] for name in given}

    def show(self, label, outcome, **rule):
        trial = Trial(AdoptionRule(**rule), self.tallies[0], "baseline")
        found = ([trial.outcome(study, CHALLENGER) == outcome for study in self.of_size(cases)] for cases in SIZES)
        show(f"{label}: {outcome}", map(np.mean, found))


def seeded(*arguments, **design):
    return Population(np.random.default_rng(next(SEEDS)), *arguments, **design)


def alpha_coverage(studies, cases, prevalence):
    """Two raters judge about four concerns a case, and slip more often on some cases than on others."""
    rng = np.random.default_rng(1)

    def rated(cases):
        family = np.repeat(np.arange(cases), 1 + rng.poisson(3, cases))
        truth = rng.random(len(family)) > rng.beta(6 * prevalence, 6 * (1 - prevalence), cases)[family]
        slips = rng.random((2, len(family))) < rng.beta(1.5, 8, cases)[family]
        return label_agreement(np.where(slips, rng.integers(0, 3, slips.shape), truth), Verdict, family).alpha

    truth = rated(100_000).value
    return np.mean([each.low <= truth <= each.high for _ in range(studies) if (each := rated(cases)).low is not None])


def show(label, shares):
    print(f"| {label} | " + " | ".join(f"{100 * share:.1f}" for share in shares) + " |", flush=True)


def show_coverage(studies):
    designs = (
        (replace(USUAL, errs=0.6, seconds=80), replace(USUAL, errs=0.5), 1),
        (replace(USUAL, errs=0.04, seconds=80), replace(USUAL, errs=0.06), 1),
        (replace(USUAL, catches=0.7, fails=0.1, seconds=80), USUAL, 3),
    )
    found = []
    for challenger, baseline, repetitions in designs:
        population = seeded(studies, challenger, baseline, repetitions=repetitions)
        print(f"Design {len(found) + 1}: true precision {population.truth['precision']:.2f}, repetitions {repetitions}")
        found.append({cases: population.coverage(cases) for cases in SIZES})
    print("Coverage at", SIZES, "cases")
    for name in figures(population.tallies[0]):
        cells = (" / ".join(f"{100 * design[cases][name]:.1f}" for design in found) for cases in SIZES)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for prevalence in (0.5, 0.85):
        show(f"alpha, {prevalence:.0%} supported", (alpha_coverage(studies, cases, prevalence) for cases in SIZES))


def show_decisions(studies, repetitions):
    print("Decisions at", SIZES, "cases, repetitions", repetitions)
    arms = seeded(studies, replace(FAST, catches=0.5, errs=0.35, fails=0.1), repetitions=repetitions)
    for margin, figure in (("precision", "precision"), ("recall", "recall"), ("failure", "failure_rate")):
        gap = abs(arms.truth[f"{figure} difference"])
        arms.show(f"worse by the {margin} margin", "adopt", **LENIENT | {f"{margin}_margin": gap})
    arms = seeded(studies, replace(FAST, catches=0.5), repetitions=repetitions, references=0)
    gap = -arms.truth["supported_per_case difference"]
    arms.show("worse by the supported margin", "adopt", **LENIENT | {"supported_margin": gap})
    arms = seeded(studies, replace(FAST, copies=0.85), repetitions=repetitions)
    gap = -arms.truth["recall difference"]
    arms.show("a copy, silent on some cases, by the recall margin", "adopt", **LENIENT | {"recall_margin": gap})
    arms = seeded(studies, USUAL, repetitions=repetitions)
    arms.show("identical", "reject")
    arms.show("identical, no margins", "reject", precision_margin=0, recall_margin=0, failure_margin=0)
    arms.show("identical", "adopt")
    seeded(studies, replace(USUAL, fails=0.4), repetitions=repetitions).show("fails quickly", "adopt")
    better = replace(USUAL, catches=0.85, errs=0.12, seconds=70)
    seeded(studies, better, repetitions=repetitions, undecided=0.03).show("clearly better", "adopt")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    show_coverage(count)
    show_decisions(count, repetitions=1)
    show_decisions(count, repetitions=3)
