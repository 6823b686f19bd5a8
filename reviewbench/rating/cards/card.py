"""What a rater is shown of a claim."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import Category, Origin, Round
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.case_code import load_case_code
from reviewbench.rating.code.places import Place, is_changed, locators
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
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
    origin: Origin | None = None
    """Preselected where the change wrote the cited lines. A change can break lines that it leaves alone, so there the
    rater must say."""
    own_categories: dict[str, Category] = {}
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
    code = {key: load_case_code(connection, key) for key in {row.case for row in rows.values()}}
    locate = locators(connection, code)
    protocol = stored_protocol(connection)

    def card(row: AnyRow, round_: str) -> Card:
        place = locate[row.case](row.path, row.line, row.end_line, row.side)
        # Those who resolve a tie may differ on the origin too.
        is_introduced = round_ != Round.RESOLUTION and place and is_changed(code[row.case], place)
        return Card(
            ticket=tickets.issue(row.key, round_),
            case=row.case,
            claim=row.neutral_text,
            place=place,
            needs_evidence=needs_evidence(protocol, round_),
            origin=Origin.INTRODUCED if is_introduced else None,
            own_categories=protocol.rating.categories,
        )

    return [card(rows[finding_id], round_) for finding_id, round_ in dealt if finding_id in rows]
