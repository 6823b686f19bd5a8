"""Unified diffs, parsed."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from reviewbench.support.errors import UserError
from reviewbench.support.phrases import excerpt

ADDED, REMOVED, CONTEXT = "+", "-", " "


class DiffLine(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str


@dataclass(frozen=True)
class Hunk:
    header: str
    lines: list[DiffLine]


@dataclass(frozen=True)
class FileDiff:
    old_path: str | None
    """None for a file that the change adds."""
    new_path: str | None
    """None for a file that it deletes."""
    binary: bool
    hunks: list[Hunk]

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def status(self) -> Literal["added", "deleted", "renamed", "modified"]:
        if self.old_path is None:
            return "added"
        if self.new_path is None:
            return "deleted"
        return "modified" if self.old_path == self.new_path else "renamed"

    @property
    def lines(self) -> list[DiffLine]:
        return [line for hunk in self.hunks for line in hunk.lines]


def parse_diff(text: str, source: str = "The diff", *, names_only: bool = False) -> list[FileDiff]:
    """The files that a diff changes. Lines come without their endings, LF or CRLF."""
    try:
        return [_file_diff(file) for file in PatchSet(text.replace("\r\n", "\n"), metadata_only=names_only)]
    except (UnidiffParseError, ValueError) as error:
        raise UserError(f"{source}: not a well-formed unified diff ({excerpt(error, 100)}).") from error


def files_of_stored_diff(text: str | None, *, names_only: bool = False) -> list[FileDiff]:
    """An imported diff may be a mere excerpt. Arms and raters still get its text, but it says nothing about files."""
    try:
        return parse_diff(text or "", names_only=names_only)
    except UserError:
        return []


def changed_paths(files: Iterable[FileDiff]) -> set[str]:
    """A renamed file counts under both names."""
    return {path for file in files for path in (file.old_path, file.new_path) if path}


def _file_diff(file: PatchedFile) -> FileDiff:
    old, new = _unquote(file.source_file), _unquote(file.target_file)
    if (old is None or old.startswith("a/")) and (new is None or new.startswith("b/")):
        old, new = old and old[2:], new and new[2:]
    hunks = [
        Hunk(
            f"@@ -{hunk.source_start},{hunk.source_length} +{hunk.target_start},{hunk.target_length} @@ "
            f"{hunk.section_header}".rstrip(),
            [
                DiffLine(line.line_type, line.source_line_no, line.target_line_no, line.value.removesuffix("\n"))
                for line in hunk
                if line.line_type in (ADDED, REMOVED, CONTEXT)
            ],
        )
        for hunk in file
    ]
    return FileDiff(old, new, file.is_binary_file, hunks)


def _unquote(name: str) -> str | None:
    """Git quotes a path that has unusual characters, and writes its bytes as C escapes."""
    if name.startswith('"'):
        return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
    return None if name == "/dev/null" else name.replace("\\", "/")
