"""Which rubric scores count now."""

from functools import cache

from sqlalchemy import Connection, func, select

from reviewbench.domain.vocabulary import Action, RunStatus
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, findings, people, rubric_scores, runs
from reviewbench.support.hashing import digest

IS_IN_REVIEW = findings.c.published & findings.c.part_of.is_(None)
"""A finding that its run's whole review shows."""


def review_bases(connection: Connection, case_id: int | None = None) -> dict[int, str]:
    """For each run that can be scored, a digest of what a score of it means. A failed run has no review.

    A score lapses when the scale or the criteria change, or the review gains a finding, and is asked for again.
    """
    rubric = stored_protocol(connection).rubric
    if rubric is None:
        return {}
    size = select(func.count()).where(findings.c.run_id == runs.c.id, IS_IN_REVIEW).scalar_subquery()
    query = select(runs.c.id, size).where(runs.c.status == RunStatus.COMPLETED)
    rows = connection.execute(query if case_id is None else query.where(runs.c.case_id == case_id))
    basis = cache(lambda count: digest(rubric.scale, count, *sorted(rubric.criteria)))
    return {run_id: basis(count) for run_id, count in rows.all()}


def questions_asked(connection: Connection) -> str:
    """A digest of the criteria's questions, whatever their spacing. A score lapses when one is rewritten."""
    rubric = stored_protocol(connection).rubric
    return digest(*((name, question.split()) for name, question in sorted(rubric.criteria.items() if rubric else ())))


def standing_answers(connection: Connection, bases: dict[int, str]) -> list[AnyRow]:
    """Each person's newest scores or skip of each review, with their `name`, unless it was undone or has lapsed."""
    query = select(rubric_scores, people.c.name).join(people).order_by(rubric_scores.c.id)
    newest = {
        (row.run_id, row.person_id): row for row in connection.execute(query) if row.basis == bases.get(row.run_id)
    }
    # The first stored format did not keep the questions.
    asked = (questions_asked(connection), None)
    return [row for row in newest.values() if row.action != Action.UNDO and row.questions in asked]


def current_scores(connection: Connection, bases: dict[int, str]) -> list[AnyRow]:
    return [row for row in standing_answers(connection, bases) if row.action != Action.SKIP]


IS_PLAIN_PROMPT = cases.c.diff.is_(None) & cases.c.context.is_not(None)


def rates_claims(connection: Connection) -> bool:
    """The answer to a plain prompt is a whole review, which makes no one claim to check."""
    rubric = stored_protocol(connection).rubric
    if rubric is None or rubric.rate_claims is not None:
        return rubric is None or bool(rubric.rate_claims)
    return connection.scalar(select(cases.c.id).where(~IS_PLAIN_PROMPT).limit(1)) is not None
