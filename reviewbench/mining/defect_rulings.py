"""Accepts a candidate as a case's reference, rejects it, or takes either back."""

import time

from sqlalchemy import Connection, exists, or_, select

from reviewbench.domain.diff import files_of_stored_diff
from reviewbench.domain.records import FixEvidence, Reference
from reviewbench.domain.vocabulary import KNOWN_DEFECT, EventKind, Ruling, Severity
from reviewbench.intake.batch import Batch
from reviewbench.intake.changes.change import Change, as_batch
from reviewbench.intake.loading.load_batch import load_batch
from reviewbench.mining.blamed_change import case_of, place_in, read_blamed_change
from reviewbench.mining.candidate_queue import IS_WAITING
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import log_event, read_events
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import (
    cases,
    defect_candidates,
    exposures,
    findings,
    matches,
    references,
    runs,
    source_files,
)
from reviewbench.support.errors import UserError


def accept(store: Store, candidate_id: int, text: str, severity: Severity | None, lead: str | None) -> None:
    """A change that is a case already gains the reference and keeps its kind, since it was not picked for its bug."""
    if not text.strip():
        raise UserError("Say in a sentence what the defect is.")
    with store.read() as connection:
        candidate = _waiting(connection, candidate_id)
    change = read_blamed_change(candidate)
    with store.write() as connection:
        _waiting(connection, candidate_id)
        case = case_of(connection, FixEvidence(**candidate.evidence))
        if case and case.clean:
            raise UserError(f"This change is the case '{case.name}', which is marked as having no defect.")
        batch = Batch() if case else as_batch([change], kind=KNOWN_DEFECT)
        name = case.name if case else batch.cases[0].case
        batch.references = [_reference(candidate, change, name, text.strip(), severity)]
        _record(connection, candidate, Ruling.ACCEPTED, lead, text=text.strip(), severity=severity)
        load_batch(connection, batch, actor=lead, logged=False)
        log_event(connection, EventKind.DEFECT_ACCEPTED, lead, case=name, is_new_case=not case)


def reject(store: Store, candidate_id: int, lead: str | None) -> None:
    with store.write(changes_results=False) as connection:
        _record(connection, _waiting(connection, candidate_id), Ruling.REJECTED, lead)


def take_back(store: Store, candidate_id: int, lead: str | None) -> None:
    """The candidate waits again."""
    with store.write() as connection:
        candidate = stored_candidate(connection, candidate_id)
        if candidate.decision is None:
            raise UserError("That was already undone.")
        if candidate.decided_by != lead:
            raise UserError("Only the lead who decided that can undo it.")
        if candidate.decision == Ruling.ACCEPTED:
            _remove_reference(connection, candidate, lead)
        undecided = {"decision": None, "decided_by": None, "decided_at": None}
        connection.execute(defect_candidates.update().filter_by(id=candidate_id).values(undecided))


def stored_candidate(connection: Connection, candidate_id: int) -> AnyRow:
    query = select(defect_candidates, IS_WAITING.label("is_waiting")).where(defect_candidates.c.id == candidate_id)
    candidate = connection.execute(query).first()
    if candidate is None:
        raise UserError("There is no such candidate in this study.")
    return candidate


def _waiting(connection: Connection, candidate_id: int) -> AnyRow:
    candidate = stored_candidate(connection, candidate_id)
    if candidate.decision:
        raise UserError(f"{candidate.decided_by or 'A script'} has already {candidate.decision} that candidate.")
    if not candidate.is_waiting:
        raise UserError("Another change has already been accepted as the cause of that defect.")
    return candidate


def _reference(candidate: AnyRow, change: Change, case: str, text: str, severity: Severity | None) -> Reference:
    evidence, files = FixEvidence(**candidate.evidence), files_of_stored_diff(change.values["diff"])
    place = next(filter(None, (place_in(files, blamed) for blamed in evidence.blamed)), None)
    path = next((file.path for file in files if file.path == candidate.path), None)
    return Reference(
        source=candidate.repository,
        case=case,
        reference=f"fix-{candidate.fix[:10]}",
        text=text,
        severity=severity,
        path=place[0].path if place else path,
        line=place[1].new if place else None,
        fix_commit=candidate.fix,
        fix_message=evidence.message,
        fix_diff=evidence.diff or None,
    )


def _record(connection: Connection, candidate: AnyRow, ruling: Ruling, lead: str | None, **edits: str | None) -> None:
    decided = {"decision": ruling, "decided_by": lead, "decided_at": time.time()}
    connection.execute(defect_candidates.update().filter_by(id=candidate.id).values(**decided, **edits))


def _remove_reference(connection: Connection, candidate: AnyRow, lead: str | None) -> None:
    """With its case, if that was made for it. Whatever runs and matches rest on stays."""
    query = select(references.c.id, references.c.case_id, cases.c.name, cases.c.kind).join(cases)
    head = FixEvidence(**candidate.evidence).head
    held = connection.execute(query.where(references.c.fix_commit == candidate.fix, cases.c.head == head)).first()
    if held is None:
        return
    known = sorted(connection.scalars(select(references.c.id).filter_by(case_id=held.case_id)))
    case_goes = held.kind == KNOWN_DEFECT and len(known) == 1 and _was_mined(connection, held.name)
    was_run = or_(*(exists().where(table.c.case_id == held.case_id) for table in (runs, findings, exposures)))
    if case_goes and connection.scalar(select(was_run)):
        raise UserError(f"An arm has already reviewed the case '{held.name}', so its known defect stays.")
    checks = select(matches.c.id).join_from(matches, findings).where(findings.c.case_id == held.case_id)
    if connection.scalar(checks.where(matches.c.references_seen > known.index(held.id)).limit(1)):
        raise UserError(f"The case '{held.name}' has already been matched against this defect, so it stays.")

    connection.execute(references.delete().filter_by(id=held.id))
    if case_goes:
        connection.execute(source_files.delete().filter_by(case_id=held.case_id))
        connection.execute(cases.delete().filter_by(id=held.case_id))
    else:
        settle_cases(connection, stored_protocol(connection).raters, [held.case_id])
    log_event(connection, EventKind.DEFECT_WITHDRAWN, lead, case=held.name)


def _was_mined(connection: Connection, case: str) -> bool:
    accepted = read_events(connection, EventKind.DEFECT_ACCEPTED)
    return any(event.detail.get("case") == case and event.detail.get("is_new_case") for event in accepted)
