"""How far a model judge agrees with the people, and whether it leans toward an arm. Its verdicts count for nothing."""

from collections import Counter
from math import fsum
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from reviewbench.analysis.figures.agreement import LabelAgreement, label_agreement
from reviewbench.analysis.figures.intervals import ERROR_RATE, Difference, Estimate, Figures, Ratio, Scale
from reviewbench.analysis.figures.tally import SUPPORTED, UNSUPPORTED, Array
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.vocabulary import PENDING, Round, RunStatus, Verdict
from reviewbench.store.derived.current_state import IS_LIVE, IS_RATING
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.machine_answers import read_answers, read_failures
from reviewbench.store.tables import cases, concerns, findings, ratings, runs
from reviewbench.support.phrases import counted
from reviewbench.support.units import listed, number, percent, points

ENOUGH_CONCERNS = 30
GOOD_ALPHA = 0.667
"""Krippendorff's floor for tentative conclusions."""
MOST_UNANSWERED = 0.1

_CODE: dict[str, int] = {verdict: at for at, verdict in enumerate(Verdict)}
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


class JudgeAudit(Figures):
    judges: list[Judge]


class _Card(NamedTuple):
    concern_id: int
    case_id: int
    wording: str
    family: int
    verdict: str
    """The people's."""
    simulated: bool


Weights = dict[str, dict[int, float]]
"""By arm and concern: the share of the arm's runs on the case that published it."""


def judge_audit(connection: Connection) -> JudgeAudit | None:
    """It has figures by arm, so showing it is a reveal."""
    answers = read_answers(connection, Task.JUDGE)
    if not answers:
        return None
    failures, cards, weights = read_failures(connection, Task.JUDGE), _read_cards(connection), _read_weights(connection)
    judges = []
    for model in sorted({row.model for row in (*answers, *failures)}):
        own_answers, own_failures = ([row for row in rows if row.model == model] for rows in (answers, failures))
        judges.append(_audit(model, own_answers, own_failures, cards, weights))
    return JudgeAudit(judges=judges)


def _read_cards(connection: Connection) -> list[_Card]:
    rated = select(findings.c.concern_id).join(ratings).where(IS_RATING, findings.c.confirmed)
    closed = set(connection.scalars(rated.where(ratings.c.round == Round.CLOSED)))
    simulated = set(connection.scalars(rated.where(ratings.c.simulated)))
    query = (
        select(*concerns.c["id", "case_id", "verdict"], findings.c.wording)
        .add_columns(func.coalesce(cases.c.family, cases.c.name).label("family"))
        .join_from(concerns, findings, findings.c.id == concerns.c.card_id)
        .join(cases, cases.c.id == concerns.c.case_id)
    )
    rows = connection.execute(query).all()
    families = {name: at for at, name in enumerate(sorted({row.family for row in rows}))}
    cards = []
    for row in sorted(rows, key=lambda row: (row.family, row.wording or "")):
        # A lead's giving up on a concern is not the people's verdict.
        verdict = PENDING if row.id in closed and row.verdict == Verdict.UNRESOLVED else row.verdict
        cards.append(_Card(row.id, row.case_id, row.wording, families[row.family], verdict, row.id in simulated))
    return cards


def _read_weights(connection: Connection) -> Weights:
    counted_runs = select(runs.c.arm, runs.c.case_id).where(runs.c.status != RunStatus.EXCLUDED)
    totals = Counter(map(tuple, connection.execute(counted_runs)))
    query = (
        select(runs.c.arm, runs.c.case_id, findings.c.concern_id, func.count(runs.c.id.distinct()))
        .join_from(findings, runs)
        .where(IS_LIVE, findings.c.confirmed, findings.c.published)
        .group_by(runs.c.arm, runs.c.case_id, findings.c.concern_id)
    )
    weights: Weights = {arm: {} for arm, _ in sorted(totals)}
    for arm, case_id, concern_id, published in connection.execute(query):
        weights[arm][concern_id] = published / totals[arm, case_id]
    return weights


def _audit(model: str, answers: list[AnyRow], failures: list[AnyRow], cards: list[_Card], weights: Weights) -> Judge:
    said = {(row.case_id, row.answer["wording"]): row.answer["verdict"] for row in answers}
    judged = [card for card in cards if (card.case_id, card.wording) in said]
    both = [card for card in judged if card.verdict != PENDING]
    pairs = [(card.verdict, said[card.case_id, card.wording]) for card in both]
    table = np.array([[_CODE[verdict] for verdict in pair] for pair in pairs], dtype=int).reshape(-1, 2).T
    family = np.array([card.family for card in both], dtype=int)
    agreed = label_agreement(table, Verdict, family)
    if not both:
        agreed = agreed.model_copy(update=dict.fromkeys(("alpha", "ac1"), Estimate(reason=_NO_OVERLAP)))

    by_arm, leanings = {}, {}
    for arm, published in weights.items():
        weight = np.array([published.get(card.concern_id, 0) for card in both], dtype=float)
        people, judge = (
            _precision(table[0], weight, family, "the people"),
            _precision(table[1], weight, family, "the judge"),
        )
        undefined = next((Estimate(reason=each.undefined) for each in (people, judge) if not each.families), None)
        by_arm[arm] = ArmBias(
            concerns=np.count_nonzero(weight),
            people_precision=people.estimate(),
            judge_precision=judge.estimate(),
            bias=undefined or Difference(judge, people).estimate(),
        )
        # Of many arms, one would otherwise seem favoured by chance.
        leanings[arm] = Difference(judge, people).estimate(ERROR_RATE / len(weights))

    unanswered = {(row.case_id, row.finding_id) for row in failures} - {
        (row.case_id, row.finding_id) for row in answers
    }
    trusted, summary = _trust(agreed, leanings, by_arm, len(unanswered) / (len(unanswered) + len(said)))
    if any(card.simulated for card in both):
        summary += " Some of the people's verdicts here are simulated."
    costs = [row.cost_usd for row in (*answers, *failures)]
    known, unpriced = fsum(filter(None, costs)), costs.count(None)
    confusion = Counter(pairs)
    return Judge(
        model=model,
        cards=len(cards),
        judged=len(judged),
        agreement=agreed,
        confusion={theirs: {its: confusion[theirs, its] for its in map(str, Verdict)} for theirs in map(str, Verdict)},
        by_arm=by_arm,
        failures=dict(sorted(Counter(row.answer["cause"] for row in failures).items())),
        cost_usd=Estimate(reason=f"no cost is known for {counted(unpriced, 'call')}")
        if unpriced
        else Estimate(value=known),
        known_cost_usd=known,
        trusted=trusted,
        summary=summary,
    )


def _precision(verdicts: Array, weight: Array, family: Array, whose: str) -> Ratio:
    supported, unsupported = (np.bincount(family, weight * (verdicts == code)) for code in (SUPPORTED, UNSUPPORTED))
    undefined = f"{whose} found none of its compared concerns supported or unsupported"
    decided = np.count_nonzero(weight * np.isin(verdicts, (SUPPORTED, UNSUPPORTED)))
    return Ratio(supported, supported + unsupported, Scale.SHARE, undefined, float(decided))


def _trust(
    agreed: LabelAgreement, leanings: dict[str, Estimate], by_arm: dict[str, ArmBias], unanswered: float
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
    reach = max((max(-(each.bias.low or 0), each.bias.high or 0) for each in by_arm.values()), default=0)
    return True, (
        f"This judge is fit for rough scores on cases like these: {agrees}, and shows no bias by arm, "
        f"though one of up to {100 * reach:.0f} points is not ruled out."
    )
