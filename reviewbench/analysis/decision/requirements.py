"""The hard requirements that a lead sets, and what any decision asks of the evidence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reviewbench.analysis.decision import notation
from reviewbench.analysis.decision.clauses import Bound, ClauseKind, Fact, Scenarios, certain
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.gravity import reference_classes
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Evidence, Ratio
from reviewbench.analysis.figures.paired_intervals import Difference
from reviewbench.analysis.figures.tally import PRECISIONS, UNRESOLVED, UNSUPPORTED, Array, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support.writing.phrases import counted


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


def requirements(tally: Tally, arm: int, rule: AdoptionRule) -> Iterator[Bound]:
    """Those that do not depend on the baseline."""
    yield from _floors(tally, arm, rule)
    yield from _ceilings(tally, arm, rule)


def recall_margin(cases: Tally, arm: int, baseline: int, margin: float) -> Bound:
    ours, theirs = _credited_recall(cases, arm), _credited_recall(cases, baseline)
    found = Scenarios[Evidence](
        Difference(ours.plain, theirs.plain), Difference(ours.worst, theirs.best), Difference(ours.best, theirs.worst)
    )
    subject = "The difference in recall, without matches found unsupported,"
    return Bound("recall_margin", ClauseKind.REQUIREMENT, subject, notation.POINTS, -margin, True, found)


def _credited_recall(tally: Tally, arm: int, of_class: str | None = None) -> Scenarios[Ratio]:
    """A claim that raters found unsupported catches nothing, and one that nobody has matched may catch anything."""
    references, concerns, cases = tally.references, tally.concerns, tally.ran(arm)
    among = np.ones(len(references.case)) if of_class is None else reference_classes(references)[of_class]
    sought = tally.by_case(references.case, among)
    caught = tally.by_case(references.case, references.credible[arm] * among) / np.maximum(tally.sums.runs[arm], 1)
    unmatched = tally.published_by_case(arm, ~concerns.matched & (concerns.verdict != UNSUPPORTED)) > 0

    def share(part: Array) -> Ratio:
        return ratios.share(tally, arm, cases, part, sought, "the cases that it ran have no such reference")

    least = share(caught)
    if not (unmatched & cases & (sought > 0)).any():
        return Scenarios(least, least, least)
    return Scenarios(ratios.undefined("matching is not finished"), least, share(np.where(unmatched, sought, caught)))


def _floors(tally: Tally, arm: int, rule: AdoptionRule) -> Iterator[Bound]:
    floor = partial(Bound, kind=ClauseKind.REQUIREMENT, notation=notation.PERCENT, at_least=True)
    if rule.min_precision is not None:
        found = Scenarios[Evidence]._make(ratios.precision(tally, arm, name) for name in PRECISIONS)
        yield floor("min_precision", subject="Its precision", limit=rule.min_precision, evidence=found)
    if rule.min_recall is not None:
        subject = "Its recall, without matches found unsupported,"
        yield floor("min_recall", subject=subject, limit=rule.min_recall, evidence=_credited_recall(tally, arm))
    for name, limit in rule.min_recall_for.items():
        subject = f"Its recall of {name} references, without matches found unsupported,"
        yield floor(f"min_recall_for.{name}", subject=subject, limit=limit, evidence=_credited_recall(tally, arm, name))


def _ceilings(tally: Tally, arm: int, rule: AdoptionRule) -> Iterator[Bound]:
    def ceiling(
        name: str, subject: str, write: notation.Notation, found: Evidence, worst: Evidence | None = None
    ) -> Bound:
        scenarios = certain(found)._replace(worst=worst or found)
        return Bound(name, ClauseKind.REQUIREMENT, subject, write, getattr(rule, name), False, scenarios)

    sums = tally.sums
    if rule.max_unsupported_per_case is not None:
        found = ratios.unsupported_per_case(tally, arm)
        worst = ratios.per_case(tally, arm, sums.unsupported[arm] + sums.unresolved[arm] + sums.pending[arm])
        subject = "Its number of unsupported concerns per review"
        yield ceiling("max_unsupported_per_case", subject, notation.NUMBER, found, worst)
    if rule.max_rater_seconds_per_case is not None:
        found = ratios.rater_seconds_per_case(tally, arm)
        worst = ratios.rater_seconds_per_case(tally, arm, also=tally.concerns.verdict >= UNRESOLVED)
        subject = "Raters' time on a review's unsupported concerns"
        yield ceiling("max_rater_seconds_per_case", subject, notation.SECONDS, found, worst)
    if rule.max_median_seconds is not None:
        median = ratios.seconds_percentile(tally, arm, 50)
        yield ceiling("max_median_seconds", "Its median review time", notation.SECONDS, median)
    if rule.max_p90_seconds is not None:
        slow = ratios.seconds_percentile(tally, arm, 90)
        yield ceiling("max_p90_seconds", "Its 90th percentile of review time", notation.SECONDS, slow)
    if rule.max_failure_rate is not None:
        yield ceiling("max_failure_rate", "Its failure rate", notation.PERCENT, ratios.failure_rate(tally, arm))
    if rule.max_cost_per_1000_reviews is not None:
        found = ratios.cost_per_case(tally, arm)
        thousand = replace(found, top=1000 * found.top)
        yield ceiling("max_cost_per_1000_reviews", "Its cost for 1,000 reviews", notation.DOLLARS, thousand)
