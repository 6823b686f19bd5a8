"""Reads what models have said. Inside an answer, findings and references go by name, so that it survives an export."""

from sqlalchemy import Connection, func, select

from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.store.derived.current_scores import questions_asked
from reviewbench.store.derived.current_state import IS_LIVE
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.tables import findings, machine_answers, references

FAILURE = "failure"
"""The task of a row that records a call with no usable reply. Its `answer` has the real task, a cause and a message."""


def read_answers(
    connection: Connection, task: Task, *, model: str | None = None, case_id: int | None = None
) -> list[AnyRow]:
    """Oldest first. Failures are never among them, nor are scores on questions that have been rewritten since."""
    given = {name: value for name, value in {"model": model, "case_id": case_id}.items() if value is not None}
    query = select(machine_answers).filter_by(task=task, **given).order_by(machine_answers.c.id)
    answers = list(connection.execute(query))
    if task != Task.RUBRIC:
        return answers
    asked = (questions_asked(connection), None)
    return [row for row in answers if row.answer.get("questions") in asked]


def read_failures(connection: Connection, task: Task) -> list[AnyRow]:
    query = select(machine_answers).filter_by(task=FAILURE).order_by(machine_answers.c.id)
    return [row for row in connection.execute(query) if row.answer["task"] == task]


def machine_spending(connection: Connection) -> float:
    """The known cost of every call so far, failures included."""
    return float(connection.scalar(select(func.sum(machine_answers.c.cost_usd))) or 0)


def suggested_references(connection: Connection, case_id: int) -> dict[int, set[int]]:
    """For each reference's id, the ids of the findings that a model thinks describe it."""
    answers = read_answers(connection, Task.REFERENCES, case_id=case_id)
    if not answers:
        return {}
    reference_ids = dict(
        connection.execute(select(references.c.name, references.c.id).filter_by(case_id=case_id)).all()
    )
    live = select(findings.c.name, findings.c.id).where(findings.c.case_id == case_id, IS_LIVE)
    finding_ids = dict(connection.execute(live).all())
    suggested: dict[int, set[int]] = {}
    for row in answers:
        for reference, names in row.answer["matches"].items():
            if reference in reference_ids and (ids := {finding_ids[name] for name in names if name in finding_ids}):
                suggested.setdefault(reference_ids[reference], set()).update(ids)
    return suggested
