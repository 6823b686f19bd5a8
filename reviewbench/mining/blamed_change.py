"""The merged change that a candidate blames: in its repository, and among the study's cases."""

from pathlib import Path

from sqlalchemy import Connection, select

from reviewbench.domain.diff import ADDED, DiffLine, FileDiff
from reviewbench.domain.records import BlamedLine, FixEvidence
from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.commit_range import RangeReader, find_commit, open_repository
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError


def read_blamed_change(candidate: AnyRow) -> Change:
    evidence = FixEvidence(**candidate.evidence)
    if not candidate.repository or not Path(candidate.repository).is_dir():
        raise UserError("The repository is not where it was mined. Run `reviewbench mine` with its folder again.")
    git = open_repository(Path(candidate.repository))
    change = RangeReader(git).read(find_commit(git, evidence.base), find_commit(git, evidence.head), evidence.title)
    if not change.values["diff"]:
        raise UserError("The earlier change is empty, so it cannot be a case.")
    return change


def case_of(connection: Connection, evidence: FixEvidence) -> AnyRow | None:
    """The study's case of this same change, whatever it is called."""
    query = select(*cases.c["id", "name", "kind", "clean"]).filter_by(base=evidence.base, head=evidence.head)
    return connection.execute(query.order_by(cases.c.id)).first()


def place_in(files: list[FileDiff], blamed: BlamedLine) -> tuple[FileDiff, DiffLine] | None:
    """Later commits of the same pull request may have moved the line, or renamed its file."""
    searched = [file for file in files if file.path == blamed.path] or files
    text = blamed.text.strip()
    alike = [
        (file, line) for file in searched for line in file.lines if line.kind == ADDED and line.text.strip() == text
    ]
    return min(alike, key=lambda place: abs((place[1].new or 0) - blamed.line), default=None)
