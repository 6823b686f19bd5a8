"""Sets an arm's new runs beside its stored ones."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median
from typing import Any

from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.regression.check_result import BeforeAndNow, CheckResult, QuotedClaim
from reviewbench.regression.follow_up import findings_for_follow_up, runs_for_follow_up
from reviewbench.regression.gate import counts_of, rule_on, unknown_by_family
from reviewbench.regression.judged_cases import Worth
from reviewbench.regression.recognition import RerunCase


def compare(arm: str, cases: Sequence[RerunCase], settings: CheckSettings, notes: Sequence[str] = ()) -> CheckResult:
    true = sorted(
        _quoted(cases, Worth.TRUE), key=lambda each: (not each.serious, -each.runs_before / each.of_runs_before)
    )
    lost = [each for each in true if not each.runs_now]
    ruling = rule_on(cases, sum(each.serious for each in lost), settings)
    return CheckResult(
        arm=arm,
        outcome=ruling.outcome,
        reasons=ruling.reasons,
        cases=len(cases),
        runs=sum(len(case.runs) for case in cases),
        true_findings=_total(cases, Worth.TRUE),
        false_claims=_total(cases, Worth.FALSE),
        trifles=_total(cases, Worth.TRIFLE),
        non_claims=_total(cases, Worth.NO_CLAIM),
        unjudged=_total(cases, Worth.UNDECIDED, more_now=unknown_by_family(cases).sum()),
        taken_as_true=ruling.credit,
        failed_runs=_of_runs(cases, lambda runs: fmean(run.status != RunStatus.COMPLETED for run in runs)),
        median_seconds=_of_runs(cases, _median_seconds),
        cost_per_review=_of_runs(cases, _mean_cost),
        still_caught=[each for each in true if each.runs_before and each.runs_now],
        lost=lost,
        newly_caught=[each for each in true if not each.runs_before],
        false_claims_made=_made_now(cases, Worth.FALSE),
        trifles_made=_made_now(cases, Worth.TRIFLE),
        unknown_findings=[
            _quote(case, wording.claim, 0, sum(wording in run.wordings for run in case.runs))
            for case in cases
            for wording in case.unknown
        ],
        thresholds=settings,
        notes=list(notes),
        revealed={case.judged.name: case.judged.split for case in cases},
        follow_up_runs=list(runs_for_follow_up(arm, cases)),
        follow_up_findings=list(findings_for_follow_up(arm, cases)),
    )


def _total(cases: Sequence[RerunCase], worth: Worth, more_now: float = 0) -> BeforeAndNow:
    counts = counts_of(cases, worth)
    return BeforeAndNow(before=counts.before.sum(), now=counts.now.sum() + more_now)


def _of_runs(cases: Sequence[RerunCase], figure: Callable[[list[Any]], float | None]) -> BeforeAndNow:
    return BeforeAndNow(
        before=figure([run.row for case in cases for run in case.judged.runs]),
        now=figure([run.record for case in cases for run in case.runs]),
    )


def _median_seconds(runs: list[Any]) -> float | None:
    seconds = [run.seconds for run in runs if run.seconds is not None]
    return median(seconds) if seconds else None


def _mean_cost(runs: list[Any]) -> float | None:
    costs = [run.cost_usd for run in runs]
    return None if None in costs else fmean(costs)


def _made_now(cases: Sequence[RerunCase], worth: Worth) -> list[QuotedClaim]:
    """Those that are new to this arm come first."""
    return sorted((each for each in _quoted(cases, worth) if each.runs_now), key=lambda each: bool(each.runs_before))


def _quoted(cases: Sequence[RerunCase], worth: Worth) -> Iterator[QuotedClaim]:
    for case in cases:
        before = Counter(point for run in case.judged.runs for point in run.points)
        now = Counter(point for run in case.runs for point in run.points)
        # A concern is quoted in the arm's own stored words where it has some, since those come first.
        unsplit = [each for each in case.judged.wordings if each.finding and not each.finding.retired]
        claims = {point: each.claim for each in reversed(unsplit) for point in each.points}
        for point in sorted(before | now, key=lambda point: point.claim.text):
            if point.worth is worth:
                claim = point.claim if point.is_reference else claims[point]
                yield _quote(case, claim, before[point], now[point], serious=point.is_serious)


def _quote(case: RerunCase, claim: ComparedClaim, before: int, now: int, *, serious: bool = False) -> QuotedClaim:
    return QuotedClaim(
        case=case.judged.name,
        text=claim.text,
        path=claim.path,
        line=claim.line,
        serious=serious,
        runs_before=before,
        of_runs_before=len(case.judged.runs),
        runs_now=now,
        of_runs_now=len(case.runs),
    )
