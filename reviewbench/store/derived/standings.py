"""Keeps the derived columns true: each concern's card and verdict, and each case's need for matching.

Whatever changes a rating, a placement, a match or the protocol calls this in the same transaction.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from reviewbench.domain.verdict import Standing, Vote, standing
from reviewbench.domain.vocabulary import PENDING, Verdict
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN, IS_RATING, UNIT, matches_by_unit, reference_counts
from reviewbench.store.engine.bulk_rows import rows_where_in, update_rows
from reviewbench.store.tables import cases, concerns, findings, ratings
from reviewbench.support.hashing import digest

VOTES = (
    select(findings.c.concern_id, ratings.c.person_id.label("rater"), *ratings.c[*Vote._fields[1:-1]])
    .add_columns(findings.c.id.label("wording"))
    .join_from(ratings, findings)
    .where(IS_RATING, findings.c.confirmed, ~findings.c.retired)
)
"""The ratings that bear on a verdict: a concern's id, then the fields of a `Vote`."""

_IS_RESTATED = findings.c.restated_from.is_not(None)
_MEMBERS = select(findings.c.concern_id, *findings.c["id", "name", "blinded"], IS_OWN, _IS_RESTATED).where(
    IS_LIVE, findings.c.confirmed
)
_STORED = select(*concerns.c["id", "case_id", "reviewed", "card_id"], *concerns.c[*Standing._fields])


class _Member(NamedTuple):
    id: int
    name: str
    blinded: bool
    is_own: bool
    is_restated: bool


def settle_concerns(connection: Connection, raters: int, concern_ids: Collection[int]) -> None:
    """Enough after a rating, which moves no finding."""
    if case_ids := _settle(connection, raters, concerns.c.id, findings.c.concern_id, concern_ids):
        _settle_matching(connection, case_ids)


def settle_cases(connection: Connection, raters: int, case_ids: Collection[int] | None) -> None:
    """Recompute everything derived on these cases, or on every case."""
    _settle(connection, raters, concerns.c.case_id, findings.c.case_id, case_ids)
    _settle_matching(connection, case_ids)


def _settle_matching(connection: Connection, case_ids: Collection[int] | None) -> None:
    needy = _cases_to_match(connection, case_ids)
    stored = rows_where_in(connection, select(cases.c.id, cases.c.needs_matching), cases.c.id, case_ids)
    changes = {case_id: {"needs_matching": not needed} for case_id, needed in stored if needed != (case_id in needy)}
    update_rows(connection, cases, changes)


def _settle(
    connection: Connection,
    raters: int,
    concern_column: ColumnElement[int],
    finding_column: ColumnElement[int],
    ids: Collection[int] | None,
) -> set[int]:
    """Returns the cases on which a concern became no claim, or ceased to be one. Their need for matching may change."""
    stored = list(rows_where_in(connection, _STORED, concern_column, ids))
    if not stored:
        return set()
    votes: dict[int, list[Vote]] = defaultdict(list)
    rated = set()
    for concern_id, *fields in rows_where_in(connection, VOTES, finding_column, ids):
        votes[concern_id].append(vote := Vote(*fields))
        rated.add(vote.wording)
    members: dict[int, list[_Member]] = defaultdict(list)
    for concern_id, *member in rows_where_in(connection, _MEMBERS, finding_column, ids):
        members[concern_id].append(_Member._make(member))

    unrated = standing([], raters)
    changes, case_ids = {}, set()
    for concern_id, case_id, reviewed, card_before, *fields in stored:
        held = members[concern_id]
        # Later raters see the wording that earlier ones saw. Otherwise a digest chooses, without regard to arm.
        card = min(held, key=lambda member: (member.id not in rated, digest(member.name)), default=None)
        result = standing(votes[concern_id], raters) if concern_id in votes else unrated
        # Until a matcher has checked a model's restatement, its ratings may be of another claim than the arm made.
        if not reviewed and any(member.is_restated for member in held):
            result = Standing(PENDING, result.wanted, result.round)
        # A reused concern is worth more ratings only once an arm of this study has raised it.
        if card is None or not card.blinded or not any(member.is_own for member in held):
            result = result._replace(wanted=0)
        card_id = card.id if card else None
        before = Standing._make(fields)
        if (card_before, before) != (card_id, result):
            changes[concern_id] = {"card_id": card_id, **result._asdict()}
            if Verdict.NOT_A_CLAIM in (before.verdict, result.verdict):
                case_ids.add(case_id)
    update_rows(connection, concerns, changes)
    return case_ids


def _cases_to_match(connection: Connection, case_ids: Collection[int] | None) -> set[int]:
    with_references = reference_counts(connection, case_ids)
    checked = matches_by_unit(connection, with_references.keys())
    query = select(findings.c.case_id, UNIT, findings.c.confirmed, concerns.c.reviewed, _IS_RESTATED)
    query = query.join(concerns).where(IS_LIVE, ~findings.c.confirmed | (concerns.c.verdict != Verdict.NOT_A_CLAIM))
    units: dict[int, set[str]] = defaultdict(set)
    needy, unreviewed = set(), set()
    for case_id, unit, confirmed, reviewed, restated in rows_where_in(connection, query, findings.c.case_id, case_ids):
        units[case_id].add(unit)
        if not confirmed or (restated and not reviewed) or (case_id in with_references and unit not in checked):
            needy.add(case_id)
        if not reviewed:
            unreviewed.add(case_id)
    return needy | {case_id for case_id in unreviewed if len(units[case_id]) > 1}
