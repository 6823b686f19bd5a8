"""Unified diffs, parsed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reviewbench.domain.diff_names import GIT_PREFIXES, NO_FILE, split_git_header, unquote, without_prefixes
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import excerpt

ADDED, REMOVED, CONTEXT = "+", "-", " "

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)")
_MOVED = re.compile(r"(?:rename|copy) (from|to) (.+)")
_BINARY = re.compile(r"Binary files (.+?) and (.+) differ|Binary file (.+) has changed")
_LONGEST_NOTICE = 2_000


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
    prefixes: tuple[str, str] = GIT_PREFIXES
    """What the diff writes before the old path and the new."""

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
        return _files(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), names_only)
    except ValueError as error:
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


def _files(lines: list[str], names_only: bool) -> list[FileDiff]:
    """A hunk is as long as its header says, so a changed line that looks like a header is never taken for one."""
    entries: list[_Entry] = []
    git_header: _Entry | None = None
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if line.startswith("diff --git "):
            git_header = _Entry(git_pair=line.removeprefix("diff --git "))
            entries.append(git_header)
        elif line.startswith("--- ") and at < len(lines) and lines[at].startswith("+++ "):
            if git_header is None:
                entries.append(_Entry())
            entries[-1].old, entries[-1].new = (unquote(each[4:].partition("\t")[0]) for each in (line, lines[at]))
            git_header, at = None, at + 1
        elif stated := _HUNK_HEADER.match(line):
            if not entries:
                raise ValueError("a hunk comes before any file's name")
            hunk, at = _hunk(stated, lines, at, names_only)
            entries[-1].hunks.append(hunk)
            git_header = None
        elif line.startswith("diff "):
            git_header = None
        elif git_header is not None:
            git_header.take(line)
        elif binary := _BINARY.fullmatch(line[:_LONGEST_NOTICE]):
            old, new = binary[1] or binary[3], binary[2] or binary[3]
            entries.append(_Entry(old=unquote(old), new=unquote(new), binary=True))
    return [entry.file_diff() for entry in entries]


def _hunk(stated: re.Match[str], lines: list[str], at: int, names_only: bool) -> tuple[Hunk, int]:
    """The hunk whose lines start `at`, and where they end."""
    old, old_count, new, new_count = (int(number or 1) for number in stated.groups()[:4])
    hunk = Hunk(f"@@ -{old},{old_count} +{new},{new_count} @@ {stated[5]}".rstrip(), [])
    old_end, new_end = old + old_count, new + new_count
    while old < old_end or new < new_end:
        # Editors strip the space from an empty line of context.
        kind = (lines[at][:1] or CONTEXT) if at < len(lines) else None
        if kind in (ADDED, REMOVED, CONTEXT):
            in_old, in_new = kind != ADDED, kind != REMOVED
            if not names_only:
                hunk.lines.append(DiffLine(kind, old if in_old else None, new if in_new else None, lines[at][1:]))
            old, new = old + in_old, new + in_new
        elif kind != "\\":
            raise ValueError(f"the hunk {hunk.header} has fewer lines than it says")
        if old > old_end or new > new_end:
            raise ValueError(f"the hunk {hunk.header} has more lines than it says")
        at += 1
    return hunk, at


@dataclass
class _Entry:
    """What the lines of one file's header have said."""

    git_pair: str | None = None
    old: str = ""
    new: str = ""
    moved: dict[str, str] = field(default_factory=dict)
    is_added: bool = False
    is_deleted: bool = False
    binary: bool = False
    hunks: list[Hunk] = field(default_factory=list)

    def take(self, line: str) -> None:
        if found := _MOVED.fullmatch(line):
            self.moved[found[1]] = unquote(found[2])
        self.is_added |= line.startswith("new file mode ")
        self.is_deleted |= line.startswith("deleted file mode ")
        self.binary |= line.startswith(("Binary file", "GIT binary patch"))

    def file_diff(self) -> FileDiff:
        # Beside /dev/null, only git's own line shows which folder is a prefix.
        is_named = self.old and self.new and NO_FILE not in (self.old, self.new)
        pair = split_git_header(self.git_pair) if self.git_pair and not is_named else (self.old, self.new)
        old, new, prefixes = without_prefixes(*pair)
        if self.moved.keys() == {"from", "to"}:
            old, new = self.moved["from"], self.moved["to"]
            prefixes = pair[0].removesuffix(old), pair[1].removesuffix(new)
        old = None if self.is_added or self.old == NO_FILE else old
        new = None if self.is_deleted or self.new == NO_FILE else new
        return FileDiff(old, new, self.binary, self.hunks, prefixes)
