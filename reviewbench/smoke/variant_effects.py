"""How far an arm's prompt variants move its score, beside how far repetition alone does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from statistics import fmean
from typing import TypeVar

from reviewbench.analysis.figures.estimates import Figure
from reviewbench.smoke.matching.checklist import RunScore
from reviewbench.smoke.smoke_figures import CHECKS, CaseRuns, mean_of, mean_overlap, pooled

T = TypeVar("T")
Pass = list[RunScore]
"""One repetition of one variant, over the cases."""

_ONE_REPETITION = "it needs two repetitions"


@dataclass
class Movement:
    scores: dict[str, float]
    """Each variant's mean over its passes."""
    range: float
    between_variants: Figure
    """The mean gap between two passes by different variants."""
    between_repetitions: Figure
    """The same for two passes by one variant. If wording changes nothing, the two are alike."""


@dataclass
class WordingEffect:
    variants: list[str]
    cases: int
    repetitions: int
    checks: dict[str, Movement]
    overlap_between_variants: Figure
    overlap_between_repetitions: Figure


def wording_effect(variants: Mapping[str, Mapping[str, CaseRuns]]) -> WordingEffect | None:
    """On the cases and repetitions that all the variants have. None if there are none."""
    passes = _shared_passes(variants)
    first = next(iter(passes.values()))
    if not first:
        return None
    cases = range(len(first[0]))
    by_case = [[[each[case] for each in own] for own in passes.values()] for case in cases]
    return WordingEffect(
        variants=list(variants),
        cases=len(cases),
        repetitions=len(first),
        checks={check: movement for check in CHECKS if (movement := _movement(passes, check))},
        overlap_between_variants=mean_of((mean_overlap(_across(runs)) for runs in by_case), "nothing was published"),
        overlap_between_repetitions=mean_of(
            (mean_overlap(_within(runs)) for runs in by_case), "no case has two repetitions to compare"
        ),
    )


def _shared_passes(variants: Mapping[str, Mapping[str, CaseRuns]]) -> dict[str, list[Pass]]:
    """While runs are missing, the most runs that make whole passes."""
    depths = {case: min(len(own[case].runs) for own in variants.values()) for case in next(iter(variants.values()))}
    depth = max(sorted(set(depths.values())), key=lambda least: least * sum(n >= least for n in depths.values()))
    cases = [case for case, number in depths.items() if number >= depth]
    return {name: [[own[case].runs[n] for case in cases] for n in range(depth)] for name, own in variants.items()}


def _movement(passes: dict[str, list[Pass]], check: str) -> Movement | None:
    scores: dict[str, list[float]] = {}
    for name, own in passes.items():
        totals = [pooled(run.counts[check] for run in each if check in run.counts) for each in own]
        if not all(total.of for total in totals):
            return None
        scores[name] = [total.met / total.of for total in totals]
    means, groups = {name: fmean(own) for name, own in scores.items()}, list(scores.values())
    return Movement(
        scores=means,
        range=max(means.values()) - min(means.values()),
        between_variants=Figure(value=fmean(abs(one - other) for one, other in _across(groups))),
        between_repetitions=mean_of((abs(one - other) for one, other in _within(groups)), _ONE_REPETITION),
    )


def _across(groups: list[list[T]]) -> Iterator[tuple[T, T]]:
    return (pair for one, other in combinations(groups, 2) for pair in product(one, other))


def _within(groups: list[list[T]]) -> Iterator[tuple[T, T]]:
    return (pair for group in groups for pair in combinations(group, 2))
