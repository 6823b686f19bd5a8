"""How often the rule adopts and rejects simulated challengers, through the code that makes reports.

    python -m tests.benchmarks.decisions [--studies N] [--model plain|messy] [single] [ledger]

Arms run three times on each case, and a tenth of the verdicts are wrong. A challenger "at a margin" is twice as fast.
That margin is set to its shortfall over all the simulated cases, as the raters see it, and every other limit is lifted.
"""

import argparse
import itertools
from dataclasses import replace

import numpy as np

from reviewbench.analysis.decision.clauses import Bound
from reviewbench.analysis.decision.deciding import Trial
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.look_settings import Looks
from tests.analysis.sequential import (
    outcomes_within,
    through_looks,
    through_reports,
    with_a_challenger_for_each_repetition,
)
from tests.analysis.simulation import CHALLENGER, MESSY, PLAIN, Reviewer, misjudged, simulate, studies_within

SIZES = (30, 60, 100, 200)
CASES_AT_ONCE = 600
WRONG_VERDICTS = 0.1
MODELS = {"plain": PLAIN, "messy": MESSY}
USUAL = Reviewer()
FAST = replace(USUAL, seconds=50)
CHEAP = replace(USUAL, dollars_a_second=0.0005)
BETTER = Reviewer(catches=0.85, errs=0.12)
LENIENT = dict.fromkeys(("precision_margin", "yield_margin", "serious_margin", "failure_margin"), 1)
LENIENT |= dict.fromkeys(("max_time_increase", "max_cost_increase", "max_minor_increase"), "any")


class Population:
    seeds = itertools.count(1)

    def __init__(self, challenger, studies, model, cases=100):
        """It has cases enough for so many separate studies of `cases`."""
        rng = self.rng = np.random.default_rng(next(self.seeds))
        self.studies = studies
        batches = range(-(-studies * cases // CASES_AT_ONCE))
        made = (simulate(rng, CASES_AT_ONCE, USUAL, challenger, model=model) for _ in batches)
        self.tallies = [misjudged(tally, rng, WRONG_VERDICTS) for tally in made]

    def at_margin(self, name):
        """The rule under which this challenger falls short by exactly that margin."""
        values = []
        for tally in self.tallies:
            checks = Trial(AdoptionRule(), tally, "baseline").checks(CHALLENGER, tally.chosen).each
            bounds = (check if isinstance(check, Bound) else getattr(check, "bound", None) for check in checks)
            values.append(next(each for each in bounds if each and each.name == name).evidence.plain.value)
        shortfall = 1 - np.mean(values) if name in ("yield_margin", "serious_margin") else abs(np.mean(values))
        return AdoptionRule(**LENIENT | {name: float(shortfall)})

    def share(self, outcome, cases, rule):
        """Each study is a fresh draw from one batch, so studies overlap a little."""
        each = -(-2 * self.studies // len(self.tallies))
        found = [one for tally in self.tallies for one in outcomes_within(tally, cases, rule, each, self.rng)]
        return found.count(outcome) / len(found)

    def show(self, label, outcome="adopt", rule=None):
        show(f"{label} | {outcome}", [f"{100 * self.share(outcome, n, rule or AdoptionRule()):.1f}" for n in SIZES])

    def of_size(self, cases):
        return [study for tally in self.tallies for study in studies_within(tally, cases)]


def show(label, cells):
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def single_analyses(studies, model):
    print("Percent of studies at", SIZES, "cases")
    Population(FAST, studies, model).show("Equal, and twice as fast")
    Population(CHEAP, studies, model).show("Equal, at half the cost")
    Population(BETTER, studies, model).show("Clearly better, at the same price")
    identical = Population(USUAL, studies, model)
    identical.show("Identical")
    identical.show("Identical", "reject")
    Population(replace(FAST, keeps=(1, 1, 1, 0.5)), studies, model).show("Catches half the serious defects")
    worse = Population(replace(FAST, errs=0.5, fails=0.2), studies, model)
    for margin in ("precision_margin", "failure_margin"):
        worse.show(f"At `{margin}`", rule=worse.at_margin(margin))
    for margin, keeps, copies in (("yield_margin", (1, 1, 0.8, 0.8), 0.8), ("serious_margin", (1, 1, 1, 0.65), 0.7)):
        for label, changes in (("At", {"keeps": keeps}), ("A copy, silent on some cases, at", {"copies": copies})):
            arms = Population(replace(FAST, **changes), studies, model)
            arms.show(f"{label} `{margin}`", rule=arms.at_margin(margin))


def ledger(studies, model):
    print("Looks after 30 and 60 of 100 cases; a report after every 20 cases up to 200")

    def row(label, arms, rule):
        ends = [through_looks(study, rule, Looks()) for study in arms.of_size(100)[:studies]]
        adopted, cases = np.mean([("adopt" in outcomes, size) for outcomes, size in ends], axis=0)
        ever = np.mean([through_reports(study, rule, 20) for study in arms.of_size(200)])
        show(label, [f"{100 * adopted:.1f}, on {cases:.0f} cases", f"{100 * ever:.1f}"])

    for label, changes in (("At", {"keeps": (1, 1, 0.8, 0.8)}), ("A copy, silent on some cases, at", {"copies": 0.8})):
        arms = Population(replace(FAST, **changes), studies, model, 200)
        row(f"{label} `yield_margin`", arms, arms.at_margin("yield_margin"))
    arms = Population(replace(FAST, keeps=(1, 1, 0.8, 0.8)), studies // 2, model, 200)
    rule = arms.at_margin("yield_margin")
    arms.tallies = list(map(with_a_challenger_for_each_repetition, arms.tallies))
    row("Any of three at `yield_margin`", arms, rule)
    for label, challenger in (("Identical", USUAL), ("Equal, and twice as fast", FAST), ("Clearly better", BETTER)):
        row(label, Population(challenger, studies // 2, model, 200), AdoptionRule())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["single", "ledger"])
    parser.add_argument("--studies", type=int, default=500, help="of 100 cases, in each row")
    parser.add_argument("--model", choices=MODELS, default="plain")
    arguments = parser.parse_args()
    for part in arguments.parts:
        {"single": single_analyses, "ledger": ledger}[part](arguments.studies, MODELS[arguments.model])
