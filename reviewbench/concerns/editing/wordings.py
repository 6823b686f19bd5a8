"""A case's findings as people handle them: identical words at one place move as one."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from reviewbench.store.derived.current_state import IS_LIVE, UNIT, reference_counts
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.tables import concerns, findings, matches, placements
from reviewbench.support.hashing import digest


@dataclass
class Wording:
    findings: list[AnyRow]

    @property
    def first(self) -> AnyRow:
        return self.findings[0]

    @property
    def ids(self) -> set[int]:
        return {finding.id for finding in self.findings}

    @property
    def is_card(self) -> bool:
        return any(finding.id == finding.card_id for finding in self.findings)


def case_wordings(connection: Connection, case_id: int) -> dict[str, Wording]:
    """By key, in an order that says nothing of the order in which arms ran."""
    query = select(findings, UNIT, concerns.c.card_id).join(concerns).order_by(findings.c.key)
    grouped: dict[tuple[str, str], list[AnyRow]] = {}
    for row in connection.execute(query.where(findings.c.case_id == case_id, IS_LIVE, findings.c.blinded)):
        grouped.setdefault((row.unit, row.wording), []).append(row)
    return {rows[0].key: Wording(rows) for rows in grouped.values()}


def last_change(connection: Connection, case_id: int) -> int:
    """The newest event that moved or matched one of the case's findings."""
    return max(
        connection.scalar(select(func.max(table.c.event_id)).join(findings).where(findings.c.case_id == case_id)) or 0
        for table in (placements, matches)
    )


def case_version(connection: Connection, case_id: int) -> str:
    """Changes whenever a matching screen on the case goes stale."""
    return digest(last_change(connection, case_id), reference_counts(connection, [case_id])[case_id])
