"""Whether studies of the size that `plan` gives adopt as often as it says, by the real decision code."""

from functools import cache

import numpy as np

from reviewbench.analysis.figures import ratios
from reviewbench.analysis.planning.pilots import by_repetitions, measured_pilot
from reviewbench.analysis.planning.sizing import Goal, plan_from, plan_study
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.study_toml import Protocol
from tests.analysis.sequential import adoption_rate
from tests.analysis.simulation import BASELINE, CHALLENGER, PLAIN, simulate
from tests.benchmarks.decisions import FAST, USUAL

STUDIES = 1000
PILOTS = 20
PILOT_CASES = 30
UNRESOLVED = 0.03


def arms(rng, cases):
    """Equal in quality. The challenger is faster, so only the margins and prices stand between it and adoption."""
    return simulate(rng, cases, USUAL, FAST, undecided=UNRESOLVED)


def true_assumptions(tallies):
    """What a lead who knew these arms would state."""

    def correlation(ours, theirs, tally):
        """Of two runs, among true claims and among false ones, from how many of three runs raised each."""
        found = []
        for verdict in (0, 1):
            first, second = tally.concerns.published[[ours, theirs]][:, tally.concerns.verdict == verdict] / 3
            both = (first * (3 * first - 1) / 2 if ours == theirs else first * second).mean()
            found.append((both - first.mean() ** 2) / (first.mean() * (1 - first.mean())))
        return np.mean(found)

    figures = {
        "precision": lambda tally: ratios.precision(tally, BASELINE).value,
        "recall": lambda tally: ratios.recall(tally, BASELINE).value,
        "failure_rate": lambda tally: ratios.failure_rate(tally, BASELINE).value,
        "findings": lambda tally: ratios.all_published(tally, BASELINE).mean(),
        "references": lambda tally: tally.reference_count.mean(),
        "consistency": lambda tally: correlation(BASELINE, BASELINE, tally),
        "likeness": lambda tally: correlation(BASELINE, CHALLENGER, tally),
    }
    return {name: round(float(np.mean(list(map(figure, tallies)))), 2) for name, figure in figures.items()}


def main():
    rng = np.random.default_rng(1)
    full = [arms(rng, 1000) for _ in range(20)]
    thinned = [by_repetitions(tally.snapshot, 3) for tally in full]
    pilots = [measured_pilot(arms(rng, PILOT_CASES).snapshot) for _ in range(PILOTS)]
    assumed = true_assumptions(full) | {"unresolved": UNRESOLVED, "minor": 0, "serious": PLAIN.serious}
    print("True assumptions:", assumed)

    @cache
    def power(margin, repetitions, cases, studies):
        rule = AdoptionRule(precision_margin=margin, yield_margin=2 * margin, serious_margin=3 * margin)
        return adoption_rate([each[repetitions - 1] for each in thinned], cases, rule, studies, rng)

    print("| Margin | Power asked | Repetitions | Assumptions: cases, power | Pilots: median cases, mean power |")
    for margin, wanted in ((0.1, 0.8), (0.1, 0.9), (0.15, 0.8)):
        stated = plan_study(None, assumed | {"margin": margin, "power": wanted}).designs
        piloted = [plan_from(pilot, Protocol(), Goal(margin=margin, power=wanted)).designs for pilot in pilots]
        for repetitions in (1, 3):
            cases, sizes = stated[repetitions - 1].cases, [each[repetitions - 1].cases for each in piloted]
            mean = np.mean([power(margin, repetitions, size, STUDIES // PILOTS) for size in sizes])
            cells = f"{cases}, {power(margin, repetitions, cases, STUDIES):.0%} | {np.median(sizes):.0f}, {mean:.0%}"
            print(f"| {margin} | {wanted:.0%} | {repetitions} | {cells} ({min(sizes)} to {max(sizes)}) |", flush=True)
