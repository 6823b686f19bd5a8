"""Stores the defects that were proposed from a repository's history."""

from collections.abc import Collection

from sqlalchemy import Connection, exists, select

from reviewbench.domain.records import DefectCandidate
from reviewbench.domain.vocabulary import Exposure, Ruling
from reviewbench.store.engine.bulk_rows import insert_rows, rows_where_in
from reviewbench.store.exposure import expose
from reviewbench.store.person_names import person_ids
from reviewbench.store.tables import defect_candidates, references, runs

_CONFIRMERS = (
    select(references.c.case_id, defect_candidates.c.decided_by)
    .join_from(references, defect_candidates, references.c.fix_commit == defect_candidates.c.fix)
    .where(defect_candidates.c.decision == Ruling.ACCEPTED, defect_candidates.c.decided_by.is_not(None))
    .where(exists().where(runs.c.case_id == references.c.case_id))
)


def add_candidates(connection: Connection, candidates: list[DefectCandidate], repository: str = "") -> int:
    """Keep those of fixes that the study lacks. An import names no repository, so an upload cannot open one."""
    fixes = {candidate.fix for candidate in candidates}
    stored = rows_where_in(connection, select(defect_candidates.c.fix), defect_candidates.c.fix, fixes)
    known = {row.fix for row in stored}
    new = {(each.fix, each.introduced): each for each in candidates if each.fix not in known}
    rows = [candidate.model_dump(mode="json") | {"repository": repository} for candidate in new.values()]
    return len(insert_rows(connection, defect_candidates, rows))


def expose_confirmers(connection: Connection, case_ids: Collection[int]) -> None:
    """Whoever confirmed a defect knows its case as a matcher does.

    This waits for the case's first run, because an exposure is kept for good, and until then the case can be undone.
    """
    for case_id, name in list(rows_where_in(connection, _CONFIRMERS, references.c.case_id, case_ids)):
        expose(connection, person_ids(connection, [name])[name], case_id, Exposure.MATCHING)
