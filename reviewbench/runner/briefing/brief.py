"""All that an arm may know of a case. It has no field for references or the notes on them."""

import glob
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection, bindparam, select

from reviewbench.domain.diff import FileDiff, parse_diff
from reviewbench.domain.protocol.collection_settings import Collection
from reviewbench.intake.changes.patch import original_of
from reviewbench.runner.briefing.withholding import Withholding
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError

_DOCUMENTS = ("title", "context", "contract", "policy", "prior_comments")
_CASE = select(*cases.c["name", "url", "base", "head", "repository", "diff", *_DOCUMENTS]).where(
    cases.c.id == bindparam("case_id")
)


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
        """An imported diff may be loosely written. A model can still review it."""
        try:
            return parse_diff(self.diff)
        except UserError:
            return []

    @cached_property
    def paths(self) -> set[str]:
        return {path for file in self.files for path in (file.old_path, file.new_path) if path}


def load_brief(connection: Connection, case_id: int, rules: Collection, study_folder: Path) -> Brief:
    row = connection.execute(_CASE, {"case_id": case_id}).one()
    paths = [*rules.withhold_paths, *_study_inside(row.repository, study_folder)]
    withholding = Withholding(paths, rules.withhold_patterns)
    diff = withholding.diff(row.diff or "", f"The diff of case '{row.name}'")
    documents = {name: withholding.text(getattr(row, name) or "") for name in _DOCUMENTS}
    if row.diff and not diff:
        # With all of its diff withheld, its context must not pass for a prompt.
        documents["context"] = ""
    return Brief(case_id, row.name, row.url, row.base, row.head, row.repository, diff, documents, withholding)


def _study_inside(repository: str | None, study_folder: Path) -> list[str]:
    """A study that is kept in the repository under review may have been committed, references and all."""
    folder, root = study_folder.resolve(), original_of(repository) if repository else None
    if not (root and folder.is_relative_to(root)):
        return []
    inside = folder.relative_to(root).as_posix()
    return ["/study.*", "/references.*"] if inside == "." else [f"/{glob.escape(inside)}/"]
