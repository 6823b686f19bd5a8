"""Brings an earlier study's confirmed concerns and their ratings into a follow-up on the same frozen cases."""

import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, select

from reviewbench.domain.records import (
    NO_ARM,
    Case,
    DefectCandidate,
    Exposed,
    Finding,
    Match,
    Rating,
    Record,
    Reference,
    SourceFile,
    columns_of,
)
from reviewbench.domain.vocabulary import PENDING, EventKind, Round, Split
from reviewbench.intake.batch import Batch
from reviewbench.intake.loading.load_batch import load_batch
from reviewbench.store.derived.case_splits import holdout_cases
from reviewbench.store.derived.current_state import IS_LIVE, IS_RATING, matches_by_unit
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import log_event, read_events
from reviewbench.store.exposure import NAMED_EXPOSURES
from reviewbench.store.study_folder import REPOSITORIES_FOLDER
from reviewbench.store.study_store import Store
from reviewbench.store.tables import (
    cases,
    concerns,
    defect_candidates,
    findings,
    people,
    ratings,
    references,
    source_files,
)
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest
from reviewbench.support.writing.phrases import counted

_FROZEN = ("diff", "base", "head", "context", "contract", "policy")

R = TypeVar("R", bound=Record)
Known = dict[str, set[tuple[str, str]]]
"""By case, the id and text of each reference."""


class Reused(NamedTuple):
    cases: int
    concerns: int
    notes: list[str]


def reuse(store: Store, earlier: Store) -> Reused:
    """A study with no cases takes the earlier one's too. Nothing of the earlier arms or runs comes along."""
    if store.key == earlier.key:
        raise UserError(f"{earlier.folder} is this same study, or a copy of it. Start the follow-up with `init`.")
    with earlier.read_at_length() as connection:
        offered = _read(connection, str(earlier.folder))
        holdout = holdout_cases(connection)
        reveals = read_events(connection, EventKind.REVEAL, EventKind.REUSE)
    seen = any(
        Split.HOLDOUT in each.detail.get("splits", ()) or each.detail.get("holdout_revealed") for each in reveals
    )
    with store.write() as connection:
        own = {row.name: row for row in connection.execute(select(cases))}
        batch = _for_these_cases(connection, offered, own) if own else offered
        batch.repositories = {case: _own_copy(path, earlier, store) for case, path in batch.repositories.items()}
        added = load_batch(connection, batch)
        if added:
            log_event(
                connection,
                EventKind.REUSE,
                concerns=added["concerns"],
                holdout_revealed=seen and bool(holdout & own.keys() if own else holdout),
            )
    return Reused(added["cases"], added["concerns"], batch.notes)


def _own_copy(repository: str, earlier: Store, store: Store) -> str:
    """A patch's repository is inside the earlier study, which may later be moved or deleted."""
    path = Path(repository)
    if path.parent != earlier.folder.resolve() / REPOSITORIES_FOLDER or not path.is_dir():
        return repository
    copy = store.folder.resolve() / REPOSITORIES_FOLDER / path.name
    if not copy.exists():
        shutil.copytree(path, copy)
    return str(copy)


def _record(kind: type[R], row: AnyRow, source: str, **given: Any) -> R:
    stored = {name: getattr(row, name) for name in columns_of(kind) if name in row._fields}
    return kind(source=source, **stored | given)


def _read(connection: Connection, source: str) -> Batch:
    batch, case_rows = Batch(), connection.execute(select(cases)).all()
    case_name = {row.id: row.name for row in case_rows}
    batch.cases = [_record(Case, row, source, case=row.name) for row in case_rows]
    batch.repositories = {row.name: row.repository for row in case_rows if row.repository}
    for row in connection.execute(select(source_files)):
        batch.source_files.append(_record(SourceFile, row, source, case=case_name[row.case_id]))
    batch.exposures = [Exposed(**row._asdict()) for row in connection.execute(NAMED_EXPOSURES) if not row.finding]
    candidates = connection.execute(select(defect_candidates).order_by(defect_candidates.c.id))
    batch.defect_candidates = [_record(DefectCandidate, row, source) for row in candidates]
    reference_name = {}
    for row in connection.execute(select(references)):
        reference_name[row.id] = row.name
        batch.references.append(_record(Reference, row, source, case=case_name[row.case_id], reference=row.name))

    query = select(findings, concerns.c.name.label("concern"), concerns.c.verdict, concerns.c.reviewed).join(concerns)
    matched, names = matches_by_unit(connection), {}
    for row in connection.execute(query.where(IS_LIVE, findings.c.confirmed).order_by(findings.c.id)):
        found = matched.get(f"c{row.concern_id}")
        # A matcher's work is worth keeping even where nobody has rated.
        if row.verdict == PENDING and not (row.reviewed and found is not None):
            continue
        # Identical wordings were rated as one, and are reused as one.
        case, text = case_name[row.case_id], row.neutral_text or row.text
        names[row.id] = name = f"reused-{digest(case, row.concern, row.wording or row.name)}"
        place = {field: getattr(row, field) for field in ("path", "line", "end_line", "side")}
        words = {"text": text, "neutral_text": row.neutral_text, "concern": f"reused-{digest(row.concern)}"}
        # With the words that a model restated, a finding that repeats them is known at once.
        words["restated_from"] = row.restated_from
        batch.findings.append(
            Finding(source=source, case=case, arm=NO_ARM, finding=name, reused=True, **words, **place)
        )
        if found is not None:
            batch.matches += [Match(finding=name, reference=reference_name.get(each)) for each in found or [0]]

    given = select(ratings, people.c.name.label("rater")).join(people).where(IS_RATING)
    by_slot = {
        (names[row.finding_id], row.rater, row.round == Round.RESOLUTION): row
        for row in connection.execute(given.where(ratings.c.round.not_in([Round.CLOSED, Round.DECOY])))
        if row.finding_id in names
    }
    batch.ratings = [_record(Rating, row, source, finding=slot[0], reused=True) for slot, row in by_slot.items()]
    return batch


def _for_these_cases(connection: Connection, offered: Batch, own: dict[str, AnyRow]) -> Batch:
    """Only where the change is the same, and before deduplication, which is when new findings join old concerns."""
    shared = [case for case in offered.cases if case.case in own]
    if not shared:
        raise UserError("The two studies have no case id in common.")
    query = select(findings.c.case_id).where(findings.c.run_id.is_not(None), findings.c.concern_id.is_not(None))
    grouped = set(connection.scalars(query.distinct()))
    changed = {case.case for case in shared if any(getattr(case, n) != getattr(own[case.case], n) for n in _FROZEN)}
    too_late = {case.case for case in shared if own[case.case].id in grouped} - changed
    usable = {case.case for case in shared} - changed - too_late

    ours: Known = defaultdict(set)
    theirs: Known = defaultdict(set)
    for case, name, text in connection.execute(select(cases.c.name, references.c.name, references.c.text).join(cases)):
        ours[case].add((name, text))
    for reference in offered.references:
        theirs[reference.case].add((reference.reference, reference.text))

    kept = [finding for finding in offered.findings if finding.case in usable]
    names = {finding.finding for finding in kept}
    checked = {finding.finding for finding in kept if ours[finding.case] == theirs[finding.case]}
    left_out = {"whose frozen change or context differs": changed, "whose findings are already in concerns": too_late}
    return Batch(
        findings=kept,
        ratings=[rating for rating in offered.ratings if rating.finding in names],
        exposures=[each for each in offered.exposures if each.case in own and each.case not in changed],
        matches=[match for match in offered.matches if match.finding in checked],
        notes=[
            f"Left out {counted(len(some), 'case')} {why}, such as {min(some)}."
            for why, some in left_out.items()
            if some
        ],
    )
