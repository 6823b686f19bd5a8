"""The simulated matcher and raters, whose work is loaded as tables."""

import random
from collections.abc import Iterator

from sqlalchemy import select

from reviewbench.demo.recordings import Script
from reviewbench.demo.sample import SampleCase, SampleClaim
from reviewbench.domain.records import Finding, Match, Rating
from reviewbench.domain.vocabulary import Category, Round, Severity, Verdict
from reviewbench.intake.batch import Batch
from reviewbench.store import tables
from reviewbench.store.study_store import Store

_RATERS = ("simulated-1", "simulated-2", "simulated-3")
_FINDINGS = (
    select(tables.findings.c.name.label("finding"), tables.cases.c.name.label("case"))
    .add_columns(*tables.runs.c["arm", "repetition"], *tables.findings.c["text", "path", "line", "published"])
    .join_from(tables.findings, tables.runs)
    .join(tables.cases, tables.cases.c.id == tables.findings.c.case_id)
    .order_by(tables.findings.c.name)
)
_CARDS = _FINDINGS.where(tables.findings.c.id.in_(select(tables.concerns.c.card_id)))


def simulated_matching(store: Store, cases: list[SampleCase], script: Script) -> Batch:
    """Puts each claim's wordings in one concern, whatever deduplication proposed, and names its reference."""
    matched = {case.case: case for case in cases if case.matched}
    batch = Batch()
    with store.read() as connection:
        rows = connection.execute(_FINDINGS).all()
    for row in rows:
        if case := matched.get(row.case):
            claim = script[row.case, row.text]
            batch.findings.append(Finding(concern=f"claim-{case.claims.index(claim) + 1}", **row._asdict()))
            batch.matches.append(Match(finding=row.finding, reference=case.reference_of(claim)))
    return batch


def simulated_ratings(store: Store, script: Script) -> Batch:
    with store.read() as connection:
        cards = connection.execute(_CARDS).all()
    return Batch(
        ratings=[rating for card in cards for rating in ratings_of(card.finding, script[card.case, card.text])]
    )


def ratings_of(finding: str, claim: SampleClaim, *, in_full: bool = False) -> Iterator[Rating]:
    chance = random.Random(finding)
    first, second, third = chance.sample(_RATERS, len(_RATERS))

    def rating(rater: str, verdict: Verdict, evidence: str | None, round_: Round = Round.FIRST) -> Rating:
        is_supported = verdict == Verdict.SUPPORTED
        return Rating(
            finding=finding,
            rater=rater,
            verdict=verdict,
            round=round_,
            category=(claim.category or Category.MAINTAINABILITY) if is_supported else None,
            severity=(claim.severity or Severity.LOW) if is_supported else None,
            origin=claim.origin if is_supported else None,
            evidence=evidence,
            seconds=round(35 * chance.lognormvariate(0, 0.4), 1),
            simulated=True,
        )

    yield rating(first, claim.verdict, claim.evidence)
    if claim.rating == "agreed" or (in_full and claim.rating == "one short"):
        yield rating(second, claim.verdict, claim.evidence)
    elif claim.rating == "disputed":
        opposite = Verdict.UNSUPPORTED if claim.verdict == Verdict.SUPPORTED else Verdict.SUPPORTED
        yield rating(second, opposite, claim.doubt)
        yield rating(third, claim.verdict, claim.evidence, Round.TIEBREAK)
