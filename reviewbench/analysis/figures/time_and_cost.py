"""Time, cost and the named metrics."""

import numpy as np

from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.estimates import Estimate, Figures, percentiles
from reviewbench.analysis.figures.tally import Array, Tally
from reviewbench.store.derived.answered_runs import NOT_STARTED

BLEND_SHARES = (0, 0.25, 0.5, 0.75, 1)


class Spread(Figures):
    """Over an arm's counted runs that have the value, failures included."""

    runs: int
    min: float
    p25: float
    median: float
    p75: float
    p90: float
    p95: float
    max: float


class Pair(Figures):
    case: str
    repetition: int
    baseline: float
    challenger: float
    completed: bool
    """Whether both runs were."""


class PairedChange(Figures):
    pairs: int
    baseline_median: float | None = None
    challenger_median: float | None = None
    ratio_of_medians: float | None = None
    median_paired_change: float | None = None
    typical_ratio: Estimate = Estimate()
    """The geometric mean of the paired ratios, which has an interval."""
    reason: str | None = None


class CostFigures(Figures):
    known_usd: float
    """The total if every run has a cost, and otherwise a floor."""
    excluded_usd: float
    """The part of that which excluded runs spent."""
    unpriced_runs: int
    per_case: Estimate
    per_supported_concern: Estimate
    monthly_usd: float | None
    basis: list[str]
    """Estimated or billed, and at which prices."""


class Blend(Figures):
    """What to expect if a random share of reviews went to the cheaper of two arms."""

    cheaper_arm: str
    share: float
    cost_per_case: float
    monthly_usd: float
    precision: float | None
    recall: float | None
    supported_per_case: float | None
    unsupported_per_case: float | None


def metric_values(tally: Tally) -> dict[str, Array]:
    """Queue time and each named metric, by arm and slot."""
    runs, place = tally.snapshot.runs, tally.slots.place
    names = sorted({name for run in runs for name in run.metrics} - {NOT_STARTED})
    values = {"queue_seconds": place(run.queue_seconds for run in runs)}
    values |= {name: place(run.metrics.get(name) for run in runs) for name in names}
    return {name: table for name, table in values.items() if not np.isnan(table).all()}


def spread(values: Array) -> Spread | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    at = percentiles(known.tolist())
    return Spread(
        runs=len(known), min=at[0], p25=at[25], median=at[50], p75=at[75], p90=at[90], p95=at[95], max=at[100]
    )


def paired_change(tally: Tally, challenger: Array, baseline: Array) -> PairedChange:
    both = ~np.isnan(challenger + baseline)
    if not both.any():
        return PairedChange(pairs=0, reason="no pair of runs was measured")
    ours, theirs = challenger[both], baseline[both]
    our_median, their_median = percentiles(ours.tolist())[50], percentiles(theirs.tolist())[50]
    with np.errstate(all="ignore"):
        change = float(np.median(np.where(ours == theirs, 0, ours / theirs - 1)))
        ratio = float(np.divide(our_median, their_median))
    positive = min(ours.min(), theirs.min()) >= 0
    ratio_holds, change_holds = positive and np.isfinite(ratio), positive and np.isfinite(change)
    return PairedChange(
        pairs=len(ours),
        baseline_median=their_median,
        challenger_median=our_median,
        ratio_of_medians=ratio if ratio_holds else None,
        median_paired_change=change if change_holds else None,
        typical_ratio=ratios.typical_ratio(tally, *np.where(both, [challenger, baseline], np.nan)).estimate(),
        reason=None if ratio_holds and change_holds else "a ratio needs values above zero",
    )


def timed_pairs(tally: Tally, arm: int, baseline: int) -> list[Pair]:
    slots, cases = tally.slots, tally.snapshot.cases
    both = ~np.isnan(slots.seconds[arm] + slots.seconds[baseline])
    completed = slots.completed[arm] & slots.completed[baseline]
    columns = (slots.case, slots.repetition, slots.seconds[baseline], slots.seconds[arm], completed)
    return [
        Pair(case=cases[case].name, repetition=repetition, baseline=theirs, challenger=ours, completed=done)
        for case, repetition, theirs, ours, done in zip(*(column[both].tolist() for column in columns), strict=True)
    ]


def cost(tally: Tally, arm: int, monthly_reviews: int, basis: list[str]) -> CostFigures:
    per_case = ratios.cost_per_case(tally, arm).estimate()
    supported = ratios.supported_per_case(tally, arm).estimate().value
    if per_case.value is None:
        per_supported = Estimate(reason=per_case.reason)
    elif supported:
        per_supported = Estimate(value=per_case.value / supported)
    else:
        per_supported = Estimate(reason="no published concern is supported")
    totals = tally.arm_totals
    return CostFigures(
        known_usd=totals["known_cost"][arm],
        excluded_usd=totals["excluded_cost"][arm],
        unpriced_runs=totals["unpriced"][arm],
        per_case=per_case,
        per_supported_concern=per_supported,
        monthly_usd=None if per_case.value is None else per_case.value * monthly_reviews,
        basis=basis,
    )


def cost_bases(tally: Tally) -> dict[str, list[str]]:
    stated = {(run.arm, run.cost_basis, run.price_basis) for run in tally.snapshot.runs if run.cost_usd is not None}
    bases: dict[str, list[str]] = {arm: [] for arm in tally.arms}
    for arm, basis, prices in stated:
        bases[arm].append((basis or "basis not stated") + (f" ({prices})" if prices else ""))
    return {arm: sorted(found) for arm, found in bases.items()}


def frontier(points: dict[str, tuple[float, float]]) -> list[str]:
    """Of arms with a (cost, quality), those that no other beats on one without losing on the other, cheapest first."""

    def beaten(point: tuple[float, float]) -> bool:
        return any(other != point and other[0] <= point[0] and other[1] >= point[1] for other in points.values())

    return sorted((arm for arm, point in points.items() if not beaten(point)), key=points.__getitem__)


def blends(tally: Tally, arm: int, baseline: int, monthly_reviews: int) -> list[Blend]:
    both = tally.only(tally.ran(arm, baseline))
    figures = (ratios.cost_per_case, ratios.recall, ratios.supported_per_case, ratios.unsupported_per_case)
    values = {each: [figure(both, each).estimate().value for figure in figures] for each in (arm, baseline)}
    if values[arm][0] is None or values[baseline][0] is None or values[arm][0] == values[baseline][0]:
        return []
    cheaper, dearer = sorted(values, key=lambda each: values[each][0] or 0)

    def blend(share: float) -> Blend:
        price, recall, supported, unsupported = (
            None if low is None or high is None else share * low + (1 - share) * high
            for low, high in zip(values[cheaper], values[dearer], strict=True)
        )
        rated = (supported or 0) + (unsupported or 0)
        return Blend(
            cheaper_arm=tally.arms[cheaper],
            share=share,
            cost_per_case=price or 0,
            monthly_usd=(price or 0) * monthly_reviews,
            precision=(supported or 0) / rated if rated else None,
            recall=recall,
            supported_per_case=supported,
            unsupported_per_case=unsupported,
        )

    return [blend(share) for share in BLEND_SHARES]
