"""How often looks and the final analysis together decide wrongly, on generated tallies with no database."""

from dataclasses import replace

import numpy as np

from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Looks
from tests.analysis.sequential import misjudged, through_looks, with_a_challenger_for_each_repetition
from tests.analysis.simulation import studies_within
from tests.benchmarks.decisions import FAST, LENIENT, SIZES, USUAL, seeded
from tests.benchmarks.savings.generated import BETTER, CASES, REPETITIONS
from tests.benchmarks.savings.team import ERROR

STUDIES = 1000
WRONG_VERDICTS = 3 * ERROR**2 - 2 * ERROR**3
"""Both raters err, or one of them and the tie-break."""
SCHEDULES = (Looks(), Looks(after=[20, 40, 60, 80]))


def population(challenger, repetitions=REPETITIONS):
    """The truth is taken before the raters' errors."""
    arms, rng = seeded(STUDIES * CASES // max(SIZES), challenger, repetitions=repetitions), np.random.default_rng(1)
    arms.tallies = [misjudged(tally, rng, WRONG_VERDICTS) for tally in arms.tallies]
    return arms


def show(label, tallies, outcome, **rule):
    studies, cells = [study for tally in tallies for study in studies_within(tally, CASES)], []
    for declared in SCHEDULES:
        ends = [through_looks(study, AdoptionRule(**rule), declared) for study in studies]
        share, cases = np.mean([(outcome in outcomes, size) for outcomes, size in ends], axis=0)
        cells.append(f"{100 * share:.1f}% on {cases:.0f} cases")
    print(f"| {label} | {outcome} | {' | '.join(cells)} |", flush=True)


def at_margin(arms, margin, figure):
    return LENIENT | {f"{margin}_margin": abs(arms.truth[f"{figure} difference"])}


def main():
    print(f"{STUDIES} studies a row, with looks after", " and after ".join(str(each.after) for each in SCHEDULES))
    worse = replace(FAST, catches=0.5, errs=0.35, fails=0.1)
    arms = population(worse)
    for margin, figure in (("precision", "precision"), ("recall", "recall"), ("failure", "failure_rate")):
        show(f"worse by the {margin} margin", arms.tallies, "adopt", **at_margin(arms, margin, figure))
    arms = population(replace(FAST, copies=0.85))
    show("a copy, silent on some cases", arms.tallies, "adopt", **at_margin(arms, "recall", "recall"))
    arms = population(worse, repetitions=3)
    three = list(map(with_a_challenger_for_each_repetition, arms.tallies))
    show("any of three at the recall margin", three, "adopt", **at_margin(arms, "recall", "recall"))
    arms = population(USUAL)
    for outcome in ("adopt", "reject"):
        show("identical", arms.tallies, outcome)
    show("clearly better", population(BETTER).tallies, "adopt")
