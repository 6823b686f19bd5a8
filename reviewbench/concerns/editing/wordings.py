"""A case's findings as people handle them: identical words at one place move as one."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import Verdict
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
    query = select(findings, UNIT, *concerns.c["card_id", "verdict"]).join(concerns).order_by(findings.c.key)
    grouped: dict[tuple[str, str], list[AnyRow]] = {}
    for row in connection.execute(query.where(findings.c.case_id == case_id, IS_LIVE, findings.c.blinded)):
        grouped.setdefault((row.unit, row.wording), []).append(row)
    return {rows[0].key: Wording(rows) for rows in grouped.values()}


def wordings_to_match(connection: Connection, case_id: int) -> dict[str, Wording]:
    """All but those that raters found to be no claim. A merge with one of those is still a matcher's to check."""
    wordings = case_wordings(connection, case_id)
    sizes = Counter(wording.first.concern_id for wording in wordings.values())
    return {
        key: wording
        for key, wording in wordings.items()
        if wording.first.verdict != Verdict.NOT_A_CLAIM or sizes[wording.first.concern_id] > 1
    }


def case_changes(connection: Connection, case_id: int) -> set[int]:
    """The events that moved or matched one of the case's findings."""
    moved, matched = (
        select(table.c.event_id).join(findings).where(findings.c.case_id == case_id) for table in (placements, matches)
    )
    return set(connection.scalars(moved.union(matched)))


def case_version(connection: Connection, case_id: int, wordings: dict[str, Wording]) -> str:
    """Changes whenever a matching screen that shows these wordings goes stale."""
    last_change = max(case_changes(connection, case_id), default=0)
    return digest(last_change, reference_counts(connection, [case_id])[case_id], " ".join(wordings))
