"""Who matches which case, and when."""

import time

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from reviewbench.concerns.editing.regrouping import MatchedGroup, log_case_event, regroup
from reviewbench.concerns.editing.restatement import restore_original
from reviewbench.concerns.editing.wordings import case_version, case_wordings
from reviewbench.domain.vocabulary import EventKind, Exposure
from reviewbench.rating.cards.answers import Token
from reviewbench.rating.code.case_overview import shown_title
from reviewbench.rating.eligibility import MATCHED_BY_ME, ME, OPEN_TO_ME, my_cases
from reviewbench.rating.matching.matching_screen import MatchingScreen, matching_screen
from reviewbench.rating.sign_in import Person
from reviewbench.store.exposure import expose
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, matching_holds
from reviewbench.support.errors import UserError

_MOST_LISTED = 20
_HELD_BY_OTHERS = select(matching_holds.c.case_id).where(matching_holds.c.person_id != ME)
_STILL_RATING = select(concerns.c.case_id).where(OPEN_TO_ME, ~MATCHED_BY_ME)
_MINE_TO_OPEN = cases.c.id.not_in(_STILL_RATING) & cases.c.id.not_in(my_cases(Exposure.RECUSAL))


class OpenRequest(BaseModel):
    case: Token | None = None
    """A case to open again. Without one, the next that is ready."""


class Opened(BaseModel):
    screen: MatchingScreen | None


class Matching(BaseModel):
    case: Token
    version: Token
    groups: list[MatchedGroup] = Field(max_length=100_000)


class Rejection(BaseModel):
    """Restatements that do not say what their originals say."""

    case: Token
    wordings: list[Token] = Field(min_length=1)


class SavedEdit(BaseModel):
    """A saved matching or split, by which it can be undone."""

    id: int = Field(ge=0, lt=2**31)


class MatchingList(BaseModel):
    ready: int
    waiting: int
    """Cases that need matching, once this person has rated them or another matcher lets go."""
    matched: dict[str, str]
    """Titles by key of the cases that this person has matched, and may open again."""


def ready_cases(connection: Connection, person: Person) -> list[int]:
    """Cases on which this person's verdicts are given, the one that they already hold first."""
    live = _HELD_BY_OTHERS.where(matching_holds.c.expires_at > time.time())
    held = cases.c.id.in_(select(matching_holds.c.case_id).where(matching_holds.c.person_id == ME))
    query = select(cases.c.id).where(cases.c.needs_matching, _MINE_TO_OPEN, cases.c.id.not_in(live))
    return list(connection.scalars(query.order_by(held.desc(), cases.c.position), {"me": person.id}))


def list_matching(store: Store, person: Person) -> MatchingList:
    with store.read() as connection:
        ready = len(ready_cases(connection, person))
        needy = len(connection.scalars(select(cases.c.id).where(cases.c.needs_matching)).all())
        query = select(*cases.c["id", "key", "title"]).where(cases.c.id.in_(my_cases(Exposure.MATCHING)))
        query = query.where(~cases.c.needs_matching).order_by(cases.c.position.desc()).limit(_MOST_LISTED)
        rows = connection.execute(query, {"me": person.id}).all()
        return MatchingList(
            ready=ready, waiting=needy - ready, matched={row.key: shown_title(connection, row) for row in rows}
        )


def open_matching(store: Store, person: Person, request: OpenRequest) -> Opened:
    """Seeing the screen locks this person's ratings on the case."""
    with store.write(changes_results=False) as connection:
        if request.case:
            case_id: int | None = _opened_before(connection, person, request.case)
        else:
            case_id = next(iter(ready_cases(connection, person)), None)
        if case_id is None:
            return Opened(screen=None)
        expose(connection, person.id, case_id, Exposure.MATCHING)
        mine_or_this = (matching_holds.c.person_id == person.id) | (matching_holds.c.case_id == case_id)
        connection.execute(matching_holds.delete().where(mine_or_this))
        until = time.time() + 60 * stored_protocol(connection).rating.hold_minutes
        connection.execute(matching_holds.insert().values(case_id=case_id, person_id=person.id, expires_at=until))
    with store.read() as connection:
        return Opened(screen=matching_screen(connection, case_id))


def save_matching(store: Store, person: Person, sent: Matching) -> SavedEdit:
    with store.write() as connection:
        case_id = _opened_before(connection, person, sent.case)
        if case_version(connection, case_id) != sent.version:
            raise UserError("This case has changed since you opened it, so this was not saved. Open it again.")
        connection.execute(matching_holds.delete().where(matching_holds.c.case_id == case_id))
        return SavedEdit(id=regroup(connection, case_id, sent.groups, person.name))


def reject_restatements(store: Store, person: Person, sent: Rejection) -> SavedEdit:
    with store.write() as connection:
        case_id = _opened_before(connection, person, sent.case)
        wordings = case_wordings(connection, case_id)
        if not wordings.keys() >= set(sent.wordings):
            raise UserError("This case has changed since you opened it. Open it again.")
        event_id = log_case_event(connection, EventKind.RESTATEMENT_REJECTED, person.name, case_id)
        restated = [row.id for key in sent.wordings for row in wordings[key].findings if row.restated_from]
        restore_original(connection, restated, event_id)
        return SavedEdit(id=event_id)


def _opened_before(connection: Connection, person: Person, case_key: str) -> int:
    query = select(cases.c.id).where(cases.c.key == case_key, cases.c.id.in_(my_cases(Exposure.MATCHING)))
    case_id: int | None = connection.scalar(query, {"me": person.id})
    if case_id is None:
        raise UserError("You have not opened this case for matching.")
    return case_id
