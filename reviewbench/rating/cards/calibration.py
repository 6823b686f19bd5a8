"""Practice cards with the lead's answers. They are logged as events, so they cannot enter the figures."""

from sqlalchemy import Connection, select

from reviewbench.blinding.arm_names import read_names
from reviewbench.blinding.blinder import blind_texts
from reviewbench.blinding.path_masking import shown_path
from reviewbench.domain.cited_paths import KnownPaths
from reviewbench.domain.protocol.study_toml import CalibrationCard, Protocol
from reviewbench.domain.vocabulary import EventKind, Side
from reviewbench.rating.cards.card import Card, Practice
from reviewbench.rating.code.places import Place, places_in_case
from reviewbench.rating.sign_in import Person
from reviewbench.store.events import log_event, read_events
from reviewbench.store.tables import cases
from reviewbench.support.hashing import digest

TICKET_PREFIX = "practice."


def practice_cards(connection: Connection, protocol: Protocol, person: Person) -> list[Card]:
    if not protocol.rating.calibration:
        return []
    done = {event.detail["card"] for event in read_events(connection, EventKind.CALIBRATION, actor=person.name)}
    return [_card(connection, protocol, card) for card in protocol.rating.calibration if _ticket(card) not in done]


def record_practice(
    connection: Connection, protocol: Protocol, person: Person, submission: str, ticket: str, verdict: str | None
) -> None:
    correct = any(_ticket(card) == ticket and card.verdict == verdict for card in protocol.rating.calibration)
    log_event(connection, EventKind.CALIBRATION, person.name, submission, card=ticket, verdict=verdict, correct=correct)


def _ticket(card: CalibrationCard) -> str:
    return TICKET_PREFIX + digest(card.claim, card.case)


def _card(connection: Connection, protocol: Protocol, card: CalibrationCard) -> Card:
    case = connection.execute(select(cases.c.id, cases.c.key).where(cases.c.name == card.case)).first()
    claim, feedback = blind_texts(connection, case.id if case else 0, [card.claim, card.feedback], plain=False)
    if case:
        place = places_in_case(connection, case.key)(card.path, card.line, None, Side.RIGHT)
    else:
        path = card.path and shown_path(card.path, KnownPaths([]), read_names(connection))
        place = Place(path=path, line=card.line) if path else None
    practice = Practice(verdict=card.verdict, feedback=feedback)
    return Card(
        ticket=_ticket(card),
        case=case.key if case else None,
        claim=claim,
        place=place,
        own_categories=protocol.rating.categories,
        practice=practice,
    )
