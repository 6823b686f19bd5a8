"""Stores the defects that were proposed from a repository's history."""

from sqlalchemy import Connection, select

from reviewbench.domain.records import DefectCandidate
from reviewbench.store.engine.bulk_rows import insert_rows, rows_where_in
from reviewbench.store.tables import defect_candidates


def add_candidates(connection: Connection, candidates: list[DefectCandidate], repository: str = "") -> int:
    """Keep those of fixes that the study lacks. An import names no repository, so an upload cannot open one."""
    fixes = {candidate.fix for candidate in candidates}
    stored = rows_where_in(connection, select(defect_candidates.c.fix), defect_candidates.c.fix, fixes)
    known = {row.fix for row in stored}
    new = {(each.fix, each.introduced): each for each in candidates if each.fix not in known}
    rows = [candidate.model_dump(mode="json") | {"repository": repository} for candidate in new.values()]
    return len(insert_rows(connection, defect_candidates, rows))
