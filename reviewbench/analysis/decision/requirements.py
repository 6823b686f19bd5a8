"""What the rule asks of an arm by itself, and of the evidence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reviewbench.analysis.decision.clauses import Bound, ClauseKind, Fact
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.tally import UNRESOLVED, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support import units
from reviewbench.support.phrases import counted


def evidence(tally: Tally, *arms: int) -> Iterator[Fact]:
    both = tally.ran(*arms)
    families, missing = tally.count_families(both), int(np.count_nonzero(tally.chosen & ~both))
    yield Fact(
        "enough_cases",
        ClauseKind.EVIDENCE,
        f"The evidence is {counted(families, 'case family', 'case families')}, and a decision needs {MIN_FAMILIES}.",
        f"Add at least {MIN_FAMILIES - families} more, unrelated to each other." if families < MIN_FAMILIES else None,
    )
    if missing:
        lacking = " or ".join(tally.arms[arm] for arm in arms if (tally.chosen & ~tally.ran(arm)).any())
        sentence = f"On {counted(missing, 'case')} there is no counted run of {lacking}."
        yield Fact("no_missing_runs", ClauseKind.EVIDENCE, sentence, "Run or import the missing reviews.")


def unmatched(tally: Tally) -> str | None:
    cases = int(np.count_nonzero(tally.chosen & ~tally.checked))
    return f"Finish matching {counted(cases, 'case')} against the references." if cases else None


def requirements(tally: Tally, arm: int, rule: AdoptionRule) -> Iterator[Bound]:
    yield from _floors(tally, arm, rule)
    yield from _ceilings(tally, arm, rule)


def _floors(tally: Tally, arm: int, rule: AdoptionRule) -> Iterator[Bound]:
    floor = partial(Bound, kind=ClauseKind.REQUIREMENT, unit=units.percent, at_least=True)
    if rule.min_precision is not None:
        undecided = tally.sums.unresolved[arm] + tally.sums.pending[arm]
        worst, best = (ratios.settled_precision(tally, arm, undecided * granted) for granted in (0, 1))
        found = ratios.precision(tally, arm)
        yield floor(
            "min_precision", subject="precision", limit=rule.min_precision, evidence=found, extremes=(worst, best)
        )
    if rule.min_recall is not None:
        found = ratios.recall(tally, arm)
        yield floor("min_recall", subject="recall", limit=rule.min_recall, evidence=found, unfinished=unmatched(tally))
    for name, limit in rule.min_recall_for.items():
        yield floor(
            f"min_recall_for.{name}",
            subject=f"recall of {name} references",
            limit=limit,
            evidence=ratios.recall(tally, arm, name),
            unfinished=unmatched(tally),
        )


def _ceilings(tally: Tally, arm: int, rule: AdoptionRule) -> Iterator[Bound]:
    ceiling = partial(Bound, kind=ClauseKind.REQUIREMENT, at_least=False)
    sums = tally.sums
    if (limit := rule.max_unsupported_per_case) is not None:
        found = ratios.unsupported_per_case(tally, arm)
        worst = ratios.per_case(tally, arm, sums.unsupported[arm] + sums.unresolved[arm] + sums.pending[arm])
        yield ceiling(
            "max_unsupported_per_case",
            subject="number of unsupported concerns per case",
            unit=units.number,
            limit=limit,
            evidence=found,
            extremes=(worst, found),
        )
    if (limit := rule.max_rater_seconds_per_case) is not None:
        found = ratios.rater_seconds_per_case(tally, arm)
        worst = ratios.rater_seconds_per_case(tally, arm, also=tally.concerns.verdict >= UNRESOLVED)
        yield ceiling(
            "max_rater_seconds_per_case",
            subject="cost in raters' time on unsupported concerns, per case,",
            unit=units.seconds,
            limit=limit,
            evidence=found,
            extremes=(worst, found),
        )
    for name, subject, share in (
        ("max_median_seconds", "median review time", 0.5),
        ("max_p90_seconds", "90th percentile of review time", 0.9),
    ):
        if (limit := getattr(rule, name)) is not None:
            percentile = ratios.seconds_percentile(tally, arm, share)
            yield ceiling(name, subject=subject, unit=units.seconds, limit=limit, evidence=percentile)
    if (limit := rule.max_failure_rate) is not None:
        found = ratios.failure_rate(tally, arm)
        yield ceiling("max_failure_rate", subject="failure rate", unit=units.percent, limit=limit, evidence=found)
    if (limit := rule.max_cost_per_1000_reviews) is not None:
        found = ratios.cost_per_case(tally, arm)
        yield ceiling(
            "max_cost_per_1000_reviews",
            subject="cost for 1,000 reviews",
            unit=units.dollars,
            limit=limit,
            evidence=replace(found, top=1000 * found.top),
        )
