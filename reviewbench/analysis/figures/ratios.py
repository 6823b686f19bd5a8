"""Each figure as sums by case family, from which its interval is made on any choice of cases."""

import numpy as np

from reviewbench.analysis.figures.gravity import reference_classes
from reviewbench.analysis.figures.intervals import Percentile, Ratio, Scale
from reviewbench.analysis.figures.tally import UNSUPPORTED, Array, Tally

NO_RUN = "no counted run"


def over_cases(tally: Tally, cases: Array, top: Array, bottom: Array | int, scale: Scale, undefined: str) -> Ratio:
    family = tally.family
    return Ratio(np.bincount(family, top * cases), np.bincount(family, bottom * cases), scale, undefined)


def share(tally: Tally, arm: int, cases: Array, top: Array, bottom: Array | int, undefined: str) -> Ratio:
    family, bottom = tally.family, bottom * cases
    observations = float(bottom @ tally.sums.runs[arm])
    return Ratio(np.bincount(family, top * cases), np.bincount(family, bottom), Scale.SHARE, undefined, observations)


def undefined(reason: str) -> Ratio:
    return Ratio(np.zeros(0), np.zeros(0), Scale.SHARE, reason)


def per_case(tally: Tally, arm: int, values: Array) -> Ratio:
    return over_cases(tally, tally.ran(arm), values, 1, Scale.COUNT, NO_RUN)


def all_published(tally: Tally, arm: int) -> Array:
    sums = tally.sums
    return np.asarray(sums.supported[arm] + sums.unsupported[arm] + sums.unresolved[arm] + sums.pending[arm])


def precision(tally: Tally, arm: int, name: str = "precision") -> Ratio:
    part, whole = tally.shares[name]
    reason = "no published concern has been found supported or unsupported"
    return share(tally, arm, tally.chosen, part[arm], whole[arm], reason)


def recall(tally: Tally, arm: int, of_class: str | None = None) -> Ratio:
    """Of every reference, or of one class of them, such as serious."""
    part, whole = tally.shares["recall" if of_class is None else f"recall.{of_class}"]
    sought = tally.references.case
    if of_class is not None:
        sought = sought[reference_classes(tally.references)[of_class]]
    reason = "the cases that it ran have no such reference"
    if tally.ran(arm)[sought].any():
        reason = "no case with a reference has been matched yet"
    return share(tally, arm, tally.chosen, part[arm], whole[arm], reason)


def is_all_pending(tally: Tally, arm: int) -> bool:
    pending = tally.sums.pending[arm] @ tally.chosen
    return bool(pending and pending >= all_published(tally, arm) @ tally.chosen)


def rated_per_case(tally: Tally, arm: int, values: Array) -> Ratio:
    return undefined("all its concerns are pending") if is_all_pending(tally, arm) else per_case(tally, arm, values)


def unsupported_per_case(tally: Tally, arm: int) -> Ratio:
    return rated_per_case(tally, arm, tally.sums.unsupported[arm])


def supported_per_case(tally: Tally, arm: int) -> Ratio:
    return rated_per_case(tally, arm, tally.sums.supported[arm])


def worthwhile_per_case(tally: Tally, arm: int) -> Ratio:
    """The yield."""
    return rated_per_case(tally, arm, tally.published_by_case(arm, tally.concerns.worthwhile))


def minor_per_case(tally: Tally, arm: int) -> Ratio:
    return rated_per_case(tally, arm, tally.published_by_case(arm, tally.concerns.minor))


def pooled_recall(tally: Tally, arm: int) -> Ratio:
    """Of the worthwhile concerns that any arm published. It is relative to these arms, and no inventory of bugs."""
    concerns = tally.concerns
    pooled = tally.by_case(concerns.case, concerns.worthwhile & concerns.published.any(axis=0))
    found = tally.published_by_case(arm, concerns.worthwhile)
    return share(tally, arm, tally.ran(arm), found, pooled, "no concern has been found worthwhile")


def rater_seconds_per_case(tally: Tally, arm: int, also: Array | None = None) -> Ratio:
    """Raters' time on the arm's unsupported concerns, and on those where the mask `also` is true."""
    concerns = tally.concerns
    wasted = concerns.verdict == UNSUPPORTED if also is None else (concerns.verdict == UNSUPPORTED) | also
    wasted = wasted & (concerns.published[arm] > 0) & tally.chosen[concerns.case]
    seconds = concerns.rater_seconds[wasted] * tally.weights(arm)[wasted]
    if np.isnan(seconds).any():
        return undefined("some of its concerns have no timed rating")
    return rated_per_case(tally, arm, tally.by_case(concerns.case[wasted], seconds))


def failure_rate(tally: Tally, arm: int) -> Ratio:
    return share(tally, arm, tally.ran(arm), tally.sums.failed[arm], 1, NO_RUN)


def cost_per_case(tally: Tally, arm: int) -> Ratio:
    """What one review costs. An excluded attempt is paid for, even on a case that has no counted run."""
    if tally.sums.unpriced[arm] @ tally.chosen:
        return undefined("the cost of some runs is unknown")
    return over_cases(tally, tally.chosen, tally.sums.cost[arm], tally.ran(arm) * 1, Scale.AMOUNT, NO_RUN)


def mean_by_case(tally: Tally, by_slot: Array) -> Array:
    """The mean of the values that each case has, or NaN."""
    known = ~np.isnan(by_slot)
    cases = tally.slots.case[known]
    counts = np.bincount(cases, minlength=len(tally.chosen))
    return np.asarray(tally.by_case(cases, by_slot[known]) / np.where(counts, counts, np.nan))


def typical_ratio(tally: Tally, challenger: Array, baseline: Array) -> Ratio:
    """The ratio of two arms' geometric means, each case weighing the same. A run needs no partner to count."""
    has_no_ratio = (challenger <= 0) | (baseline <= 0)
    ours, theirs = (
        mean_by_case(tally, np.log(np.where(has_no_ratio, np.nan, each))) for each in (challenger, baseline)
    )
    logs, undefined = ours - theirs, "no case has values above zero for both arms"
    return over_cases(tally, tally.chosen & ~np.isnan(logs), np.nan_to_num(logs), 1, Scale.LOG, undefined)


def seconds_percentile(tally: Tally, arm: int, point: int) -> Percentile:
    seconds, cases = tally.slots.seconds[arm], tally.slots.case
    timed = ~np.isnan(seconds) & tally.chosen[cases]
    return Percentile(seconds[timed], tally.family[cases[timed]], point)


def has_references(tally: Tally) -> bool:
    return bool(tally.reference_count @ tally.chosen)
