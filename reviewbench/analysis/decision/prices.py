"""What a challenger costs in time, money and minor concerns: how far each may rise, and how far a gain must fall.

A run that fails early takes little time, costs little and says little. None of that is a saving.
"""

from dataclasses import dataclass, replace
from functools import partial
from math import exp

import numpy as np

from reviewbench.analysis.decision import notation
from reviewbench.analysis.decision.clauses import Bound, Check, ClauseKind, Fact, Scenarios, certain
from reviewbench.analysis.decision.gains import Gain, Way
from reviewbench.analysis.decision.margins import differences_per_case, multiples
from reviewbench.analysis.decision.pairing import Both, Pairing, in_each
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.intervals import Evidence, Scale
from reviewbench.analysis.figures.paired_intervals import Difference, Quotient
from reviewbench.analysis.figures.tally import Array, Tally
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.support.writing.units import percent

LEAST_RECORDED = 0.9
# A time of zero was rounded down. Taken at its word, a few such runs would outweigh all the others in a ratio.
_ROUNDED_DOWN_SECONDS = 0.5


@dataclass(frozen=True)
class Price:
    check: Check | None = None
    """None where the lead has waived it."""
    gain: Way | None = None
    unrecorded: str | None = None
    """Its name, if neither arm records it."""


def prices(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> list[Price]:
    return [_time(pairing, cases, rule), _cost(pairing, cases, rule), _minor(pairing, cases, rule)]


def _time(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> Price:
    slots = cases.slots
    if lacking := _if_lacking("time", pairing, cases, slots.seconds, rule.max_time_increase):
        return lacking
    seconds = np.where(slots.seconds == 0, _ROUNDED_DOWN_SECONDS, slots.seconds)
    ours, theirs = _without_savings_by_failure(pairing, cases, seconds)
    ratio = ratios.typical_ratio(cases, ours, theirs)
    tolerance = rule.time_tolerance / exp(ratios.typical_ratio(cases, theirs, np.sign(ours)).value)
    rise = _at_most("max_time_increase", "The typical change in review time", notation.CHANGE, certain(ratio))
    fall = _as_gain(rise, max(1 - max(rule.min_time_saving, tolerance), 0))
    # The baseline's timeouts are not the challenger's speed, so the saving must also hold on the runs that completed.
    completed = ratios.typical_ratio(cases, *np.where(slots.completed, seconds, np.nan)[list(pairing.arms)])
    subject = "On the runs that completed, the typical change in review time"
    gain = Way(Gain.FASTER, [fall, replace(fall, subject=subject, evidence=certain(completed))])
    if rule.max_time_increase == "any":
        return Price(gain=gain)
    if tolerance > rule.max_time_increase:
        return Price(replace(rise, limit=1 + tolerance, limit_means=f"{rule.time_tolerance:g} s more"), gain)
    return Price(replace(rise, limit=1 + rule.max_time_increase), gain)


def _cost(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> Price:
    slots, name, subject = cases.slots, "max_cost_increase", "The change in the cost of a review, with retries,"
    unpriced_retries = cases.sums.excluded_unpriced[list(pairing.arms)]
    if lacking := _if_lacking("cost", pairing, cases, slots.cost, rule.max_cost_increase, unpriced_retries):
        return lacking

    by_slot = [*_without_savings_by_failure(pairing, cases, slots.cost), slots.cost[pairing.baseline]]
    costs = [ratios.mean_by_case(cases, each) for each in by_slot]
    priced = cases.chosen & ~np.isnan(costs).any(axis=0)
    ours, theirs, paid = (ratios.over_cases(cases, priced, np.nan_to_num(cost), 1, Scale.AMOUNT, "") for cost in costs)
    absolute = _at_most(name, subject, notation.SIGNED_DOLLARS, certain(Difference(ours, theirs)))
    # A saving is against what the baseline really costs, failed runs and all.
    saving = replace(absolute, evidence=certain(Difference(ours, paid)))
    gain = Way(Gain.CHEAPER, [_as_gain(saving, -rule.cost_tolerance)])
    if rule.max_cost_increase == "any":
        return Price(gain=gain)
    if rule.max_cost_increase * theirs.value <= rule.cost_tolerance:
        return Price(replace(absolute, limit=rule.cost_tolerance), gain)
    return Price(
        _at_most(name, subject, notation.CHANGE, certain(Quotient(ours, theirs)), 1 + rule.max_cost_increase), gain
    )


def _minor(pairing: Pairing, cases: Tally, rule: AdoptionRule) -> Price:
    name, subject = "max_minor_increase", "The change in minor concerns per review"
    counts = pairing.minor(1)
    if not (counts.worst.ours + counts.best.theirs + counts.best.ours + counts.worst.theirs) @ cases.chosen:
        return Price()
    differences = differences_per_case(pairing, cases, counts)
    absolute = _at_most(name, subject, notation.SIGNED_NUMBER, differences)
    fall = _as_gain(absolute, -rule.minor_tolerance)
    in_completed = replace(
        fall,
        subject="The change in minor concerns per completed review",
        evidence=differences_per_case(pairing, cases, in_each(counts, partial(_per_completed_run, pairing))),
    )
    gain = Way(Gain.QUIETER, [fall, in_completed])
    if rule.max_minor_increase == "any":
        return Price(gain=gain)
    if rule.max_minor_increase * differences.plain.baseline.value <= rule.minor_tolerance:
        return Price(replace(absolute, limit=rule.minor_tolerance), gain)
    most = 1 + rule.max_minor_increase
    return Price(_at_most(name, subject, notation.CHANGE, multiples(cases, pairing.minor(most), ""), most), gain)


def _without_savings_by_failure(pairing: Pairing, cases: Tally, by_slot: Array) -> Array:
    """Both arms' amounts by slot. A failed run counts as no less than the other arm's mean on its case."""
    arms, slots = list(pairing.arms), cases.slots
    amounts = by_slot[arms]
    others = np.array([ratios.mean_by_case(cases, each)[slots.case] for each in amounts[::-1]])
    return np.where(~slots.completed[arms] & (amounts < others), others, amounts)


def _per_completed_run(pairing: Pairing, counts: Both) -> Both:
    """A case on which either arm completed no run counts for neither."""
    completed = 1 - pairing.tally.sums.failed[list(pairing.arms)]
    return Both(*np.divide(counts, completed, out=np.zeros_like(completed), where=completed.all(axis=0)))


def _at_most(
    name: str, subject: str, write: notation.Notation, evidence: Scenarios[Evidence], limit: float = 0
) -> Bound:
    return Bound(name, ClauseKind.PRICE, subject, write, limit, False, evidence)


def _as_gain(price: Bound, limit: float) -> Bound:
    return replace(price, kind=ClauseKind.BENEFIT, limit=limit, strictly=True)


def _if_lacking(
    what: str,
    pairing: Pairing,
    cases: Tally,
    by_slot: Array,
    increase: float | str,
    unrecorded_attempts: Array | int = 0,
) -> Price | None:
    """A price that is recorded for few runs may be recorded for the best ones, so it stays open and is no gain."""
    arms = list(pairing.arms)
    recorded = np.array([cases.by_case(cases.slots.case, ~np.isnan(each)) for each in by_slot[arms]])[:, cases.chosen]
    if not recorded.any():
        return Price(unrecorded=what)
    attempts = (cases.sums.runs[arms] + unrecorded_attempts)[:, cases.chosen]
    share = round(float((recorded / attempts).min(axis=0).mean()), 9)
    if share >= LEAST_RECORDED:
        return None
    if increase == "any":
        return Price()
    name = f"max_{what}_increase"
    sentence = (
        f"The {what} is recorded for {percent(share)} of the reviews compared, and it takes {percent(LEAST_RECORDED)}."
    )
    return Price(Fact(name, ClauseKind.PRICE, sentence, f'Record the {what} of both arms, or set {name} = "any".'))
