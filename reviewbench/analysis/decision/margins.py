"""The quality that a challenger must keep: precision, yield and failures. Serious defects have a file of their own."""

import numpy as np

from reviewbench.analysis.decision import notation
from reviewbench.analysis.decision.clauses import Bound, Check, ClauseKind, Fact, Scenarios, certain
from reviewbench.analysis.decision.pairing import Both, Pairing, in_each
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Evidence, Ratio
from reviewbench.analysis.figures.paired_intervals import Difference, Multiple
from reviewbench.analysis.figures.tally import Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule

PRECISION_FLOOR = 0.5
_UNJUDGED = "none of its concerns has been found worthwhile or unsupported"


def precision_margin(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> Bound:
    """Minor concerns are in neither part of the ratio, so that true trifles cannot hide false claims."""
    ours, theirs = _precisions(pairing, cases)
    if theirs.best.families < min(MIN_FAMILIES, ours.best.families):
        floor = PRECISION_FLOOR if rule.min_precision is None else rule.min_precision
        subject = "The baseline says too little to compare with. This arm's precision, without minor concerns,"
        return Bound("precision_margin", ClauseKind.MARGIN, subject, notation.PERCENT, floor, True, ours)
    differences = Scenarios[Evidence]._make(map(Difference, ours, theirs))
    subject = "The difference in precision, without minor concerns,"
    return Bound(
        "precision_margin", ClauseKind.MARGIN, subject, notation.POINTS, -rule.precision_margin, True, differences
    )


def _precisions(pairing: Pairing, cases: Tally) -> tuple[Scenarios[Ratio], Scenarios[Ratio]]:
    wholes = pairing.not_minor
    # Granting a concern helps whichever arm it is the larger part of.
    parts = pairing.worthwhile(float(wholes.best.ours.sum() / max(wholes.best.theirs.sum(), 1e-9)))

    def of(side: int) -> Scenarios[Ratio]:
        def ratio(part: Both, whole: Both) -> Ratio:
            return ratios.share(cases, pairing.arms[side], cases.chosen, part[side], whole[side], _UNJUDGED)

        if parts.worst is parts.plain:
            return Scenarios._make([ratio(parts.plain, wholes.plain)] * 3)
        return Scenarios._make(map(ratio, parts, wholes))

    return of(0), of(1)


def yield_margin(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> Check:
    least = 1 - rule.yield_margin
    found = multiples(cases, pairing.worthwhile(least), "the baseline has no worthwhile concern")
    if not found.worst.baseline_total:
        sentence = "Nothing of the baseline's has been found worthwhile, and nothing undecided could prove a loss."
        return Fact("yield_margin", ClauseKind.MARGIN, sentence)
    subject = "Its number of worthwhile concerns, as a share of the baseline's,"
    return Bound("yield_margin", ClauseKind.MARGIN, subject, notation.PERCENT, least, True, found)


def multiples(cases: Tally, counts: Scenarios[Both], undefined: str) -> Scenarios[Multiple]:
    def multiple(by_case: Both) -> Multiple:
        ours, theirs = (np.bincount(cases.family, each * cases.chosen) for each in by_case)
        return Multiple(ours, theirs, undefined)

    return in_each(counts, multiple)


def differences_per_case(pairing: Pairing, cases: Tally, counts: Scenarios[Both]) -> Scenarios[Difference]:
    def difference(by_case: Both) -> Difference:
        return Difference(*(ratios.per_case(cases, arm, each) for arm, each in zip(pairing.arms, by_case, strict=True)))

    return in_each(counts, difference)


def failure_margin(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> Bound:
    found = certain(Difference(*(ratios.failure_rate(cases, arm) for arm in pairing.arms)))
    subject = "The difference in failure rate"
    return Bound("failure_margin", ClauseKind.MARGIN, subject, notation.POINTS, rule.failure_margin, False, found)
