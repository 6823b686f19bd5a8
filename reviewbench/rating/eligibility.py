"""Who may rate what."""

import time
from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, Select, bindparam, exists, func, select

from reviewbench.domain.vocabulary import Exposure, Role, Round
from reviewbench.rating.sign_in import DAY, HAS_WORKING_LINK
from reviewbench.store.derived.current_state import IS_ANSWER
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.exposure import IN_FORCE, IS_RECUSAL
from reviewbench.store.tables import concerns, exposures, findings, links, people, ratings

ME: ColumnElement[int] = bindparam("me")
"""Bound to a person's id by the queries that use the conditions below."""

_ANSWERS = (
    select(findings.c.concern_id)
    .join_from(ratings, findings)
    .where(IS_ANSWER, ratings.c.round.in_([Round.FIRST, Round.TIEBREAK]), findings.c.concern_id.is_not(None))
    .correlate(None)
)


def my_cases(kind: Exposure) -> Select[int]:
    return select(exposures.c.case_id).where(exposures.c.person_id == ME, exposures.c.kind == kind, IN_FORCE)


_ANSWERED_BY_ME = concerns.c.id.in_(_ANSWERS.where(ratings.c.person_id == ME))
CLOSED_TO_ME = _ANSWERED_BY_ME | concerns.c.case_id.in_(my_cases(Exposure.RECUSAL))

OPEN_TO_ME = (concerns.c.wanted > 0) & ~CLOSED_TO_ME
"""A concern that needs a rating which this person can give."""

MATCHED_BY_ME = concerns.c.case_id.in_(my_cases(Exposure.MATCHING))


def rater_pool(connection: Connection, *, present_only: bool = False) -> set[int]:
    """People who can be expected to rate: invited raters, and leads who have rated. Present means within a day."""
    has_rated = exists().where(ratings.c.person_id == people.c.id, IS_ANSWER, ratings.c.round != Round.CLOSED)
    rates = (links.c.role == Role.RATER) | has_rated
    query = select(people.c.id).join(links).where(HAS_WORKING_LINK, rates)
    if present_only:
        query = query.where(func.coalesce(people.c.seen_at, links.c.created_at) > time.time() - DAY)
    return set(connection.scalars(query))


def remaining_raters(
    connection: Connection, open_concerns: Collection[AnyRow], pool: set[int], *barring: Exposure
) -> dict[int, set[int]]:
    """For each concern (rows with id and case_id), those of the pool who have not answered it and are not barred."""
    barred: dict[int, set[int]] = defaultdict(set)
    for row in connection.execute(select(exposures).where(IS_RECUSAL | exposures.c.kind.in_(barring))):
        barred[row.case_id].add(row.person_id)
    remaining = {concern.id: pool - barred[concern.case_id] for concern in open_concerns}
    answers = _ANSWERS.add_columns(ratings.c.person_id)
    for concern_id, person_id in rows_where_in(connection, answers, findings.c.concern_id, remaining):
        remaining[concern_id].discard(person_id)
    return remaining


def stuck_concerns(connection: Connection) -> list[AnyRow]:
    """Concerns that need a rating which nobody in the pool can give, though someone has taken them up."""
    recusals = select(exposures.c.case_id).where(IS_RECUSAL)
    taken_up = concerns.c.id.in_(_ANSWERS) | concerns.c.case_id.in_(recusals)
    query = select(*concerns.c["id", "case_id", "card_id", "round"]).where(concerns.c.wanted > 0, taken_up)
    waiting = connection.execute(query).all()
    remaining = remaining_raters(connection, waiting, rater_pool(connection))
    return [concern for concern in waiting if not remaining[concern.id]]
