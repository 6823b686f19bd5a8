"""How often intervals cover the truth, in seeded simulations.

    python -m tests.benchmarks.coverage [STUDIES]

The truth is the figure over all the simulated cases together: fifty for each of STUDIES.
"""

import itertools
import math
import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from reviewbench.analysis.decision.margins import multiples
from reviewbench.analysis.decision.pairing import Pairing
from reviewbench.analysis.decision.serious_defects import SeriousDefects
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.judging.label_agreement import count_one_question
from reviewbench.analysis.figures.paired_intervals import Difference, Quotient
from tests.analysis.simulation import BASELINE, CHALLENGER, Reviewer, simulate, studies_within

SIZES = (10, 20, 50)
CASES_AT_ONCE = 500
SEEDS = itertools.count(1)
USUAL = Reviewer()


def figures(tally):
    paired = (
        ratios.precision,
        ratios.recall,
        ratios.unsupported_per_case,
        ratios.worthwhile_per_case,
        ratios.failure_rate,
    )
    seconds, pairing = tally.slots.seconds, Pairing(tally, CHALLENGER, BASELINE)
    return (
        {figure.__name__: figure(tally, CHALLENGER) for figure in (*paired, ratios.cost_per_case)}
        | {f"{each.__name__} difference": Difference(each(tally, CHALLENGER), each(tally, BASELINE)) for each in paired}
        | {
            "yield ratio": multiples(tally, pairing.worthwhile(1), "").plain,
            "serious ratio": multiples(tally, SeriousDefects(pairing, 1).by_case, "").plain,
            "time ratio": ratios.typical_ratio(tally, seconds[CHALLENGER], seconds[BASELINE]),
            "cost ratio": Quotient(ratios.cost_per_case(tally, CHALLENGER), ratios.cost_per_case(tally, BASELINE)),
            "median seconds": ratios.seconds_percentile(tally, CHALLENGER, 50),
        }
    )


class Population:
    def __init__(self, rng, studies, challenger, baseline=USUAL, **design):
        self.studies = studies
        batches = range(math.ceil(studies * max(SIZES) / CASES_AT_ONCE))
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
                    covered[name] += found.low <= self.truth[name] <= (math.inf if found.high is None else found.high)
        return {name: covered[name] / given[name] for name in given}


def seeded(*arguments, **design):
    return Population(np.random.default_rng(next(SEEDS)), *arguments, **design)


def alpha_coverage(studies, cases, prevalence):
    """Two raters judge about four concerns a case, and slip more often on some cases than on others."""
    rng = np.random.default_rng(1)

    def rated(cases):
        family = np.repeat(np.arange(cases), 1 + rng.poisson(3, cases))
        truth = rng.random(len(family)) > rng.beta(6 * prevalence, 6 * (1 - prevalence), cases)[family]
        slips = rng.random((2, len(family))) < rng.beta(1.5, 8, cases)[family]
        labels = np.where(slips, rng.integers(0, 3, slips.shape), truth).ravel()
        counted = count_one_question(np.tile(np.arange(len(family)), 2), labels, 3)
        return counted.alpha_with_interval(family, ordinal=False)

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


if __name__ == "__main__":
    show_coverage(int(sys.argv[1]) if sys.argv[1:] else 1000)
