"""Whole reviews, anonymized, for scoring on the rubric."""

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.concerns.blinding import blind_texts
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.store.rows import AnyRow
from reviewbench.store.tables import cases, findings, runs

IS_SCORABLE = runs.c.status == RunStatus.COMPLETED
"""A failed run has no review to score. The report counts those apart."""


class BlindReview(BaseModel):
    """It has no field for an arm or a run."""

    title: str
    prompt: str
    gold_review: str
    review: str


def blind_review(connection: Connection, run_id: int) -> BlindReview:
    """What a run published, in neutral wording, with what it was asked."""
    query = select(*cases.c["id", "title", "context", "gold_review"]).join(runs).where(runs.c.id == run_id)
    case = connection.execute(query).one()
    published = select(findings).where(findings.c.run_id == run_id, findings.c.published, findings.c.part_of.is_(None))
    rows = connection.execute(published.order_by(findings.c.id)).all()
    title, prompt, gold_review = blind_texts(connection, case.id, [text or "" for text in case[1:]], plain=False)
    claims = blind_texts(connection, case.id, [_with_place(row) for row in rows], plain=True)
    return BlindReview(title=title, prompt=prompt, gold_review=gold_review, review="\n\n".join(claims))


def _with_place(finding: AnyRow) -> str:
    if not finding.path:
        return str(finding.text)
    line = f", line {finding.line}" if finding.line else ""
    return f"{finding.text}\n\nIn `{finding.path.rpartition('/')[2]}`{line}."
