"""Proposes a repository's known defects to a study."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import select

from reviewbench.domain.vocabulary import Confidence, Ruling
from reviewbench.intake.changes.branch_history import BranchHistory
from reviewbench.intake.changes.commit_range import open_repository
from reviewbench.mining.candidate_queue import IS_WAITING
from reviewbench.mining.commit_log import read_log
from reviewbench.mining.defect_rulings import accept
from reviewbench.mining.defect_search import DefectSearch
from reviewbench.store.engine.bulk_rows import rows_where_in, update_rows
from reviewbench.store.rows.candidate_rows import add_candidates
from reviewbench.store.study_store import Store
from reviewbench.store.tables import defect_candidates
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted


class ProposedDefect(BaseModel):
    fix: str
    introduced: str
    confidence: Confidence
    path: str | None
    line: int | None
    """In the file as the blamed commit left it."""
    text: str
    decision: Ruling | None


class Mined(BaseModel):
    commits: int
    fixes: int
    candidates: list[ProposedDefect]
    """All that the study holds for those fixes: the newest fix first, and for each, the likeliest first."""
    new: int
    accepted: int
    """By this call."""
    waiting: int
    notes: list[str]


def mine(
    store: Store,
    folder: Path,
    last: int,
    *,
    accept_stated: bool,
    lead: str | None,
    on_progress: Callable[[int, int], None],
) -> Mined:
    """What is found is kept as it comes, and a fix that has candidates is not traced again."""
    if last < 1:
        raise UserError("The number of commits must be at least 1.")
    git = open_repository(folder)
    if git.shallow_commits():
        raise UserError(
            f"{git.folder}: this is a shallow clone, so defects cannot be traced to the changes that introduced them. "
            "Run: git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)."
        )
    history, log = BranchHistory(git), read_log(git)
    search = DefectSearch(git, history, log)
    fixes = [commit for commit in log[:last] if search.is_fix(commit)]
    notes = [f"The branch has only {counted(len(log), 'commit')}, and all were read."] if len(log) < last else []

    known = _attach_repository(store, {commit.name for commit in log}, str(git.folder))
    untraced = [fix for fix in fixes if fix.name not in known]
    done, new = len(fixes) - len(untraced), 0
    on_progress(done, len(fixes))
    for step in search.trace(untraced):
        with store.write(changes_results=False) as connection:
            new += add_candidates(connection, step.candidates, str(git.folder))
        done += step.fixes
        on_progress(done, len(fixes))

    order = {fix.name: at for at, fix in enumerate(fixes)}
    accepted = _accept_stated(store, set(order), lead, notes) if accept_stated else 0
    query = select(*defect_candidates.c["id", *ProposedDefect.model_fields], IS_WAITING.label("is_waiting"))
    with store.read() as connection:
        rows = list(rows_where_in(connection, query, defect_candidates.c.fix, order))
    rows.sort(key=lambda row: (order[row.fix], row.id))
    return Mined(
        commits=min(last, len(log)),
        fixes=len(fixes),
        candidates=[ProposedDefect(**row._asdict()) for row in rows],
        new=new,
        accepted=accepted,
        waiting=sum(row.is_waiting for row in rows),
        notes=notes,
    )


def _attach_repository(store: Store, commits: set[str], repository: str) -> set[str]:
    """Candidates that were imported, or whose clone has moved, are read from here. Returns their fixes."""
    with store.write(changes_results=False) as connection:
        stored = connection.execute(select(*defect_candidates.c["id", "fix", "repository"]))
        ours = [row for row in stored if row.fix in commits]
        moved = {row.id: {"repository": repository} for row in ours if row.repository != repository}
        update_rows(connection, defect_candidates, moved)
    return {row.fix for row in ours}


def _accept_stated(store: Store, fixes: set[str], lead: str | None, notes: list[str]) -> int:
    query = select(defect_candidates).filter_by(confidence=Confidence.STATED, decision=None)
    with store.read() as connection:
        stated = sorted(rows_where_in(connection, query, defect_candidates.c.fix, fixes), key=lambda row: row.id)
    accepted = 0
    for row in stated:
        try:
            accept(store, row.id, row.text, row.severity, lead)
            accepted += 1
        except UserError as error:
            notes.append(f"The defect that {row.fix[:10]} fixed was not accepted. {error}")
    return accepted
