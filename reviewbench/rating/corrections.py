"""What a rater can do to a card or a case besides judging it."""

import secrets

from pydantic import BaseModel, Field
from sqlalchemy import select

from reviewbench.concerns.editing.regrouping import log_case_event, undo
from reviewbench.concerns.editing.splitting import split_wording
from reviewbench.domain.fields import Text
from reviewbench.domain.vocabulary import Action, EventKind, Exposure, Round
from reviewbench.rating.cards.answers import Answer, Answers, Token, record_answers
from reviewbench.rating.cards.tickets import Tickets
from reviewbench.rating.code.case_code import load_case_code
from reviewbench.rating.code.case_overview import CaseRequest
from reviewbench.rating.matching.matching_work import SavedEdit
from reviewbench.rating.sign_in import Person
from reviewbench.store.exposure import expose
from reviewbench.store.study_store import Store
from reviewbench.store.tables import card_holds, concerns
from reviewbench.support.errors import UserError

_NO_CHANGE = SavedEdit(id=0)


class SplitRequest(BaseModel):
    ticket: Token
    claims: list[Text] = Field(max_length=20)


def split_card(store: Store, person: Person, request: SplitRequest) -> SavedEdit:
    dealt = Tickets(store.secret, person.id).read(request.ticket)
    if dealt is None:
        raise UserError("This card cannot be split.")
    with store.write() as connection:
        if dealt[1] == Round.DECOY:
            # Its concern already has a verdict, which must stand. Saying so would show it to be a decoy.
            skip = Answer(id=secrets.token_hex(16), ticket=request.ticket, action=Action.SKIP, evidence="Two claims.")
            record_answers(connection, store.secret, person, Answers(answers=[skip]))
            return _NO_CHANGE
        return SavedEdit(id=split_wording(connection, dealt[0], request.claims, person.name))


def undo_change(store: Store, person: Person, change: SavedEdit) -> None:
    if change == _NO_CHANGE:
        return
    with store.write() as connection:
        undo(connection, change.id, person.name)


def step_back(store: Store, person: Person, request: CaseRequest) -> None:
    """This person rates and matches nothing more on the case. Ratings that they gave stay until they undo them."""
    with store.write(changes_results=False) as connection:
        case_id = load_case_code(connection, request.case).id
        expose(connection, person.id, case_id, Exposure.RECUSAL)
        on_case = card_holds.c.concern_id.in_(select(concerns.c.id).filter_by(case_id=case_id))
        connection.execute(card_holds.delete().where(card_holds.c.person_id == person.id, on_case))
        log_case_event(connection, EventKind.RECUSAL, person.name, case_id)
