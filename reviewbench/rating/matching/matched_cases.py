"""The matched cases that a person may open again, under names that they will recognise."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from reviewbench.domain.vocabulary import Exposure
from reviewbench.rating.code.case_overview import shown_title
from reviewbench.rating.code.places import places_in_case
from reviewbench.rating.matching.matching_work import MINE_TO_REOPEN
from reviewbench.rating.sign_in import Person
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, exposures, findings
from reviewbench.support.writing.phrases import excerpt

CASES_IN_A_PAGE = 50
_CLAIM_CHARACTERS = 140


class MatchedCasesRequest(BaseModel):
    offset: int = Field(default=0, ge=0, lt=2**31)


class MatchedCase(BaseModel):
    """It has no field for the case's id, which may lead to the pull request."""

    case: str
    title: str
    """Without a title of its own, the file that its claim cites."""
    claim: str
    """The start of one of its cards."""


class MatchedCases(BaseModel):
    cases: list[MatchedCase]
    more: bool


def matched_cases(store: Store, person: Person, request: MatchedCasesRequest) -> MatchedCases:
    """The most recently matched first."""
    openings = exposures.alias("openings")
    query = (
        select(*cases.c["id", "key", "title"])
        .join(openings, openings.c.case_id == cases.c.id)
        .where(MINE_TO_REOPEN, openings.c.kind == Exposure.MATCHING)
        .group_by(cases.c.id)
        .order_by(func.min(openings.c.id).desc())
    )
    with store.read() as connection:
        rows = connection.execute(query.offset(request.offset).limit(CASES_IN_A_PAGE + 1), {"me": person.id}).all()
        page = [_named(connection, row) for row in rows[:CASES_IN_A_PAGE]]
    return MatchedCases(cases=page, more=len(rows) > CASES_IN_A_PAGE)


def _named(connection: Connection, case: AnyRow) -> MatchedCase:
    cards = select(findings).join(concerns, concerns.c.card_id == findings.c.id)
    cards = cards.where(concerns.c.case_id == case.id, findings.c.blinded)
    card = connection.execute(cards.order_by(findings.c.path.is_(None), findings.c.key).limit(1)).first()
    claim = excerpt(card.neutral_text, _CLAIM_CHARACTERS) if card else ""
    if case.title or card is None:
        return MatchedCase(case=case.key, title=shown_title(connection, case), claim=claim)
    place = places_in_case(connection, case.key)(card.path, card.line, card.end_line, card.side)
    return MatchedCase(case=case.key, title=f"Change to {place.path}" if place else "Untitled change", claim=claim)
