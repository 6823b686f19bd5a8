"""The figures of a set of runs: one arm's on one case, or on all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, median

from reviewbench.analysis.figures.estimates import Figure, percentiles
from reviewbench.smoke.matching.checklist import Count, RunScore

NO_RUN = "no counted run"
CHECKS = {
    "flags": "no case that it ran has a seeded flag",
    "required_terms": "no term is required",
    "forbidden_terms": "no term is forbidden",
    "source_link": "no source link is required",
    "answer_key": "no case that it ran has an answer key",
    "format": "no format was asked for or recorded",
}
"""Each with the reason why it may have no figure."""


@dataclass
class CaseRuns:
    """One arm's runs on one case."""

    runs: list[RunScore]
    excluded_costs: list[float | None]
    missing: int

    def __post_init__(self) -> None:
        self.counts = {check: count for check in CHECKS if (count := self._typical(check))}
        self.consistency = mean_overlap(combinations(self.runs, 2))

    def _typical(self, check: str) -> Count | None:
        counts = [run.counts[check] for run in self.runs if check in run.counts]
        middle = median if check == "flags" else fmean
        return Count(middle([count.met for count in counts]), counts[0].of) if counts else None


@dataclass
class Summary:
    completed: int
    failed: int
    excluded: int
    missing: int
    flags_caught: float
    """The sum of each case's median over repetitions."""
    flags_seeded: int
    known_cost_usd: float
    """A floor, where the cost of some runs is unknown."""
    severities: dict[str, int]
    """Published findings, by the arm's own label."""
    figures: dict[str, Figure]


def summarize(cases: Sequence[CaseRuns]) -> Summary:
    runs = [run for case in cases for run in case.runs]
    excluded = [cost for case in cases for cost in case.excluded_costs]
    costs, failed = [*(run.cost_usd for run in runs), *excluded], sum(run.failed for run in runs)
    flags = pooled(case.counts["flags"] for case in cases if "flags" in case.counts)
    severities: Counter[str] = Counter()
    for run in runs:
        severities.update(run.severities)
    figures = _answer_figures([case for case in cases if case.runs]) | _time_figures(runs) | _cost_figures(costs, runs)
    return Summary(
        completed=len(runs) - failed,
        failed=failed,
        excluded=len(excluded),
        missing=sum(case.missing for case in cases),
        flags_caught=flags.met,
        flags_seeded=flags.of,
        known_cost_usd=sum(cost or 0 for cost in costs),
        severities=dict(severities.most_common()),
        figures=figures if runs else dict.fromkeys(figures, Figure(reason=NO_RUN)),
    )


def pooled(counts: Iterable[Count]) -> Count:
    listed = list(counts)
    return Count(sum(count.met for count in listed), sum(count.of for count in listed))


def mean_overlap(pairs: Iterable[tuple[RunScore, RunScore]]) -> float | None:
    """Word Jaccard. Two completed runs with nothing to say have none, and a silent failure agrees with nothing."""
    overlaps = []
    for one, other in pairs:
        shared = len(one.words & other.words)
        if (either := len(one.words) + len(other.words) - shared) or one.failed or other.failed:
            overlaps.append(shared / max(either, 1))
    return fmean(overlaps) if overlaps else None


def mean_of(values: Iterable[float | None], reason: str) -> Figure:
    known = [value for value in values if value is not None]
    return Figure(value=fmean(known)) if known else Figure(reason=reason)


def _answer_figures(cases: list[CaseRuns]) -> dict[str, Figure]:
    """A case that was repeated more often weighs no more."""
    figures = {}
    for check, reason in CHECKS.items():
        total = pooled(case.counts[check] for case in cases if check in case.counts)
        figures[check] = Figure(value=total.met / total.of) if total.of else Figure(reason=reason)
    return figures | {
        "consistency": mean_of((case.consistency for case in cases), "no case has two repetitions to compare"),
        "failure_rate": mean_of((fmean([run.failed for run in case.runs]) for case in cases), NO_RUN),
        "findings_per_run": mean_of((fmean([run.severities.total() for run in case.runs]) for case in cases), NO_RUN),
    }


def _time_figures(runs: list[RunScore]) -> dict[str, Figure]:
    seconds = [run.seconds for run in runs if run.seconds is not None]
    if not seconds:
        return dict.fromkeys(("median_seconds", "p95_seconds"), Figure(reason="no run was timed"))
    at = percentiles(seconds)
    return {"median_seconds": Figure(value=at[50]), "p95_seconds": Figure(value=at[95])}


def _cost_figures(costs: list[float | None], runs: list[RunScore]) -> dict[str, Figure]:
    if None in costs:
        return dict.fromkeys(("cost_usd", "cost_per_run"), Figure(reason="the cost of some runs is unknown"))
    total = sum(cost or 0 for cost in costs)
    return {"cost_usd": Figure(value=total), "cost_per_run": Figure(value=total / max(len(runs), 1))}
