"""Precision, recall and burden: for an arm, against the baseline, and broken down."""

import numpy as np

from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import Difference, Estimate, Figures
from reviewbench.analysis.figures.tally import SUPPORTED, VERDICTS, Array, Tally
from reviewbench.domain.protocol.adoption_rule import SERIOUS
from reviewbench.domain.vocabulary import Category, Origin, Severity, Split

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


def quality(tally: Tally, arm: int) -> Quality:
    sums, chosen = tally.sums, tally.chosen
    published = float(ratios.all_published(tally, arm) @ chosen)
    extremes = {}
    if published:
        extremes = {
            "worst": sums.supported[arm] @ chosen / published,
            "best": (published - sums.unsupported[arm] @ chosen) / published,
        }
    return Quality(
        precision=Precision(**vars(ratios.precision(tally, arm).estimate()), **extremes),
        recall=ratios.recall(tally, arm).estimate(),
        unsupported_per_case=ratios.unsupported_per_case(tally, arm).estimate(),
        supported_per_case=ratios.supported_per_case(tally, arm).estimate(),
    )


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
    cases = tally.snapshot.cases
    masks = {("split", str(split)): [case.split == split for case in cases] for split in Split}
    if any(case.clean for case in cases):
        masks["clean", "clean"] = [bool(case.clean) for case in cases]
        masks["clean", "not clean"] = [not case.clean for case in cases]
    for kind in sorted({case.kind for case in cases if case.kind}):
        masks["kind", kind] = [case.kind == kind for case in cases]
    return [
        CaseGroup(by=by, name=name, cases=sum(mask), arms=_group_figures(tally.only(np.array(mask)), baseline))
        for (by, name), mask in masks.items()
        if any(mask)
    ]


def _group_figures(tally: Tally, baseline: int | None) -> dict[str, GroupFigures]:
    sums = tally.sums
    return {
        name: GroupFigures(
            **vars(quality(tally, arm)),
            unresolved=round(sums.unresolved[arm] * sums.runs[arm] @ tally.chosen),
            pending=round(sums.pending[arm] * sums.runs[arm] @ tally.chosen),
            difference=None if baseline in (None, arm) else differences(tally, arm, baseline or 0),
        )
        for arm, name in enumerate(tally.arms)
    }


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


def reference_classes(tally: Tally) -> dict[str, Array]:
    """Masks of the references: serious ones, and each category and severity."""
    references = tally.references
    return (
        {SERIOUS: references.serious}
        | {str(category): references.category == category for category in Category}
        | {str(severity): references.severity == severity for severity in Severity}
    )


def repetitions(tally: Tally) -> list[list[Repetition]]:
    """Each arm's figures as if only one of its repetitions had been run."""
    slots, counts = tally.slots, tally.run_counts
    numbers = [(int(number), slots.repetition == number) for number in np.unique(slots.repetition)]

    def figures(arm: int, number: int, taken: Array) -> Repetition:
        runs, cases = slots.run[arm][taken], slots.case[taken]
        supported, unsupported, unresolved, pending = (int(counts[verdict][runs].sum()) for verdict in VERDICTS)
        checked = tally.checked[cases]
        references = tally.reference_count[cases] @ checked
        seconds = slots.seconds[arm][taken]
        seconds = seconds[~np.isnan(seconds)]
        return Repetition(
            repetition=number,
            cases=len(runs),
            precision=supported / (supported + unsupported) if supported + unsupported else None,
            recall=counts["references_caught"][runs] @ checked / references if references else None,
            unsupported_per_case=unsupported / len(runs)
            if supported + unsupported + unresolved or not pending
            else None,
            median_seconds=float(np.median(seconds)) if len(seconds) else None,
        )

    return [
        [figures(arm, number, taken) for number, mask in numbers if (taken := mask & (slots.run[arm] >= 0)).any()]
        for arm in range(len(tally.arms))
    ]
