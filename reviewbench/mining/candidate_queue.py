"""Which candidates wait for a lead, and in what order."""

from sqlalchemy import Connection, case, select

from reviewbench.domain.vocabulary import Confidence, Ruling
from reviewbench.store.tables import defect_candidates

_sibling = defect_candidates.alias("sibling")
_TRACED_FIXES = select(_sibling.c.fix).where(_sibling.c.decision == Ruling.ACCEPTED)
_SUREST_FIRST = case({level.value: at for at, level in enumerate(Confidence)}, value=defect_candidates.c.confidence)

IS_WAITING = defect_candidates.c.decision.is_(None) & (
    (defect_candidates.c.confidence == Confidence.STATED) | defect_candidates.c.fix.not_in(_TRACED_FIXES)
)
"""Blame's candidates for one fix are alternatives, so accepting one settles the rest. A message may name several."""


def waiting_candidates(connection: Connection) -> list[int]:
    query = select(defect_candidates.c.id).where(IS_WAITING)
    return list(connection.scalars(query.order_by(_SUREST_FIRST, defect_candidates.c.id)))
