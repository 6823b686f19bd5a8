"""What a rater can do to a card or a case besides judging it."""

import secrets

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, select

from reviewbench.concerns.editing.regrouping import log_case_event, undo
from reviewbench.concerns.editing.splitting import checked_parts, split_wording
from reviewbench.domain.fields import Text
from reviewbench.domain.vocabulary import Action, EventKind, Exposure, Round
from reviewbench.rating.cards.answers import Answer, Answers, Token, record_answers
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.case_code import load_case_code
from reviewbench.rating.code.case_overview import CaseRequest
from reviewbench.rating.matching.matching_work import SavedEdit
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.events import event_sent_as
from reviewbench.store.exposure import expose, has_stepped_back
from reviewbench.store.rows.rating_rows import restore_ratings, withdraw_ratings
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import card_holds, concerns, events, findings, matching_holds, ratings
from reviewbench.support.errors import UserError


class SplitRequest(BaseModel):
    id: Token | None = None
    """Chosen by the sender, so that a split sent twice is made once."""
    ticket: Token
    claims: list[Text] = Field(max_length=20)


def split_card(store: Store, person: Person, request: SplitRequest) -> SavedEdit:
    dealt = Tickets(store.secret, person.id).read(request.ticket)
    if dealt is None:
        raise UserError("This card cannot be split.")
    finding_key, round_ = dealt
    with store.write() as connection:
        if event_id := event_sent_as(connection, request.id, person.name, EventKind.CARD_SPLIT):
            return SavedEdit(id=event_id)
        if round_ != Round.DECOY:
            return SavedEdit(id=split_wording(connection, finding_key, request.claims, person.name, request.id))
        # A decoy's verdict must stand, and saying so would show it to be one. It is skipped instead.
        decoy = connection.execute(select(findings).filter_by(key=finding_key)).one()
        checked_parts(connection, decoy, request.claims)
        skip = Answer(id=secrets.token_hex(16), ticket=request.ticket, action=Action.SKIP, evidence="Two claims.")
        record_answers(connection, store.secret, person, Answers(answers=[skip]))
        event_id = log_case_event(
            connection, EventKind.CARD_SPLIT, person.name, decoy.case_id, request.id, skip=skip.id
        )
        return SavedEdit(id=event_id)


def undo_change(store: Store, person: Person, change: SavedEdit) -> None:
    with store.write() as connection:
        detail = connection.scalar(select(events.c.detail).filter_by(id=change.id, actor=person.name)) or {}
        if "skip" in detail:
            withdraw_ratings(connection, ratings.c.submission == detail["skip"])
        else:
            undo(connection, change.id, person.name)


def step_back(store: Store, person: Person, request: CaseRequest) -> None:
    """This person rates and matches nothing more on the case, and the ratings that they gave there stop counting."""
    with store.write() as connection:
        case_id = load_case_code(connection, request.case).id
        if has_stepped_back(connection, person.id, case_id):
            return
        expose(connection, person.id, case_id, Exposure.RECUSAL)
        log_case_event(connection, EventKind.RECUSAL, person.name, case_id)
        withdraw_ratings(connection, _given_on(person, case_id))
        _let_go(connection, person, case_id)
        settle_cases(connection, stored_protocol(connection).raters, [case_id])


def come_back(store: Store, person: Person, request: CaseRequest) -> None:
    """Reverses stepping back. The ratings count again, as they were given."""
    with store.write() as connection:
        case_id = load_case_code(connection, request.case).id
        if not has_stepped_back(connection, person.id, case_id):
            return
        expose(connection, person.id, case_id, Exposure.RETURN)
        log_case_event(connection, EventKind.RETURN, person.name, case_id)
        restore_ratings(connection, _given_on(person, case_id))
        settle_cases(connection, stored_protocol(connection).raters, [case_id])


def _given_on(person: Person, case_id: int) -> ColumnElement[bool]:
    on_case = ratings.c.finding_id.in_(select(findings.c.id).filter_by(case_id=case_id))
    return on_case & (ratings.c.person_id == person.id) & (ratings.c.round != Round.CLOSED)


def _let_go(connection: Connection, person: Person, case_id: int) -> None:
    on_case = card_holds.c.concern_id.in_(select(concerns.c.id).filter_by(case_id=case_id))
    connection.execute(card_holds.delete().where(card_holds.c.person_id == person.id, on_case))
    connection.execute(matching_holds.delete().filter_by(person_id=person.id, case_id=case_id))
