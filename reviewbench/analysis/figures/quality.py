"""Precision, recall and burden: for an arm, against the baseline, and broken down."""

import numpy as np

from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.gravity import reference_classes
from reviewbench.analysis.figures.intervals import Ratio
from reviewbench.analysis.figures.paired_intervals import Difference
from reviewbench.analysis.figures.tally import ALL_CASES, SUPPORTED, VERDICTS, Array, Grouping, Tally
from reviewbench.analysis.figures.time_and_cost import spread
from reviewbench.domain.protocol.adoption_rule import SERIOUS
from reviewbench.domain.vocabulary import Category, Origin, Severity

UNLABELLED = "unlabelled"


class Precision(Estimate):
    worst: float | None = None
    """If every unresolved and pending concern were unsupported."""
    best: float | None = None


class VerdictCounts(Figures):
    """Concerns count once in each run, unweighted."""

    findings: int
    supported: int
    unsupported: int
    unresolved: int
    pending: int


class Quality(Figures):
    precision: Precision
    recall: Estimate
    unsupported_per_case: Estimate
    supported_per_case: Estimate


class Differences(Figures):
    """The challenger's figure less the baseline's, on the cases that both ran."""

    precision: Estimate
    recall: Estimate
    unsupported_per_case: Estimate
    supported_per_case: Estimate


class GroupFigures(Quality):
    unresolved: int
    pending: int
    difference: Differences | None


class CaseGroup(Figures):
    by: str
    """kind, clean or split."""
    name: str
    cases: int
    arms: dict[str, GroupFigures]


class Repetition(Figures):
    repetition: int
    cases: int
    precision: float | None
    recall: float | None
    unsupported_per_case: float | None
    median_seconds: float | None


def quality(tally: Tally, arm: int, group: Grouping = ALL_CASES) -> Quality:
    within = tally.only(tally.groups[group])
    worst, best = (tally.in_group.get((f"{end}_precision", arm, group)) for end in ("worst", "best"))
    precision = _reported(tally.in_group.get(("precision", arm, group)), ratios.precision(within, arm))
    return Quality(
        precision=Precision(**vars(precision), worst=worst, best=best),
        recall=_reported(tally.in_group.get(("recall", arm, group)), ratios.recall(within, arm)),
        unsupported_per_case=ratios.unsupported_per_case(within, arm).estimate(),
        supported_per_case=ratios.supported_per_case(within, arm).estimate(),
    )


def recall_by_class(tally: Tally, arm: int) -> dict[str, Estimate]:
    return {
        name: _reported(tally.in_group.get((f"recall.{name}", arm, ALL_CASES)), ratios.recall(tally, arm, name))
        for name, among in reference_classes(tally.references).items()
        if among.any()
    }


def matched_share(tally: Tally, arm: int) -> Estimate:
    part, whole = tally.shares["matched_share"]
    by_family = ratios.share(tally, arm, tally.chosen, part[arm], whole[arm], "nothing has been matched to references")
    return _reported(tally.in_group.get(("matched_share", arm, ALL_CASES)), by_family)


def _reported(value: float | None, by_family: Ratio) -> Estimate:
    """DuckDB's value, inside the interval that its sums by family give."""
    interval = by_family.estimate()
    return Estimate(value=value, low=interval.low, high=interval.high, reason=interval.reason)


def paired(tally: Tally, arm: int, baseline: int) -> dict[str, Difference]:
    both = tally.only(tally.ran(arm, baseline))
    figures = (ratios.precision, ratios.recall, ratios.unsupported_per_case, ratios.supported_per_case)
    return {figure.__name__: Difference(figure(both, arm), figure(both, baseline)) for figure in figures}


def differences(tally: Tally, arm: int, baseline: int) -> Differences:
    return Differences(**{name: pair.estimate() for name, pair in paired(tally, arm, baseline).items()})


def verdict_counts(tally: Tally, runs: Array, findings: int = 0) -> VerdictCounts:
    """`runs` says in how many runs each concern was raised."""
    concerns = tally.concerns
    counts = np.bincount(concerns.verdict, runs * tally.chosen[concerns.case], minlength=len(VERDICTS))
    return VerdictCounts(findings=findings, **dict(zip(VERDICTS, map(int, counts), strict=True)))


def groups(tally: Tally, baseline: int | None) -> list[CaseGroup]:
    def figures(arm: int, group: Grouping, cases: Array) -> GroupFigures:
        sums = tally.sums
        return GroupFigures(
            **vars(quality(tally, arm, group)),
            unresolved=round(sums.unresolved[arm] * sums.runs[arm] @ cases),
            pending=round(sums.pending[arm] * sums.runs[arm] @ cases),
            difference=None if baseline is None or baseline == arm else differences(tally.only(cases), arm, baseline),
        )

    return [
        CaseGroup(
            **group._asdict(),
            cases=np.count_nonzero(cases),
            arms={name: figures(arm, group, cases) for arm, name in enumerate(tally.arms)},
        )
        for group, cases in tally.groups.items()
        if group != ALL_CASES
    ]


def concern_classes(tally: Tally) -> dict[str, Array]:
    """Masks of the supported concerns: serious ones, and each category, severity and origin that occurs."""
    supported = tally.concerns.verdict == SUPPORTED
    classes = {SERIOUS: tally.concerns.serious}
    for field, vocabulary in (("category", Category), ("severity", Severity), ("origin", Origin)):
        labels = np.array([getattr(concern, field) or "" for concern in tally.snapshot.concerns], dtype=str)
        classes |= {str(label): labels == label for label in vocabulary}
        if vocabulary is Category:
            classes[UNLABELLED] = labels == ""
    return {name: mask & supported for name, mask in classes.items() if (mask & supported).any()}


def repetitions(tally: Tally) -> list[list[Repetition]]:
    """Each arm's figures as if only one of its repetitions had been run."""
    slots, counts = tally.slots, tally.run_counts
    numbers = [(int(number), slots.repetition == number) for number in np.unique(slots.repetition)]

    def figures(arm: int, number: int, taken: Array) -> Repetition:
        runs = slots.run[arm][taken]
        supported, unsupported, unresolved, pending = (int(counts[verdict][runs].sum()) for verdict in VERDICTS)
        is_rated = supported + unsupported + unresolved or not pending
        seconds = spread(slots.seconds[arm][taken])
        return Repetition(
            repetition=number,
            cases=len(runs),
            precision=tally.in_repetition.get(("precision", arm, number)),
            recall=tally.in_repetition.get(("recall", arm, number)),
            unsupported_per_case=unsupported / len(runs) if is_rated else None,
            median_seconds=seconds.median if seconds else None,
        )

    return [
        [figures(arm, number, taken) for number, mask in numbers if (taken := mask & (slots.run[arm] >= 0)).any()]
        for arm in range(len(tally.arms))
    ]
