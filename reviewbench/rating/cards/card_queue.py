"""Chooses each rater's next cards, and holds them so that no concern is rated more often than it needs.

Cards that repeat one message in a case are shown together, as one turn. Holds on the turn on screen are firm, and so
are those on the next, which the browser shows without asking. Later ones give way to a rater with nothing else to do.
"""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, Double, ScalarSelect, bindparam, case, func, select

from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import Exposure, Round
from reviewbench.rating.cards.card import Dealt
from reviewbench.rating.cards.decoys import decoys_for
from reviewbench.rating.eligibility import CLOSED_TO_ME, MATCHED_BY_ME, ME, OPEN_TO_ME, rater_pool, remaining_raters
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.tables import card_holds, cases, concerns, findings, people
from reviewbench.support.hashing import digest

DECK_SIZE = 48
MOST_REPEATS = 100
"""How far past its size a deck goes, to keep a turn whole."""


_MESSAGE = findings.c["neutral_text", "path", "line"]


def _held_by_others(*conditions: ColumnElement[bool]) -> ScalarSelect[int]:
    same_concern = (card_holds.c.concern_id == concerns.c.id) & (card_holds.c.person_id != ME)
    return select(func.count()).where(same_concern, *conditions).scalar_subquery()


_CANDIDATES = (
    select(*concerns.c["id", "case_id", "card_id", "round", "wanted"], cases.c.position)
    .add_columns(*findings.c["key", "late"], *_MESSAGE)
    .join_from(cases, concerns)
    .join(findings, findings.c.id == concerns.c.card_id)
    .where(OPEN_TO_ME)
)
_UNHELD = concerns.c.wanted > _held_by_others()
_NOT_ON_SCREEN = concerns.c.wanted > _held_by_others(card_holds.c.on_screen)
_FREE = _CANDIDATES.where(_UNHELD, ~MATCHED_BY_ME)
_FIRST_FREE_CASES = _FREE.with_only_columns(cases.c.id).order_by(cases.c.position).limit(DECK_SIZE)
_FREE_IN_CASES = _FREE.where(cases.c.id.in_(bindparam("case_ids", expanding=True)))
_FETCHED_AHEAD_BY_OTHERS = _CANDIDATES.where(_NOT_ON_SCREEN, ~MATCHED_BY_ME)
_AFTER_MY_MATCHING = _CANDIDATES.where(_NOT_ON_SCREEN, MATCHED_BY_ME)
_MY_HOLDS = (
    select(*concerns.c["id", "case_id"], card_holds.c.on_screen, findings.c.key, *_MESSAGE)
    .join_from(card_holds, concerns)
    .join(findings, findings.c.id == concerns.c.card_id)
    .where(card_holds.c.person_id == ME, concerns.c.wanted > 0)
    .order_by(card_holds.c.expires_at.desc())
)
_IS_FIRM = card_holds.c.concern_id.in_(bindparam("firm", expanding=True))
_UNTIL = bindparam("until", type_=Double)
# The card on screen is held a second longer than any other, which is how it is known after a reload.
_MAKE_FIRM = (
    card_holds.update()
    .where(card_holds.c.person_id == ME, card_holds.c.on_screen | _IS_FIRM)
    .values(
        on_screen=_IS_FIRM, expires_at=case((card_holds.c.concern_id == bindparam("showing"), _UNTIL), else_=_UNTIL - 1)
    )
)
_RELEASE = card_holds.delete().where(card_holds.c.person_id == ME, card_holds.c.concern_id == bindparam("concern"))
_WANTED = select(func.count()).select_from(concerns).where(concerns.c.wanted > 0)
# Subtracting the few that are closed to a person is quicker than testing every concern.
_CARDS_LEFT = select(_WANTED.scalar_subquery() - _WANTED.where(CLOSED_TO_ME).scalar_subquery())


def deal(connection: Connection, protocol: Protocol, person_id: int, showing: str | None) -> dict[str, Dealt]:
    """This person's next cards, in order, by finding key. `showing` is the key of the one on their screen."""
    now, me = time.time(), {"me": person_id}
    connection.execute(card_holds.delete().where(card_holds.c.expires_at < now))
    connection.execute(people.update().where(people.c.id == person_id).values(seen_at=now))
    # After a reload the browser shows nothing, and should get the same card back.
    held = connection.execute(_MY_HOLDS, me).all()
    current = next((hold for hold in held if (hold.key == showing if showing else hold.on_screen)), None)

    case_ids = {*connection.scalars(_FIRST_FREE_CASES, me), *([current.case_id] if current else [])}
    chosen = connection.execute(_FREE_IN_CASES, {**me, "case_ids": list(case_ids)}).all()
    chosen = chosen or _take_from_others(connection, person_id)
    # A look waits for its last card, so one that only a matcher can rate must not be left to the end.
    if protocol.looks or not chosen:
        chosen = [*chosen, *_left_to_the_matcher(connection, person_id)]
    if protocol.rating.decoys:
        chosen = [*chosen, *decoys_for(connection, person_id, chosen)]

    # The card on screen has no hold if its answer was just undone, or its hold ran out.
    current = current or next((row for row in chosen if row.key == showing), None)

    def shuffled(row: AnyRow) -> str:
        return digest(person_id, *_turn(row))

    if current and not showing:
        # A decoy has no hold, and would give itself away if a reload brought the card behind it.
        decoys = [row for row in chosen if row.round == Round.DECOY and row.case_id == current.case_id]
        current = min([current, *decoys], key=shuffled)

    def order(row: AnyRow) -> tuple[bool, bool, bool, str, str, str, int]:
        is_current = current is not None and row.id == current.id
        in_current_turn = current is not None and _turn(row) == _turn(current)
        in_current_case = current is not None and row.case_id == current.case_id
        return (
            not is_current,
            not in_current_turn,
            not in_current_case,
            row.position,
            shuffled(row),
            row.path or "",
            row.line or 0,
        )

    ordered = sorted(chosen, key=order)
    deck = ordered[:DECK_SIZE]
    deck += [row for row in ordered[DECK_SIZE:] if _turn(row) == _turn(deck[-1])][:MOST_REPEATS]
    _hold(connection, person_id, deck, now + 60 * protocol.rating.hold_minutes)
    # Of a first deal of two cards, the second is left for a rater who asks at the same moment.
    coming = deck[:1] if not showing and len(deck) == 2 and _turn(deck[0]) != _turn(deck[1]) else deck
    _make_firm(connection, protocol, person_id, coming)
    return {row.key: Dealt(row.card_id, row.round) for row in deck}


def move_on(
    connection: Connection, protocol: Protocol, person_id: int, showing: str | None, ahead: Sequence[str]
) -> set[str]:
    """Follow the browser to the cards that it shows next, and return the keys of those that are still this person's."""
    held = {hold.key: hold for hold in connection.execute(_MY_HOLDS, {"me": person_id})}
    _make_firm(connection, protocol, person_id, [held[key] for key in (showing, *ahead) if key in held])
    return set(held)


def release(connection: Connection, person_id: int, concern_id: int) -> None:
    connection.execute(_RELEASE, {"me": person_id, "concern": concern_id})


def cards_left(connection: Connection, person_id: int) -> int:
    """The most that this person could still be dealt. Other raters may take some."""
    return int(connection.execute(_CARDS_LEFT, {"me": person_id}).scalar_one())


def _take_from_others(connection: Connection, person_id: int) -> Sequence[AnyRow]:
    """Half of what others have only fetched ahead, from the far end, where they will not miss it."""
    rows = connection.execute(_FETCHED_AHEAD_BY_OTHERS, {"me": person_id}).all()
    return sorted(rows, key=lambda row: row.position)[len(rows) // 2 :]


def _left_to_the_matcher(connection: Connection, person_id: int) -> Sequence[AnyRow]:
    """A matcher has seen the references, so they rate on that case only where too few others can."""
    rows = connection.execute(_AFTER_MY_MATCHING, {"me": person_id}).all()
    if not rows:
        return []
    others = remaining_raters(connection, rows, rater_pool(connection, present_only=True), Exposure.MATCHING)
    return [row for row in rows if len(others[row.id]) < row.wanted]


def _turn(row: AnyRow) -> tuple[int, str]:
    """The same for cards that repeat one message on other lines of a case. `repeatsOf` in deck.js agrees."""
    return row.case_id, row.neutral_text if row.path and row.line else row.key


def _make_firm(connection: Connection, protocol: Protocol, person_id: int, coming: Sequence[AnyRow]) -> None:
    turns = list(dict.fromkeys(map(_turn, coming)))[:2]
    firm = [row.id for row in coming if _turn(row) in turns]
    until = time.time() + 60 * protocol.rating.hold_minutes
    connection.execute(_MAKE_FIRM, {"me": person_id, "firm": firm, "showing": firm[0] if firm else 0, "until": until})


def _hold(connection: Connection, person_id: int, deck: list[AnyRow], until: float) -> None:
    connection.execute(card_holds.delete().where(card_holds.c.person_id == person_id))
    real = [row for row in deck if row.round != Round.DECOY]
    if not real:
        return
    fetched_ahead = card_holds.delete().where(~card_holds.c.on_screen)
    query = select(card_holds).where(card_holds.c.concern_id.in_([row.id for row in real]))
    others = defaultdict(list)
    for hold in connection.execute(query.order_by(card_holds.c.on_screen, card_holds.c.expires_at)):
        others[hold.concern_id].append(hold)
    for row in real:
        rivals = others[row.id]
        for rival in rivals[: max(0, len(rivals) + 1 - row.wanted)]:
            connection.execute(fetched_ahead.filter_by(person_id=rival.person_id, concern_id=row.id))
    holds = [{"concern_id": row.id} for row in real]
    connection.execute(card_holds.insert().values(person_id=person_id, on_screen=False, expires_at=until), holds)
