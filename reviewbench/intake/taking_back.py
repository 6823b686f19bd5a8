"""Removes all that one import added, while nobody has worked on it or seen its results."""

import time
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, Select, Table, select, union

from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.loading.import_record import MARKED, PastImport, standing_imports
from reviewbench.store import tables
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.events import log_event, read_events
from reviewbench.store.rows.placements import confirm_a_wording_where_none_is
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, events, findings, matches, placements, references, runs
from reviewbench.support.errors import UserError

_PEOPLES_WORK = ("ratings", "scores", "machine_answers")


def past_imports(store: Store) -> list[PastImport]:
    with store.read() as connection:
        return list(reversed(standing_imports(connection).values()))


def take_back(store: Store, number: int, *, actor: str | None = None, preview: bool = False) -> PastImport:
    """All of it or none. A preview makes every check and removes nothing."""
    with store.read() if preview else store.write() as connection:
        numbered = {past.number: (event_id, past) for event_id, past in standing_imports(connection).items()}
        if number not in numbered:
            raise UserError(f"The study has no import {number}, or it has been taken back already.")
        event_id, past = numbered[number]
        brought = _Brought(connection, event_id)
        for reason in brought.obstacles(past):
            raise UserError(f"Import {number} cannot be taken back, because {reason}.")
        if preview:
            return past
        # The database lets history be deleted only for an import that has an event with this submission.
        submission = f"take back {event_id}"
        brought.remove(log_event(connection, EventKind.TAKE_BACK, actor, submission, number=number, added=past.added))
    return past


class _Brought:
    """The rows of one import."""

    def __init__(self, connection: Connection, import_id: int) -> None:
        self._connection, self._id = connection, import_id

    def obstacles(self, past: PastImport) -> Iterator[str]:
        if any(past.added[kind] for kind in _PEOPLES_WORK):
            yield "it holds ratings or scores, and those are never removed"
        imports = [each for each in read_events(self._connection, EventKind.IMPORT_CONTENTS) if each.id >= self._id]
        if imports[0].detail.get("amends") or not any(self._any(self._of(table)) for table in MARKED):
            yield "it changed what the study already held, or came with a private export"
        for later in imports:
            if self._id in later.detail.get("amends", ()):
                yield f"import {later.detail['number']} has changed its rows"
        yield from self._work_done()
        yield from self._built_on()
        # A lead who has revealed sees new results in the app with no further entry in the log.
        may_show = (events.c.id > self._id) | (events.c.actor.is_not(None) & (events.c.kind == EventKind.REVEAL))
        shown = select(events.c.id).where(events.c.kind.in_([EventKind.REVEAL, EventKind.LOOK]), may_show)
        if past.added.keys() != {"cases"} and self._any(shown):
            yield "results have been revealed or looked at, and it must not be possible to drop the unwelcome ones"

    def _work_done(self) -> Iterator[str]:
        its_cases, its_runs, its_findings = (self._of(table) for table in (cases, runs, findings))
        if self._has(tables.ratings.c.finding_id.in_(its_findings)):
            yield "someone has rated or skipped one of its findings"
        scored = tables.rubric_scores.c.run_id
        if self._has(scored.in_(its_runs) | scored.in_(self._of(findings, "run_id"))):
            yield "someone has scored one of its reviews"

        by_program = select(events.c.id).where(events.c.kind.in_([EventKind.DEDUP, EventKind.MACHINE]))
        moved = placements.c.finding_id.in_(its_findings) & placements.c.event_id.not_in(by_program)
        beside_its_references = select(findings.c.id).where(findings.c.case_id.in_(self._of(references, "case_id")))
        checked = matches.c.finding_id.in_(its_findings) | matches.c.finding_id.in_(beside_its_references)
        if self._has(moved & (placements.c.event_id > self._id)) or self._has(
            checked & (matches.c.event_id > self._id)
        ):
            yield "its findings or references have been matched or split since"
        if self._has(tables.exposures.c.case_id.in_(its_cases) | tables.exposures.c.finding_id.in_(its_findings)):
            yield "someone has worked on one of its cases"
        asked = tables.machine_answers.c
        if self._has(asked.case_id.in_(its_cases) | asked.run_id.in_(its_runs) | asked.finding_id.in_(its_findings)):
            yield "a model has been asked about it, and the study keeps those answers and their cost"

        cards, matching, now = tables.card_holds.c, tables.matching_holds.c, time.time()
        if self._has(cards.concern_id.in_(self._of(findings, "concern_id")) & (cards.expires_at > now)) or self._has(
            matching.case_id.in_(self._touched_cases()) & (matching.expires_at > now)
        ):
            yield "a rater has it open, and their answer may be on its way. Try again when they have stopped"

    def _built_on(self) -> Iterator[str]:
        its_cases = self._of(cases)
        dependents = {
            references: references.c.case_id.in_(its_cases),
            runs: runs.c.case_id.in_(its_cases),
            findings: findings.c.case_id.in_(its_cases) | findings.c.run_id.in_(self._of(runs)),
        }
        for table, depends in dependents.items():
            query = select(table.c.import_id).where(depends, table.c.import_id.is_distinct_from(self._id))
            for import_id in self._connection.scalars(query.limit(1)).all():
                later = standing_imports(self._connection).get(import_id)
                yield (
                    f"import {later.number} builds on it. Take that back first" if later else "its cases have been run"
                )
        if self._has(tables.run_holds.c.case_id.in_(its_cases)):
            yield "its cases are being run"

    def remove(self, event_id: int) -> None:
        connection = self._connection
        touched = set(connection.scalars(self._touched_cases()))
        its_cases, its_runs, its_findings = (self._of(table) for table in (cases, runs, findings))
        for table in (placements, matches):
            connection.execute(table.delete().where(table.c.finding_id.in_(its_findings)))
        connection.execute(findings.delete().where(findings.c.import_id == self._id))
        for table in (tables.raw_outputs, tables.left_out_passages):
            connection.execute(table.delete().where(table.c.run_id.in_(its_runs)))
        never_filled = concerns.c.id.not_in(select(placements.c.concern_id).where(placements.c.concern_id.is_not(None)))
        emptied = select(concerns.c.id).where(never_filled)
        connection.execute(tables.card_holds.delete().where(tables.card_holds.c.concern_id.in_(emptied)))
        connection.execute(concerns.delete().where(never_filled))
        for table in (tables.source_files, tables.matching_holds):
            connection.execute(table.delete().where(table.c.case_id.in_(its_cases)))
        for table in (runs, references, cases):
            connection.execute(table.delete().where(table.c.import_id == self._id))
        confirm_a_wording_where_none_is(connection, touched, event_id)
        settle_cases(connection, stored_protocol(connection).raters, touched)

    def _of(self, table: Table, column: str = "id") -> Select[int]:
        own = table.alias()
        return select(own.c[column]).where(own.c.import_id == self._id)

    def _touched_cases(self) -> Select[int]:
        return select(union(self._of(findings, "case_id"), self._of(references, "case_id")).subquery().c.case_id)

    def _any(self, query: Select[int]) -> bool:
        return self._connection.execute(query.limit(1)).first() is not None

    def _has(self, condition: ColumnElement[bool]) -> bool:
        """Whether any row meets a condition on one table."""
        return self._connection.execute(select(1).where(condition).limit(1)).first() is not None
