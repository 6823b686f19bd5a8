"""Keeps the derived columns true: each concern's card and verdict, and each case's need for matching.

Whatever changes a rating, a placement, a match or the protocol calls this in the same transaction.
"""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, select

from reviewbench.domain.verdict import Standing, Vote, standing
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN, IS_RATING, UNIT, matches_by_unit, reference_counts
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in, update_rows
from reviewbench.store.tables import cases, concerns, findings, ratings
from reviewbench.support.hashing import digest

_VOTES = (
    select(findings.c.concern_id, findings.c.id, ratings.c.person_id, *ratings.c[*Vote._fields[1:]])
    .join_from(ratings, findings)
    .where(IS_RATING, findings.c.confirmed, ~findings.c.retired)
)
_CANDIDATE_CARDS = select(findings.c.concern_id, findings.c.id, findings.c.name, findings.c.blinded, IS_OWN).where(
    IS_LIVE, findings.c.confirmed
)
_STORED = select(concerns.c.id, concerns.c.card_id, *concerns.c[*Standing._fields])


def settle_concerns(connection: Connection, raters: int, concern_ids: Collection[int]) -> None:
    """Enough after a rating, which moves no finding."""
    _settle(connection, raters, concerns.c.id, findings.c.concern_id, concern_ids)


def settle_cases(connection: Connection, raters: int, case_ids: Collection[int] | None) -> None:
    """Recompute everything derived on these cases, or on every case."""
    _settle(connection, raters, concerns.c.case_id, findings.c.case_id, case_ids)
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
) -> None:
    stored = list(rows_where_in(connection, _STORED, concern_column, ids))
    if not stored:
        return
    votes: dict[int, list[Vote]] = defaultdict(list)
    rated = set()
    for concern_id, finding_id, *vote in rows_where_in(connection, _VOTES, finding_column, ids):
        votes[concern_id].append(Vote(*vote))
        rated.add(finding_id)
    members: dict[int, list[AnyRow]] = defaultdict(list)
    for member in rows_where_in(connection, _CANDIDATE_CARDS, finding_column, ids):
        members[member[0]].append(member)

    unrated = standing([], raters)
    changes = {}
    for concern_id, *before in stored:
        # Later raters see the wording that earlier ones saw. Otherwise a digest chooses, without regard to arm.
        card = min(members[concern_id], key=lambda row: (row[1] not in rated, digest(row[2])), default=None)
        result = standing(votes[concern_id], raters) if concern_id in votes else unrated
        # A reused concern is worth more ratings only once an arm of this study has raised it.
        if card is None or not card.blinded or not any(is_own for *_, is_own in members[concern_id]):
            result = result._replace(wanted=0)
        card_id = card.id if card else None
        if before != [card_id, *result]:
            changes[concern_id] = {"card_id": card_id, **result._asdict()}
    update_rows(connection, concerns, changes)


def _cases_to_match(connection: Connection, case_ids: Collection[int] | None) -> set[int]:
    with_references = reference_counts(connection, case_ids)
    checked = matches_by_unit(connection, with_references.keys())
    is_restated = findings.c.restated_from.is_not(None)
    query = select(findings.c.case_id, UNIT, findings.c.confirmed, concerns.c.reviewed, is_restated)
    query = query.join(concerns).where(IS_LIVE)
    units: dict[int, set[str]] = defaultdict(set)
    needy, unreviewed = set(), set()
    for case_id, unit, confirmed, reviewed, restated in rows_where_in(connection, query, findings.c.case_id, case_ids):
        units[case_id].add(unit)
        if not confirmed or (restated and not reviewed) or (case_id in with_references and unit not in checked):
            needy.add(case_id)
        if not reviewed:
            unreviewed.add(case_id)
    return needy | {case_id for case_id in unreviewed if len(units[case_id]) > 1}
