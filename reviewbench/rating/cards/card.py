"""What a rater is shown of a claim."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import Round
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.places import Place, places_in_cases
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, findings

_SHOWN = (
    select(*findings.c["id", "key", "neutral_text", "path", "line", "end_line", "side"], cases.c.key.label("case"))
    .join(cases)
    .where(findings.c.blinded)
)


class Practice(BaseModel):
    verdict: str
    feedback: str


class Card(BaseModel):
    """It has no field for an arm, a run, a finding's id or anyone's vote, so none can be sent by mistake."""

    ticket: str
    case: str | None
    """The case's key, by which the browser asks for its code."""
    claim: str
    place: Place | None
    needs_evidence: bool = False
    practice: Practice | None = None


class Dealt(NamedTuple):
    finding_id: int
    round: str


def needs_evidence(protocol: Protocol, round_: str) -> bool:
    return round_ in (Round.TIEBREAK, Round.RESOLUTION) or protocol.rating.require_evidence


def make_cards(connection: Connection, tickets: Tickets, dealt: Sequence[Dealt]) -> list[Card]:
    rows = {
        row.id: row for row in rows_where_in(connection, _SHOWN, findings.c.id, {item.finding_id for item in dealt})
    }
    locators = places_in_cases(connection, {row.case for row in rows.values()})
    protocol = stored_protocol(connection)
    return [
        Card(
            ticket=tickets.issue(row.key, round_),
            case=row.case,
            claim=row.neutral_text,
            place=locators[row.case](row.path, row.line, row.end_line, row.side),
            needs_evidence=needs_evidence(protocol, round_),
        )
        for finding_id, round_ in dealt
        if (row := rows.get(finding_id))
    ]
