"""All that an arm may know of a case. It has no field for references or the notes on them."""

from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from reviewbench.domain.diff import FileDiff, changed_paths, files_of_stored_diff
from reviewbench.domain.protocol.collection_settings import Collection
from reviewbench.intake.changes.patch import original_of
from reviewbench.intake.pull_request_address import PullRequest
from reviewbench.runner.briefing.withholding import Withholding
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.study_files import StudyFiles, study_files_in
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError
from reviewbench.support.git import Git

_DOCUMENTS = ("title", "context", "contract", "policy", "prior_comments")
_CASE = select(*cases.c["name", "url", "base", "head", "repository", "diff", *_DOCUMENTS]).where(
    cases.c.id == bindparam("case_id")
)
_MATERIAL = select(
    *cases.c["id", "url", "base", "head", "repository"],
    (cases.c.diff != "").label("has_diff"),
    (cases.c.context != "").label("has_context"),
)


class Material(NamedTuple):
    """What a case's brief would hold."""

    diff: bool
    context: bool
    pull_request: bool
    lost_from: str | None
    """Its repository, if that no longer holds its commits."""


@dataclass(frozen=True)
class Brief:
    case_id: int
    case: str
    url: str | None
    base: str | None
    head: str | None
    repository: str | None
    diff: str
    documents: dict[str, str]
    withholding: Withholding

    @cached_property
    def files(self) -> list[FileDiff]:
        return files_of_stored_diff(self.diff)

    @cached_property
    def paths(self) -> set[str]:
        return changed_paths(self.files)


def load_brief(connection: Connection, case_id: int, rules: Collection, study_folder: Path) -> Brief:
    row = connection.execute(_CASE, {"case_id": case_id}).one()
    withholding = _withholding(row.repository, rules, study_folder)
    files = files_of_stored_diff(row.diff or "")
    study_files = _study_files(files, row.repository, row.base, row.head).in_change()
    # A change to nothing but such files is what the lead chose to have reviewed.
    if not all(path in study_files or withholding.hides(path) for path in changed_paths(files)):
        withholding = withholding.with_files(study_files)
    diff = withholding.diff(row.diff or "", f"The diff of case '{row.name}'")
    documents = {name: withholding.text(getattr(row, name) or "") for name in _DOCUMENTS}
    if row.diff and not diff:
        # With all of its diff withheld, its context must not pass for a prompt.
        documents["context"] = ""
    return Brief(case_id, row.name, row.url, row.base, row.head, row.repository, diff, documents, withholding)


def load_materials(
    connection: Connection, case_ids: Set[int], rules: Collection, study_folder: Path
) -> dict[int, Material]:
    """Far quicker than loading briefs, since a diff is read only where paths are withheld."""
    withholding_in = cache(lambda repository: _withholding(repository, rules, study_folder))
    materials, rows = {}, list(rows_where_in(connection, _MATERIAL, cases.c.id, case_ids))
    lost = _without_commits(rows)
    for row in rows:
        withholding, is_shown = withholding_in(row.repository), True
        if row.has_diff and withholding.has_paths:
            is_shown = not withholding.hides_all_of(connection.execute(_CASE, {"case_id": row.id}).one().diff)
        is_pull_request = bool(row.head and PullRequest.at(row.url))
        materials[row.id] = Material(
            is_shown and bool(row.has_diff),
            is_shown and bool(row.has_context),
            is_pull_request,
            row.repository if row.id in lost else None,
        )
    return materials


def _without_commits(rows: list[AnyRow]) -> set[int]:
    """Git prunes the commits of a deleted branch, and a repository may have moved."""
    by_repository = defaultdict(list)
    for row in rows:
        if row.repository and row.base and row.head:
            by_repository[row.repository].append(row)
    lost = set()
    for repository, own in by_repository.items():
        asked = "".join(f"{commit}^{{tree}} {commit}\n" for row in own for commit in (row.base, row.head))
        found = set()
        with suppress(UserError):
            found = set(
                Git(Path(repository)).run("cat-file", "--batch-check=%(rest)", send=asked.encode()).splitlines()
            )
        lost |= {row.id for row in own if not {row.base.encode(), row.head.encode()} <= found}
    return lost


def for_checkout(brief: Brief) -> Brief:
    """A checkout also holds the files that the change leaves alone, and a study's may be among them."""
    elsewhere = _committed_study_files(brief.repository, brief.base, brief.head) - brief.paths
    return replace(brief, withholding=brief.withholding.with_files(elsewhere))


@lru_cache(maxsize=64)
def _committed_study_files(repository: str | None, base: str | None, head: str | None) -> set[str]:
    return _study_files([], repository, base, head).in_commits()


def _study_files(files: list[FileDiff], repository: str | None, base: str | None, head: str | None) -> StudyFiles:
    if not repository:
        return StudyFiles(files, None, [], None)
    return StudyFiles(files, Path(repository), [each for each in (head, base) if each], original_of(repository))


def _withholding(repository: str | None, rules: Collection, study_folder: Path) -> Withholding:
    own = study_files_in(original_of(repository), study_folder) if repository else []
    return Withholding([*rules.withhold_paths, *own], rules.withhold_patterns)
