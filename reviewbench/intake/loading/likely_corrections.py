"""New rows that look like corrections of stored ones. An import never rewrites, so both would count."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import select

from reviewbench.domain.records import Finding, Reference
from reviewbench.intake.loading.import_record import LastIds
from reviewbench.intake.loading.load_context import Loading
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.tables import findings, references, runs
from reviewbench.support.writing.phrases import counted

_SHARE_OF_WORDS = 0.6
# Rows are compared by their words only with this many others, so that a crowded run takes linear time.
_MOST_COMPARED = 50


class _Claim(NamedTuple):
    place: tuple[str, int] | None
    words: frozenset[str]


def correction_warnings(
    loading: Loading, before: LastIds, given: dict[int, Finding], given_references: list[Reference]
) -> list[str]:
    """`given` has the import's findings by id. A stored row that the import repeats is not being corrected."""
    suspects = {
        "finding": list(_findings(loading, before, given)),
        "reference": list(_references(loading, before, given_references)),
    }
    return [
        f"{counted(len(sources), f'new {noun} looks', f'new {noun}s look')} like a correction of a stored one, "
        f"first at {sources[0]}. An import replaces nothing, so both count. To correct a {noun}, take back the import "
        "that brought it, and then import the corrected table."
        for noun, sources in suspects.items()
        if sources
    ]


def _findings(loading: Loading, before: LastIds, given: dict[int, Finding]) -> Iterator[str]:
    added = select(findings.c.id, findings.c.run_id).where(
        findings.c.id > before[findings], findings.c.run_id <= before[runs]
    )
    new = [row for row in loading.connection.execute(added.order_by(findings.c.id)) if row.id in given]
    stored = select(*findings.c["id", "run_id", "path", "line", "text"]).where(findings.c.part_of.is_(None))
    others: dict[int, _Others] = defaultdict(_Others)
    for row in rows_where_in(loading.connection, stored, findings.c.run_id, {row.run_id for row in new}):
        if row.id not in given:
            others[row.run_id].add(row)
    return (given[row.id].source for row in new if others[row.run_id].resemble(given[row.id]))


def _references(loading: Loading, before: LastIds, records: list[Reference]) -> Iterator[str]:
    given = {(loading.case_ids[record.case], record.reference): record for record in records}
    stored = select(*references.c["id", "case_id", "name", "path", "line", "text"]).order_by(references.c.id)
    others: dict[int, _Others] = defaultdict(_Others)
    for row in rows_where_in(loading.connection, stored, references.c.case_id, {case_id for case_id, _ in given}):
        record = given.get((row.case_id, row.name))
        if record is None:
            others[row.case_id].add(row)
        elif row.id > before[references] and others[row.case_id].resemble(record):
            yield record.source


class _Others:
    """The stored rows of one run or case that the import does not repeat."""

    def __init__(self) -> None:
        self._places: set[tuple[str, int] | None] = set()
        self._wordings: set[frozenset[str]] = set()
        self._compared: list[frozenset[str]] = []

    def add(self, row: AnyRow) -> None:
        claim = _claim(row)
        self._places.add(claim.place)
        self._wordings.add(claim.words)
        if len(self._compared) < _MOST_COMPARED:
            self._compared.append(claim.words)

    def resemble(self, record: Finding | Reference) -> bool:
        place, words = _claim(record)
        if (place and place in self._places) or words in self._wordings:
            return True
        return any(len(words & other) >= _SHARE_OF_WORDS * len(words | other) for other in self._compared)


def _claim(row: AnyRow | Finding | Reference) -> _Claim:
    place = (row.path, row.line) if row.path and row.line else None
    return _Claim(place, frozenset(re.findall(r"\w+", row.text.casefold())))
