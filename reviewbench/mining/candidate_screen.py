"""What a lead is shown of a candidate, and the calls by which they decide on it."""

from collections import Counter
from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from reviewbench.domain.diff import CONTEXT, files_of_stored_diff
from reviewbench.domain.fields import Text
from reviewbench.domain.records import FixEvidence
from reviewbench.domain.vocabulary import KNOWN_DEFECT, Confidence, Role, Ruling, Severity
from reviewbench.mining import defect_rulings
from reviewbench.mining.blamed_change import case_of, place_in, read_blamed_change
from reviewbench.mining.candidate_queue import waiting_candidates
from reviewbench.mining.evidence_rows import ShownDiff, around_marks, whole_diff
from reviewbench.rating.sign_in import Person
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, defect_candidates
from reviewbench.support.errors import UserError

CandidateId = Annotated[int, Field(ge=0, lt=2**31)]


class NextCandidateRequest(BaseModel):
    skipped: list[CandidateId] = []
    """These come last, in this order."""
    first: CandidateId | None = None
    """One to show if it still waits."""


class RulingRequest(BaseModel):
    id: CandidateId
    ruling: Ruling
    text: Text
    severity: Severity | None = None


class TakeBackRequest(BaseModel):
    id: CandidateId


class EarlierChange(BaseModel):
    files: int
    lines: int
    excerpt: ShownDiff | None
    """Around the blamed lines. None if there are none."""
    whole: ShownDiff


class ShownCandidate(BaseModel):
    id: int
    confidence: Confidence
    text: str
    severity: Severity | None
    fix: str
    message: str
    diff: ShownDiff
    introduced: str
    title: str | None
    earlier: EarlierChange | None = None
    """None if it cannot be read. A note says why."""
    notes: list[str] = []


class LastRuling(BaseModel):
    id: int
    decision: Ruling
    fix: str


class CandidateScreen(BaseModel):
    candidate: ShownCandidate | None
    waiting: int
    accepted: int
    rejected: int
    last: LastRuling | None
    """This lead's, which they may undo."""


def next_candidate(store: Store, person: Person, request: NextCandidateRequest) -> CandidateScreen:
    own = select(*defect_candidates.c[*LastRuling.model_fields]).filter_by(decided_by=_lead(person))
    skipped = {candidate_id: at for at, candidate_id in enumerate(request.skipped)}
    with store.read() as connection:
        waiting = waiting_candidates(connection)
        decided = Counter(connection.scalars(select(defect_candidates.c.decision)))
        last = connection.execute(own.order_by(defect_candidates.c.decided_at.desc()).limit(1)).first()
        chosen = min(waiting, key=lambda each: (each != request.first, skipped.get(each, -1)), default=None)
        row = None if chosen is None else defect_rulings.stored_candidate(connection, chosen)
    return CandidateScreen(
        candidate=_shown(store, row) if row else None,
        waiting=len(waiting),
        accepted=decided[Ruling.ACCEPTED],
        rejected=decided[Ruling.REJECTED],
        last=LastRuling(**last._asdict()) if last else None,
    )


def rule_on_candidate(store: Store, person: Person, request: RulingRequest) -> None:
    if request.ruling == Ruling.ACCEPTED:
        defect_rulings.accept(store, request.id, request.text, request.severity, _lead(person))
    else:
        defect_rulings.reject(store, request.id, _lead(person))


def take_back_ruling(store: Store, person: Person, request: TakeBackRequest) -> None:
    defect_rulings.take_back(store, request.id, _lead(person))


def _lead(person: Person) -> str:
    if person.role != Role.LEAD:
        raise UserError("Only the study's leads confirm known defects.")
    return person.name


def _shown(store: Store, row: AnyRow) -> ShownCandidate:
    evidence = FixEvidence(**row.evidence)
    shown = ShownCandidate(
        **row._asdict(),
        message=evidence.message,
        diff=whole_diff(sorted(files_of_stored_diff(evidence.diff), key=lambda file: file.path != row.path)),
        title=evidence.title,
    )
    with store.read() as connection:
        shown.notes = _notes(connection, row, evidence)
    try:
        files = files_of_stored_diff(read_blamed_change(row).values["diff"])
    except UserError as error:
        shown.notes.append(str(error))
        return shown
    places = filter(None, (place_in(files, line) for line in evidence.blamed))
    marks = {(file.path, line) for file, line in places}
    marked_paths = {path for path, _ in marks} | {row.path}
    files.sort(key=lambda file: file.path not in marked_paths)
    shown.earlier = EarlierChange(
        files=len(files),
        lines=sum(line.kind != CONTEXT for file in files for line in file.lines),
        excerpt=around_marks(files, marks) if marks else None,
        whole=whole_diff(files, marks),
    )
    return shown


def _notes(connection: Connection, row: AnyRow, evidence: FixEvidence) -> list[str]:
    notes = []
    if case := case_of(connection, evidence):
        keeps = "" if case.kind == KNOWN_DEFECT else ", and it stays an everyday case"
        notes.append(f"The earlier change is already the case {case.name}. Accepting adds this defect to it{keeps}.")
    if fix_case := connection.scalar(select(cases.c.name).filter_by(head=evidence.fix_head or row.fix).limit(1)):
        notes.append(f"The fix is part of the case {fix_case}, so raters will read it there.")
    return notes
