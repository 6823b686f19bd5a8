"""The cards that a browser holds ahead, with the rater's own progress."""

from statistics import median

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import Round
from reviewbench.rating.cards.calibration import practice_cards
from reviewbench.rating.cards.card import Card, make_cards
from reviewbench.rating.cards.card_queue import cards_left, deal
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.eligibility import ME
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.current_state import IS_ANSWER
from reviewbench.store.derived.look_record import last_look_said_settled
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import ratings

_PACE_SAMPLE = 30
_FEWEST_FOR_A_PACE = 3
_MY_TIMES = (
    select(ratings.c.seconds)
    .where(ratings.c.person_id == ME, IS_ANSWER, ~ratings.c.reused, ratings.c.round != Round.CLOSED)
    .order_by(ratings.c.id)
)


class DeckRequest(BaseModel):
    showing: str | None = Field(default=None, max_length=100)
    holding: list[str] = Field(default=[], max_length=1000)
    """Tickets of the cards that the browser already has."""


class Deck(BaseModel):
    order: list[str]
    """Every ticket in the deck."""
    cards: list[Card]
    """Those that the browser lacks."""
    done: int
    left: int
    seconds_per_card: float | None
    can_stop: bool
    """An interim look has settled the study. The server confirms it, outside the raters' shared transaction."""


def deal_deck(connection: Connection, secret: str, person: Person, request: DeckRequest) -> Deck:
    tickets = Tickets(secret, person.id)
    showing = tickets.read(request.showing or "")
    protocol = stored_protocol(connection)
    dealt = deal(connection, protocol, person.id, showing[0] if showing else None)
    by_ticket = {tickets.issue(key, item.round): item for key, item in dealt.items()}
    lacking = [item for ticket, item in by_ticket.items() if ticket not in request.holding]
    practice = practice_cards(connection, protocol, person)
    cards = practice + make_cards(connection, tickets, lacking)
    done, pace = _record_so_far(connection, person.id)
    left = max(cards_left(connection, person.id), len(dealt))
    can_stop = last_look_said_settled(connection)
    order = [*(card.ticket for card in practice), *by_ticket]
    return Deck(order=order, cards=cards, done=done, left=left, seconds_per_card=pace, can_stop=can_stop)


def _record_so_far(connection: Connection, person_id: int) -> tuple[int, float | None]:
    times = connection.scalars(_MY_TIMES, {"me": person_id}).all()
    recent = [seconds for seconds in times if seconds is not None][-_PACE_SAMPLE:]
    return len(times), median(recent) if len(recent) >= _FEWEST_FOR_A_PACE else None
