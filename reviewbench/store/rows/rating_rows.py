"""New rows of the ratings table."""

import time

from sqlalchemy import ColumnElement, Connection, select

from reviewbench.domain.vocabulary import Action
from reviewbench.store.derived.current_state import IS_ANSWER, IS_LATEST
from reviewbench.store.engine.bulk_rows import AnyRow, Values, insert_rows
from reviewbench.store.tables import ratings

_UNLESS_GIVEN = {
    "action": Action.RATE,
    **dict.fromkeys(("verdict", "category", "own_category", "severity", "origin", "evidence", "seconds", "replaces")),
    **dict.fromkeys(("simulated", "after_matching", "not_blind", "reused"), False),
}
_WITHDRAWN, _RESTORED = ".withdrawn-", ".restored-"


def rating_row(finding_id: int, person_id: int, submission: str, *, after_reveal: bool, **columns: object) -> Values:
    """With every column, so that any rows can be inserted together."""
    identity = {"finding_id": finding_id, "person_id": person_id, "submission": submission}
    return {**_UNLESS_GIVEN, **columns, **identity, "after_reveal": after_reveal, "at": time.time()}


def answer_id(submission: str) -> str:
    """The id that its sender gave an answer. It outlasts being withdrawn and restored."""
    return submission.partition(_RESTORED)[0]


def withdraw_ratings(connection: Connection, which: ColumnElement[bool]) -> None:
    """Undo these answers, locked or not. Settle their concerns afterwards."""
    given = connection.execute(select(ratings).where(which, IS_ANSWER)).all()
    insert_rows(connection, ratings, [_withdrawal(row) for row in given])


def restore_ratings(connection: Connection, which: ColumnElement[bool]) -> None:
    """Put back those that `withdraw_ratings` took, and none that their rater undid."""
    withdrawals = select(ratings.c.replaces, ratings.c.id).where(
        which, IS_LATEST, ratings.c.submission.contains(_WITHDRAWN)
    )
    undo = withdrawals.subquery()
    given = connection.execute(select(ratings, undo.c.id.label("undo_id")).join(undo, undo.c.replaces == ratings.c.id))
    rows = [
        {column.name: getattr(row, column.name) for column in ratings.columns}
        | {"replaces": row.undo_id, "submission": f"{answer_id(row.submission)}{_RESTORED}{row.undo_id}"}
        for row in given.all()
    ]
    insert_rows(connection, ratings, rows)


def _withdrawal(given: AnyRow) -> Values:
    kept = {"round": given.round, "seconds": given.seconds, "after_reveal": given.after_reveal}
    submission = f"{answer_id(given.submission)}{_WITHDRAWN}{given.id}"
    return rating_row(given.finding_id, given.person_id, submission, action=Action.UNDO, replaces=given.id, **kept)
