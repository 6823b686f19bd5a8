"""What the protocol keeps from every arm."""

import re
from collections.abc import Iterable
from copy import copy
from typing import Self

from pathspec import GitIgnoreSpec

from reviewbench.domain.diff import changed_paths, files_of_stored_diff, parse_diff
from reviewbench.intake.changes.diff_cutting import file_sections, header_and_hunks, lines_of

MARK = "[withheld]"


class Withholding:
    def __init__(self, paths: Iterable[str], patterns: Iterable[str]) -> None:
        self._paths = GitIgnoreSpec.from_lines(paths)
        self.has_paths = bool(self._paths.patterns)
        self._files: frozenset[str] = frozenset()
        self._patterns = [re.compile(pattern, re.MULTILINE) for pattern in patterns]

    def with_files(self, paths: Iterable[str]) -> Self:
        wider = copy(self)
        wider._files = self._files.union(paths)
        return wider

    def __bool__(self) -> bool:
        return self.has_paths or bool(self._files or self._patterns)

    def may_change(self, paths: Iterable[str]) -> bool:
        return bool(self._patterns) or any(map(self.hides, paths))

    def hides(self, path: str | None) -> bool:
        return path is not None and (path in self._files or self._paths.match_file(path))

    def hides_all_of(self, diff: str) -> bool:
        sections = (files_of_stored_diff(section, names_only=True) for section in file_sections(diff))
        return all(any(map(self.hides, changed_paths(files))) for files in sections)

    def text(self, text: str) -> str:
        """Every line keeps its number."""
        for pattern in self._patterns:
            text = pattern.sub(lambda found: re.sub(r"[^\r\n]+", MARK, found[0]), text)
        return text

    def content(self, content: bytes) -> bytes:
        if not self._patterns:
            return content
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def diff(self, diff: str, source: str) -> str:
        if not self:
            return diff
        parts = []
        for section in file_sections(diff):
            if not any(map(self.hides, changed_paths(parse_diff(section, source)))):
                header, hunks = header_and_hunks(section)
                parts += [self.text(header), *map(self._hunk, hunks)]
        return "".join(parts)

    def _hunk(self, hunk: str) -> str:
        """Patterns see the code as it is in the file, without the diff's signs."""
        lines = lines_of(hunk)
        signs = [found[0] if (found := re.match(r"@@.*?@@ ?|[-+ ]", line)) else "" for line in lines]
        code = self.text("".join(line[len(sign) :] for sign, line in zip(signs, lines, strict=True)))
        return "".join(sign + line for sign, line in zip(signs, [*lines_of(code), ""], strict=False))
