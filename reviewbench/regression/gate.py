"""Whether a change in what an arm finds is beyond what repetition and the matcher's errors explain."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np

from reviewbench.analysis.figures.intervals import MIN_FAMILIES, Array
from reviewbench.analysis.figures.paired_intervals import Multiple
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.regression.judged_cases import Point, Worth
from reviewbench.regression.recognition import RerunCase
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.units import percent

_MATCHER_MISSES = 0.1
"""The share of true findings that the matcher is always allowed to have missed, if as many are unknown."""

_TOO_GREAT_TO_PASS = 0.5
"""A loss of this share never passes for want of proof. Of the serious defects alone, it fails once it is proved."""

_SERIOUS_SHARE_OF_ERRORS = 0.2
"""The serious defects are a second look at the same findings, so their test is the stricter."""

_UNEXPLAINED = "which is more than chance or the matcher's errors explain"

Kind = Callable[[Point], bool]


class CheckOutcome(StrEnum):
    PASSED = "passed"
    REGRESSED = "regressed"
    UNDECIDED = "undecided"


class GateRuling(NamedTuple):
    outcome: CheckOutcome
    reasons: list[str]
    credit: float
    """How many unknown findings were taken as true."""


class Counts(NamedTuple):
    """By family: the sum over its cases of what a run says, on average."""

    before: Array
    now: Array

    @property
    def loss(self) -> float:
        return 1 - float(self.now.sum() / self.before.sum()) if self.before.any() else 0


def counts_of(cases: Sequence[RerunCase], worth: Worth) -> Counts:
    return _counts(cases, lambda point: point.worth is worth)


def _counts(cases: Sequence[RerunCase], is_counted: Kind) -> Counts:
    def mean(runs: Iterable[frozenset[Point]]) -> float:
        return fmean(sum(map(is_counted, points)) for points in runs)

    return Counts(
        _by_family(cases, lambda case: mean(run.points for run in case.judged.runs)),
        _by_family(cases, lambda case: mean(run.points for run in case.runs)),
    )


def unknown_by_family(cases: Sequence[RerunCase]) -> Array:
    return _by_family(cases, lambda case: fmean(len(run.unknown) for run in case.runs))


def rule_on(cases: Sequence[RerunCase], serious_lost: int, settings: CheckSettings) -> GateRuling:
    true, credit = counts_of(cases, Worth.TRUE), _credit(cases, lambda point: point.worth is Worth.TRUE)
    known_loss, reasons = true.loss, []
    if _proved_loss(true, credit, settings.error_rate) > settings.max_loss:
        reasons.append(f"{_fewer(known_loss)}, {_UNEXPLAINED}.")
    if rise := _rise_in_false_claims(cases, settings):
        reasons.append(f"It makes {rise:.2f} more known false claims in a review, which is more than chance explains.")
    if reason := _too_many_serious_lost(cases, serious_lost, settings):
        reasons.append(reason)
    if reasons:
        outcome = CheckOutcome.REGRESSED
    elif doubt := _too_little(true, known_loss, settings):
        outcome, reasons = CheckOutcome.UNDECIDED, [doubt]
    else:
        outcome, reasons = CheckOutcome.PASSED, [_why_it_passed(known_loss, credit, settings)]
    return GateRuling(outcome, reasons, float(credit.sum()))


def _proved_loss(counts: Counts, credit: Array, error_rate: float) -> float:
    """The share that is lost in spite of the credit, or 0 if chance can explain it."""
    kept = Multiple(counts.now + credit, counts.before, "")
    return 1 - kept.value if _is_below_one(kept, error_rate) else 0


def _is_below_one(multiple: Multiple, error_rate: float) -> bool:
    """It takes one side of an interval, so chance alone passes it at half the error rate."""
    highest = multiple.estimate(error_rate).high
    return highest is not None and highest < 1


def _too_many_serious_lost(cases: Sequence[RerunCase], lost: int, settings: CheckSettings) -> str | None:
    """Serious defects may be so few that losing them all is a small loss overall."""
    if (most := settings.max_serious_lost) is not None:
        return f"It has lost {counted(lost, 'serious defect')}, and the limit is {most}." if lost > most else None
    is_serious = attrgetter("is_serious")
    serious = _counts(cases, is_serious)
    loss = _proved_loss(serious, _credit(cases, is_serious), settings.error_rate * _SERIOUS_SHARE_OF_ERRORS)
    if loss >= _TOO_GREAT_TO_PASS and loss > settings.max_loss:
        return f"It catches {percent(serious.loss)} fewer serious defects, {_UNEXPLAINED}."
    return None


def _credit(cases: Sequence[RerunCase], is_wanted: Kind) -> Array:
    """How many of the unknown findings to take as true, or as serious, by family.

    People judged all that the stored runs said. A new run of the same arm would say some true things that nobody has
    judged, and others in words that the matcher misses. So unknown findings count as true at the rate at which the
    stored ones were, but only up to what a stored run would have lacked if the study had not held it.
    """

    def stored(among: Callable[[RerunCase, Point], bool]) -> float:
        return sum(fmean(sum(among(case, p) for p in run.points) for run in case.judged.runs) for case in cases)

    said = stored(lambda case, point: True)
    true = stored(lambda case, point: is_wanted(point))
    novel = stored(lambda case, point: point in case.judged.raised_once)
    novel_and_true = stored(lambda case, point: is_wanted(point) and point in case.judged.raised_once)
    unknown = unknown_by_family(cases)
    if not (true and unknown.any()):
        return np.zeros_like(unknown)
    rate = max(true / said, novel_and_true / novel if novel else 0)
    most = novel_and_true + _MATCHER_MISSES * true
    return np.asarray(unknown * min(rate, most / unknown.sum()))


def _rise_in_false_claims(cases: Sequence[RerunCase], settings: CheckSettings) -> float | None:
    false = counts_of(cases, Worth.FALSE)
    rise = float(false.now.sum() - false.before.sum()) / len(cases)
    if rise <= settings.max_more_false:
        return None
    # This way round, it is defined for an arm that made no false claim before.
    return rise if _is_below_one(Multiple(false.before, false.now, ""), settings.error_rate) else None


def _too_little(true: Counts, known_loss: float, settings: CheckSettings) -> str | None:
    if (families := int(np.count_nonzero(true.before))) < MIN_FAMILIES:
        return (
            f"The stored runs made a true finding on {families} of these cases, counting a family of cases as one. "
            f"It takes {MIN_FAMILIES} to tell a loss from chance, so check more cases."
        )
    if known_loss >= _TOO_GREAT_TO_PASS and known_loss > settings.max_loss:
        return (
            f"{_fewer(known_loss)}, but this study has too few cases or verdicts to tell whether that is a real loss. "
            "Have people rate a follow-up study."
        )
    return None


def _why_it_passed(known_loss: float, credit: Array, settings: CheckSettings) -> str:
    if known_loss < 1e-9:
        return "It makes at least as many true findings as before."
    if known_loss <= settings.max_loss:
        return f"{_fewer(known_loss)}, and up to {percent(settings.max_loss)} is allowed."
    if credit.any():
        return f"{_fewer(known_loss)}. Chance and its new findings, some of which may be true, can explain that."
    return f"{_fewer(known_loss)}, which chance can explain."


def _fewer(loss: float) -> str:
    return f"It makes {percent(loss)} fewer findings that are known to be true"


def _by_family(cases: Sequence[RerunCase], value: Callable[[RerunCase], float]) -> Array:
    numbers: dict[object, int] = {}
    families = [numbers.setdefault(case.judged.family or case.judged.id, len(numbers)) for case in cases]
    return np.bincount(families, [value(case) for case in cases])
