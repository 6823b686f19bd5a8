"""Who matches which case, and when."""

import time

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, func, select

from reviewbench.concerns.editing.own_ties import let_stand, own_ratings
from reviewbench.concerns.editing.regrouping import MatchedGroup, log_case_event, regroup
from reviewbench.concerns.editing.restatement import restore_original
from reviewbench.concerns.editing.wordings import Wording, case_version, case_wordings, wordings_to_match
from reviewbench.domain.vocabulary import EventKind, Exposure
from reviewbench.rating.cards.answers import Token
from reviewbench.rating.eligibility import MATCHED_BY_ME, ME, OPEN_TO_ME, my_cases
from reviewbench.rating.matching.matching_screen import MatchingScreen, matching_screen
from reviewbench.rating.sign_in import Person
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import event_sent_as, has_seen_arms
from reviewbench.store.exposure import expose
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, exposures, matching_holds
from reviewbench.support.errors import UserError

_HELD_BY_OTHERS = select(matching_holds.c.case_id).where(matching_holds.c.person_id != ME)
_STILL_RATING = select(concerns.c.case_id).where(OPEN_TO_ME, ~MATCHED_BY_ME)
_NOT_MY_CHANGE = cases.c.id.not_in(my_cases(Exposure.RECUSAL))
_MINE_TO_OPEN = cases.c.id.not_in(_STILL_RATING) & _NOT_MY_CHANGE
_OPENED_BY_ME = cases.c.id.in_(my_cases(Exposure.MATCHING))
_OPENED_BY_ANYONE = cases.c.id.in_(select(exposures.c.case_id).where(exposures.c.kind == Exposure.MATCHING))

MINE_TO_REOPEN = _MINE_TO_OPEN & _OPENED_BY_ANYONE & ~cases.c.needs_matching
"""A matched case belongs to nobody, so it can be corrected after its matcher has left."""


class OpenRequest(BaseModel):
    case: Token | None = None
    """A case to open again. Without one, the next that is ready."""


class Opened(BaseModel):
    screen: MatchingScreen | None


class Matching(BaseModel):
    id: Token | None = None
    """Chosen by the sender, so that a matching sent twice is saved once."""
    case: Token
    version: Token
    groups: list[MatchedGroup] = Field(max_length=100_000)
    standing: list[Token] = Field(default=[], max_length=100_000)
    """For each group whose wordings this person rated differently, the wording whose rating stands."""


class HoldRequest(BaseModel):
    case: Token
    keep: bool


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
    matched: int
    """Cases that are matched, and that this person may open again."""


def ready_cases(connection: Connection, person: Person) -> list[int]:
    """Cases on which this person's verdicts are given, the one that they already hold first."""
    live = _HELD_BY_OTHERS.where(matching_holds.c.expires_at > time.time())
    held = cases.c.id.in_(select(matching_holds.c.case_id).where(matching_holds.c.person_id == ME))
    query = select(cases.c.id).where(cases.c.needs_matching, _MINE_TO_OPEN, cases.c.id.not_in(live))
    return list(connection.scalars(query.order_by(held.desc(), cases.c.position), {"me": person.id}))


def list_matching(store: Store, person: Person) -> MatchingList:
    with store.read() as connection:
        ready = len(ready_cases(connection, person))
        number = select(func.count()).select_from(cases)
        needy, matched = (
            connection.execute(number.where(condition), {"me": person.id}).scalar_one()
            for condition in (cases.c.needs_matching & _NOT_MY_CHANGE, MINE_TO_REOPEN)
        )
        return MatchingList(ready=ready, waiting=needy - ready, matched=matched)


def open_matching(store: Store, person: Person, request: OpenRequest) -> Opened:
    """Seeing the screen locks this person's ratings on the case."""
    with store.write(changes_results=False) as connection:
        if request.case:
            case_id: int | None = _named_case(connection, person, request.case, _OPENED_BY_ME | MINE_TO_REOPEN)
        else:
            case_id = next(iter(ready_cases(connection, person)), None)
        if case_id is None:
            return Opened(screen=None)
        expose(connection, person.id, case_id, Exposure.MATCHING)
        _hold(connection, person, case_id)
    with store.read() as connection:
        return Opened(screen=matching_screen(connection, case_id, person.id))


def hold_case(store: Store, person: Person, request: HoldRequest) -> None:
    """The screen renews its hold while its matcher works, and lets go when they cancel."""
    with store.write(changes_results=False) as connection:
        _hold(connection, person, _named_case(connection, person, request.case) if request.keep else None)


def save_matching(store: Store, person: Person, sent: Matching) -> SavedEdit:
    with store.write() as connection:
        if event_id := event_sent_as(connection, sent.id, person.name, EventKind.MATCHING):
            return SavedEdit(id=event_id)
        case_id = _named_case(connection, person, sent.case)
        wordings = wordings_to_match(connection, case_id)
        if case_version(connection, case_id, wordings) != sent.version:
            raise UserError("This case has changed since you opened it, so this was not saved. Open it again.")
        _hold(connection, person, None)
        mine = own_ratings(connection, case_id, person.id) if sent.standing else {}
        event_id = regroup(connection, case_id, sent.groups, person.name, sent.id)
        if mine:
            _settle_own_ties(connection, person, sent, wordings, mine, event_id)
            settle_cases(connection, stored_protocol(connection).raters, [case_id])
        return SavedEdit(id=event_id)


def reject_restatements(store: Store, person: Person, sent: Rejection) -> SavedEdit:
    with store.write() as connection:
        case_id = _named_case(connection, person, sent.case)
        wordings = case_wordings(connection, case_id)
        if not wordings.keys() >= set(sent.wordings):
            raise UserError("This case has changed since you opened it. Open it again.")
        event_id = log_case_event(connection, EventKind.RESTATEMENT_REJECTED, person.name, case_id)
        restated = [row.id for key in sent.wordings for row in wordings[key].findings if row.restated_from]
        restore_original(connection, restated, event_id)
        return SavedEdit(id=event_id)


def _settle_own_ties(
    connection: Connection,
    person: Person,
    sent: Matching,
    wordings: dict[str, Wording],
    mine: dict[int, AnyRow],
    event_id: int,
) -> None:
    standing = {each for key in sent.standing if key in wordings for each in wordings[key].ids}
    after_reveal = has_seen_arms(connection, person.name)
    for group in sent.groups:
        rated = {each for key in group.wordings for each in wordings[key].ids if each in mine}
        if (chosen := rated & standing) and len({mine[each].verdict for each in rated}) > 1:
            let_stand(connection, event_id, mine[min(chosen)], rated, after_reveal=after_reveal)


def _hold(connection: Connection, person: Person, case_id: int | None) -> None:
    """A person holds one case at most. A hold only keeps the case from being offered to others, and stops no save."""
    now = time.time()
    connection.execute(
        matching_holds.delete().where((matching_holds.c.person_id == person.id) | (matching_holds.c.expires_at <= now))
    )
    if case_id and not connection.scalar(select(matching_holds.c.case_id).filter_by(case_id=case_id)):
        until = now + 60 * stored_protocol(connection).rating.hold_minutes
        connection.execute(matching_holds.insert().values(case_id=case_id, person_id=person.id, expires_at=until))


def _named_case(
    connection: Connection, person: Person, case_key: str, allowed: ColumnElement[bool] = _OPENED_BY_ME
) -> int:
    query = select(cases.c.id, _NOT_MY_CHANGE.label("may_match")).where(cases.c.key == case_key, allowed)
    case = connection.execute(query, {"me": person.id}).first()
    if case is None:
        raise UserError("You have not opened this case for matching, and it is not ready for you.")
    if not case.may_match:
        raise UserError("You have stepped back from this change, so you cannot match it.")
    return int(case.id)
