"""What stands behind one row of the coverage matrix: each arm's wording, and each rater's evidence."""

from typing import NamedTuple

from sqlalchemy import select

from reviewbench.analysis.figures.coverage import Coverage, Defect
from reviewbench.store.derived.current_state import IS_LIVE, IS_RATING, UNIT
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, findings, people, ratings, runs


class ArmWording(NamedTuple):
    arm: str
    repetition: int
    published: bool
    text: str
    verifier: str | None


class Judgment(NamedTuple):
    rater: str
    round: str
    verdict: str
    category: str | None
    severity: str | None
    origin: str | None
    evidence: str | None
    simulated: bool


def evidence_for(store: Store, coverage: Coverage, defect: Defect) -> tuple[list[ArmWording], list[Judgment]]:
    """For a reference, those of the concerns that describe it."""
    names = {row.finding for row in coverage.describing(defect)}
    on_case = select(findings.c.id, findings.c.name, UNIT).join(cases).where(cases.c.name == defect.case)
    wordings = (
        select(runs.c.arm, runs.c.repetition, *findings.c["published", "text", "verifier"])
        .join_from(findings, runs)
        .where(IS_LIVE)
        .order_by(runs.c.arm, runs.c.repetition, findings.c.id)
    )
    judgments = select(people.c.name, *ratings.c[*Judgment._fields[1:]]).join_from(ratings, people).where(IS_RATING)
    with store.read() as connection:
        members = connection.execute(on_case).all()
        units = {row.unit for row in members if row.name in names}
        ids = [row.id for row in members if row.unit in units]
        return (
            [ArmWording(*row) for row in connection.execute(wordings.where(findings.c.id.in_(ids)))],
            [
                Judgment(*row)
                for row in connection.execute(judgments.where(ratings.c.finding_id.in_(ids)).order_by(ratings.c.id))
            ],
        )
