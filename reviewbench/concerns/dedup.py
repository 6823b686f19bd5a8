"""Gives new findings their neutral wording and their places in concerns."""

from typing import NamedTuple

from sqlalchemy import func, select

from reviewbench.concerns.neutral import neutral_text
from reviewbench.domain.records import wording_key
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.amendments import stored_protocol
from reviewbench.store.current import IS_LIVE
from reviewbench.store.events import log_event
from reviewbench.store.placements import Placement, create_concerns, place
from reviewbench.store.rows import update_rows
from reviewbench.store.standings import settle_cases
from reviewbench.store.study import Study
from reviewbench.store.tables import findings

_IS_NEW = IS_LIVE & (~findings.c.blinded | findings.c.concern_id.is_(None))


class DedupResult(NamedTuple):
    findings: int
    """Findings newly handled."""
    concerns: int
    """Concerns now in the study."""
    proposed: int
    """Findings newly proposed for a merge, which a matcher must confirm."""


def count_new_findings(study: Study) -> int:
    with study.read() as connection:
        return connection.scalar(select(func.count()).where(_IS_NEW)) or 0


def deduplicate(study: Study, actor: str | None = None) -> DedupResult:
    with study.write() as connection:
        rows = connection.execute(select(findings).where(_IS_NEW)).all()
        changes, groups = {}, {}  # type: ignore[var-annotated]
        for row in rows:
            text = row.neutral_text or neutral_text(row.text)
            wording = wording_key(text, row.path, row.line, row.end_line, row.side)
            changes[row.id] = {"neutral_text": text, "wording": wording, "blinded": True}
            if row.concern_id is None:
                groups.setdefault((row.case_id, wording), []).append(row.id)
        update_rows(connection, findings, changes)
        ids = create_concerns(connection, [(case_id, None) for case_id, _ in groups], reviewed=False)
        moves = {i: Placement(concern) for concern, group in zip(ids, groups.values(), strict=True) for i in group}
        place(connection, moves, log_event(connection, EventKind.DEDUP, actor))
        settle_cases(connection, stored_protocol(connection).raters, None)
        total = connection.scalar(select(func.count(findings.c.concern_id.distinct())).where(IS_LIVE))
    return DedupResult(len(rows), total or 0, 0)
