"""A case's frozen code: its diff, its stored files and, when it is at hand, its repository."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection, bindparam, select

from reviewbench.blinding.committed_study import ShownCode, without_study
from reviewbench.domain.cited_paths import KnownPaths
from reviewbench.domain.diff import ADDED, REMOVED, FileDiff, files_of_stored_diff
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.frozen_paths import paths_at_hand
from reviewbench.rating.code.frozen_repository import Repository
from reviewbench.store.tables import cases, source_files
from reviewbench.support.errors import UserError

Revision = Literal["base", "head"]
SIDE_OF: dict[Revision, Side] = {"base": Side.LEFT, "head": Side.RIGHT}

_CASE = select(
    *cases.c["id", "url", "base", "head"],
    cases.c.repository.label("repository_path"),
    cases.c.diff.label("stored_diff"),
).where(cases.c.key == bindparam("key"))


@dataclass
class CaseCode:
    id: int
    url: str | None
    base: str | None
    head: str | None
    repository_path: str | None
    stored_diff: str | None

    @property
    def diff(self) -> str:
        return self._shown.diff

    @property
    def files(self) -> dict[str, FileDiff]:
        return self._shown.files

    @cached_property
    def repository(self) -> Repository | None:
        if not (self.repository_path and self.base and self.head and Path(self.repository_path).is_dir()):
            return None
        return Repository(Path(self.repository_path), self._shown.study_files)

    @cached_property
    def known_paths(self) -> KnownPaths:
        return _known_paths(frozenset(self._names), paths_at_hand(self.repository_path, self.head))

    def commit(self, revision: Revision) -> str:
        return (self.base if revision == "base" else self.head) or ""

    def changed_file(self, path: str) -> FileDiff | None:
        """By exactly its new name or its old."""
        return self.files.get(named.path) if (named := self.named_in_diff(path)) else None

    def named_in_diff(self, path: str) -> FileDiff | None:
        """Without its lines, which is several times quicker. Cards are dealt with this, so it runs no git."""
        return self._names.get(path)

    def changed_lines(self, path: str, side: Side) -> list[int]:
        """The numbers of a file's removed lines, on the left, or of its added ones, in order."""
        return _changed_lines(self.stored_diff or "").get((path, side), [])

    def stored_files(self, connection: Connection, revision: Revision, path: str | None = None) -> dict[str, str]:
        """The text of one changed file, or of all, by path."""
        query = select(source_files.c.path, source_files.c.content).filter_by(case_id=self.id, side=SIDE_OF[revision])
        rows = connection.execute(query.filter_by(path=path) if path else query)
        return {path: text for path, text in rows if path not in self._shown.hidden}

    @cached_property
    def _names(self) -> dict[str, FileDiff]:
        return _files_by_either_name(self.stored_diff or "")

    @cached_property
    def _shown(self) -> ShownCode:
        return without_study(self.stored_diff or "", self.repository_path, self.base, self.head)


def load_case_code(connection: Connection, case_key: str) -> CaseCode:
    row = connection.execute(_CASE, {"key": case_key}).first()
    if row is None:
        raise UserError("There is no such case.")
    return CaseCode(**row._asdict())


def split_lines(text: str) -> list[str]:
    """As git counts them: str.splitlines would also break at a form feed, and shift every later line."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


_known_paths = lru_cache(maxsize=8)(KnownPaths)


@lru_cache(maxsize=32)
def _files_by_either_name(diff: str) -> dict[str, FileDiff]:
    files = files_of_stored_diff(diff, names_only=True)
    return {file.old_path: file for file in files if file.old_path} | {file.path: file for file in files}


@lru_cache(maxsize=32)
def _changed_lines(diff: str) -> dict[tuple[str, Side], list[int]]:
    numbers = {}
    for file in files_of_stored_diff(diff):
        numbers[file.path, Side.LEFT] = sorted(line.old or 0 for line in file.lines if line.kind == REMOVED)
        numbers[file.path, Side.RIGHT] = sorted(line.new or 0 for line in file.lines if line.kind == ADDED)
    return numbers
