"""A rater's own answers, for them to look over and revise."""

from pydantic import BaseModel, Field
from sqlalchemy import select

from reviewbench.domain.vocabulary import Action, Exposure, Round
from reviewbench.rating.cards.answers import lock_reason
from reviewbench.rating.cards.card import Card, Dealt, make_cards
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.case_overview import shown_title
from reviewbench.rating.eligibility import my_cases
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.current_state import IS_ANSWER, IS_LIVE
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.exposure import exposures_on
from reviewbench.store.rows.rating_rows import answer_id
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, findings, ratings

PAGE_SIZE = 50
_STEPPED_BACK = select(*cases.c["id", "key", "title"]).where(cases.c.id.in_(my_cases(Exposure.RECUSAL)))


class HistoryRequest(BaseModel):
    offset: int = Field(default=0, ge=0, lt=2**31)


class PastAnswer(BaseModel):
    id: str
    card: Card
    verdict: str | None
    """None for a skip."""
    category: str | None
    own_category: str | None
    severity: str | None
    origin: str | None
    evidence: str | None
    locked: str | None


class History(BaseModel):
    answers: list[PastAnswer]
    more: bool
    stepped_back: dict[str, str]
    """Titles by key of the cases that this person has stepped back from."""


def own_history(store: Store, person: Person, request: HistoryRequest) -> History:
    query = (
        select(ratings, findings.c.case_id)
        .join(findings)
        .where(ratings.c.person_id == person.id, IS_ANSWER, ~ratings.c.reused, IS_LIVE, findings.c.blinded)
        .where(ratings.c.round.not_in([Round.CLOSED, Round.RESOLUTION]))
        .order_by(ratings.c.id.desc())
    )
    tickets = Tickets(store.secret, person.id)
    with store.read() as connection:
        rows = connection.execute(query.offset(request.offset).limit(PAGE_SIZE + 1)).all()
        page = rows[:PAGE_SIZE]
        cards = make_cards(connection, tickets, [Dealt(row.finding_id, row.round) for row in page])
        seen = {case_id: exposures_on(connection, person.id, case_id) for case_id in {row.case_id for row in page}}
        left = {
            row.key: shown_title(connection, row) for row in connection.execute(_STEPPED_BACK, {"me": person.id}).all()
        }

    def lock(row: AnyRow) -> str | None:
        return lock_reason(seen[row.case_id], row.finding_id, row.round, after_matching=row.after_matching)

    answers = [
        PastAnswer(
            id=answer_id(row.submission),
            card=card,
            verdict=row.verdict,
            category=row.category,
            own_category=row.own_category,
            severity=row.severity,
            origin=row.origin,
            evidence=row.evidence,
            locked=lock(row) if row.action == Action.RATE else None,
        )
        for row, card in zip(page, cards, strict=True)
    ]
    return History(answers=answers, more=len(rows) > PAGE_SIZE, stepped_back=left)
