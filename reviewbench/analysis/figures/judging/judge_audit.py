"""How far a model judge agrees with the people, and whether it leans toward an arm. Its verdicts count for nothing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import permutations
from math import fsum, hypot

import numpy as np

from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.intervals import ERROR_RATE, Ratio
from reviewbench.analysis.figures.judging.label_agreement import LabelAgreement, count_one_question, label_agreement
from reviewbench.analysis.figures.paired_intervals import Difference
from reviewbench.analysis.figures.tally import VERDICTS, Tally
from reviewbench.analysis.snapshot.study_facts import JudgeFacts, Snapshot
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.vocabulary import CLAIM_VERDICTS, PENDING, Round, Verdict
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.units import listed, number, percent, points

ENOUGH_CONCERNS = 30
GOOD_ALPHA = 0.667
"""Krippendorff's floor for tentative conclusions."""
MOST_UNANSWERED = 0.1

_NO_OVERLAP = "no concern has a verdict from both the judge and the people"


class ArmBias(Figures):
    """Over the arm's published concerns that have both verdicts, weighted as in the report."""

    concerns: int
    people_precision: Estimate
    judge_precision: Estimate
    bias: Estimate
    """The judge's precision less the people's. Above zero, the judge flatters the arm."""


class Judge(Figures):
    model: str
    cards: int
    """The study's cards now."""
    judged: int
    """Those that it has answered."""
    agreement: LabelAgreement
    """With the people's verdicts, over the concerns that have both."""
    confusion: dict[str, dict[str, int]]
    """By the people's verdict, then by the judge's."""
    by_arm: dict[str, ArmBias]
    failures: dict[str, int]
    """Calls that gave no answer, by cause."""
    cost_usd: Estimate
    known_cost_usd: float
    trusted: bool | None
    """None where the evidence does not say."""
    summary: str


def judge_audits(tally: Tally) -> list[Judge]:
    return [_audit(tally, judge) for judge in tally.snapshot.judges]


def _audit(tally: Tally, judge: JudgeFacts) -> Judge:
    snapshot = tally.snapshot
    theirs = _peoples_verdicts(snapshot, judge.verdicts)
    its = {at: judge.verdicts[at] for at in theirs}
    labels = [VERDICTS.index(verdict) for verdict in (*theirs.values(), *its.values())]
    counted_labels = count_one_question([*theirs, *its], labels, len(CLAIM_VERDICTS))
    agreed = label_agreement(counted_labels, CLAIM_VERDICTS, tally.family[tally.concerns.case], lack=_NO_OVERLAP)

    by_people, by_judge = _with_verdicts(snapshot, theirs), _with_verdicts(snapshot, its)
    by_arm, leanings = {}, {}
    for arm, name in enumerate(tally.arms):
        people, model = _precision(by_people, arm, "the people"), _precision(by_judge, arm, "the judge")
        undefined = next((Estimate(reason=each.undefined) for each in (people, model) if not each.families), None)
        by_arm[name] = ArmBias(
            concerns=np.count_nonzero(tally.concerns.published[arm, list(theirs)]),
            people_precision=people.estimate(),
            judge_precision=model.estimate(),
            bias=undefined or Difference(model, people).estimate(),
        )
        # Of many arms, one would otherwise seem favoured by chance.
        leanings[name] = Difference(model, people).estimate(ERROR_RATE / len(tally.arms))
    margin = (snapshot.plan.rule or AdoptionRule()).precision_margin
    trusted, summary = _trust(agreed, leanings, by_arm, judge.unanswered_share, margin)
    if any(rating.simulated and rating.concern in theirs for rating in snapshot.ratings):
        summary += " Some of the people's verdicts here are simulated."

    known, unpriced = fsum(filter(None, judge.costs)), judge.costs.count(None)
    unknown = Estimate(reason=f"no cost is known for {counted(unpriced, 'call')}")
    confusion, names = Counter(zip(theirs.values(), its.values(), strict=True)), list(map(str, CLAIM_VERDICTS))
    return Judge(
        model=judge.model,
        cards=sum(concern.grouped and not concern.proposed for concern in snapshot.concerns),
        judged=len(judge.verdicts),
        agreement=agreed,
        confusion={row: {column: confusion[row, column] for column in names} for row in names},
        by_arm=by_arm,
        failures=dict(sorted(Counter(judge.failures).items())),
        cost_usd=unknown if unpriced else Estimate(value=known),
        known_cost_usd=known,
        trusted=trusted,
        summary=summary,
    )


def _peoples_verdicts(snapshot: Snapshot, concerns: Iterable[int]) -> dict[int, str]:
    """A lead's giving up on a concern is not the people's verdict."""
    closed = {rating.concern for rating in snapshot.ratings if rating.round == Round.CLOSED}
    verdicts = {at: snapshot.concerns[at].verdict for at in sorted(concerns)}
    return {
        at: verdict
        for at, verdict in verdicts.items()
        if verdict != PENDING and not (at in closed and verdict == Verdict.UNRESOLVED)
    }


def _with_verdicts(snapshot: Snapshot, verdicts: dict[int, str]) -> Tally:
    """The study as it would be with these verdicts and no others."""
    concerns = [each._replace(verdict=verdicts.get(at, PENDING)) for at, each in enumerate(snapshot.concerns)]
    return count(replace(snapshot, concerns=concerns))


def _precision(tally: Tally, arm: int, whose: str) -> Ratio:
    undefined = f"{whose} found none of its compared concerns supported or unsupported"
    return replace(ratios.precision(tally, arm), undefined=undefined)


def _trust(
    agreed: LabelAgreement, leanings: dict[str, Estimate], by_arm: dict[str, ArmBias], unanswered: float, margin: float
) -> tuple[bool | None, str]:
    alpha = agreed.alpha
    if agreed.concerns < ENOUGH_CONCERNS:
        compared = counted(agreed.concerns, "concern")
        return None, f"It is too early to say: {compared} can be compared with the people, of {ENOUGH_CONCERNS} needed."
    if alpha.value is None or alpha.low is None or alpha.high is None:
        return None, f"It cannot be said whether to trust this judge: {alpha.reason}."
    agrees = f"it agrees with the people on {percent(agreed.observed or 0)} of {agreed.concerns:,} concerns"
    agrees += f" (alpha {number(alpha.value)})"
    if biased := [arm for arm, lean in leanings.items() if (lean.low or 0) > 0 or (lean.high or 0) < 0]:
        shifts = listed([f"{arm} by {points(leanings[arm].value or 0)}" for arm in biased])
        return False, f"Do not trust this judge: {agrees}, and it moves the precision of {shifts}."
    if alpha.high < GOOD_ALPHA:
        return False, f"Do not trust this judge: {agrees}, and alpha should reach {GOOD_ALPHA}."
    if alpha.low < GOOD_ALPHA:
        return None, f"Do not rely on this judge yet: {agrees}, and alpha may be below {GOOD_ALPHA}."
    if unanswered > MOST_UNANSWERED:
        return None, f"Do not rely on this judge yet: {agrees}, but it failed on {percent(unanswered)} of its cards."
    if unchecked := [arm for arm, figures in by_arm.items() if figures.concerns and figures.bias.low is None]:
        return None, f"Do not rely on this judge yet: {agrees}, but its bias is unknown for {listed(unchecked)}."
    shift = _widest_shift([each.bias for each in by_arm.values() if each.concerns])
    reach = f"{100 * shift:.1f} points"
    if shift >= margin:
        return None, (
            f"Do not rely on this judge yet: {agrees}, but it could move the gap between two arms by {reach}, "
            f"and the margin on precision is {100 * margin:g}."
        )
    return True, (
        f"This judge is fit for rough scores on cases like these: {agrees}, and it moves the gap between two arms "
        f"by less than {reach}."
    )


def _widest_shift(biases: list[Estimate]) -> float:
    """The most that the intervals allow one arm to be favoured over another, or over the truth if it is alone."""
    ends = [(each.low or 0, each.value or 0, each.high or 0) for each in biases]
    pairs = permutations(ends if len(ends) > 1 else [*ends, (0, 0, 0)], 2)
    return max((one - other + hypot(high - one, other - low) for (_, one, high), (low, other, _) in pairs), default=0)
