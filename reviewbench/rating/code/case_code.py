"""A case's frozen code: its diff, its stored files and, when it is at hand, its repository."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from sqlalchemy import Connection, bindparam, select

from reviewbench.domain.cited_paths import resolve_path
from reviewbench.domain.diff import FileDiff, files_of_stored_diff
from reviewbench.domain.vocabulary import Side
from reviewbench.rating.code.frozen_repository import Repository
from reviewbench.store.tables import cases, source_files
from reviewbench.support.errors import UserError

Revision = Literal["base", "head"]
SIDE_OF: dict[Revision, Side] = {"base": Side.LEFT, "head": Side.RIGHT}

_CASE = select(*cases.c["id", "url", "base", "head", "diff"], cases.c.repository.label("repository_path")).where(
    cases.c.key == bindparam("key")
)


@dataclass
class CaseCode:
    id: int
    url: str | None
    base: str | None
    head: str | None
    repository_path: str | None
    diff: str | None
    names_only: bool
    """Whether to leave out the hunks' lines, which is several times quicker."""

    @cached_property
    def files(self) -> dict[str, FileDiff]:
        return _changed_files(self.diff or "", self.names_only)

    @cached_property
    def repository(self) -> Repository | None:
        return Repository.at(self.repository_path) if self.repository_path and self.base and self.head else None

    def commit(self, revision: Revision) -> str:
        return (self.base if revision == "base" else self.head) or ""

    def changed_file(self, cited: str) -> FileDiff | None:
        """The changed file that a path means, by its new name or its old."""
        known = {file.old_path: file for file in self.files.values() if file.old_path} | self.files
        return known.get(resolve_path(cited, known) or "")


def load_case_code(connection: Connection, case_key: str, *, names_only: bool = False) -> CaseCode:
    row = connection.execute(_CASE, {"key": case_key}).first()
    if row is None:
        raise UserError("There is no such case.")
    return CaseCode(**row._asdict(), names_only=names_only)


def stored_files(
    connection: Connection, case_id: int, revision: Revision, path: str | None = None
) -> Iterator[tuple[str, str]]:
    """The path and text of one changed file, or of all."""
    query = select(source_files.c.path, source_files.c.content).filter_by(case_id=case_id, side=SIDE_OF[revision])
    yield from ((path, text) for path, text in connection.execute(query.filter_by(path=path) if path else query))


def split_lines(text: str) -> list[str]:
    """As git counts them: str.splitlines would also break at a form feed, and shift every later line."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


@lru_cache(maxsize=32)
def _changed_files(diff: str, names_only: bool) -> dict[str, FileDiff]:
    return {file.path: file for file in files_of_stored_diff(diff, names_only=names_only)}
