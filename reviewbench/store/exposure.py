"""What a person has seen or declared that limits their rating."""

import time

from sqlalchemy import Connection, bindparam, exists, select

from reviewbench.domain.vocabulary import Exposure
from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.tables import cases, exposures, findings, people

_later = exposures.alias("later")
_ENDED = exists().where(
    _later.c.kind == Exposure.RETURN,
    _later.c.person_id == exposures.c.person_id,
    _later.c.case_id == exposures.c.case_id,
    _later.c.id > exposures.c.id,
)
IN_FORCE = (exposures.c.kind != Exposure.RETURN) & ((exposures.c.kind != Exposure.RECUSAL) | ~_ENDED)
"""A row of `exposures` that still limits its person. What was seen stays seen, but a recusal ends with a return."""

IS_RECUSAL = (exposures.c.kind == Exposure.RECUSAL) & IN_FORCE

NAMED_EXPOSURES = (
    select(
        people.c.name.label("person"), cases.c.name.label("case"), findings.c.name.label("finding"), exposures.c.kind
    )
    .join_from(exposures, people)
    .join(cases, cases.c.id == exposures.c.case_id)
    .outerjoin(findings, findings.c.id == exposures.c.finding_id)
    .where(IN_FORCE)
    .order_by(exposures.c.id)
)
_ON_CASE = select(exposures.c.kind, exposures.c.finding_id).where(
    exposures.c.person_id == bindparam("person_id"), exposures.c.case_id == bindparam("case_id"), IN_FORCE
)


def exposures_on(connection: Connection, person_id: int, case_id: int) -> set[tuple[str, int | None]]:
    rows = connection.execute(_ON_CASE, {"person_id": person_id, "case_id": case_id})
    return {(kind, finding_id) for kind, finding_id in rows}


def has_stepped_back(connection: Connection, person_id: int, case_id: int) -> bool:
    return (Exposure.RECUSAL, None) in exposures_on(connection, person_id, case_id)


def expose(connection: Connection, person_id: int, case_id: int, kind: Exposure, finding_id: int | None = None) -> None:
    if (kind, finding_id) not in exposures_on(connection, person_id, case_id):
        row = {"person_id": person_id, "case_id": case_id, "finding_id": finding_id, "kind": kind, "at": time.time()}
        insert_rows(connection, exposures, [row])
