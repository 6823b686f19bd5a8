"""Which of a fix's lines can point at its defect: not tests, docs, comments, whitespace or moved code."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from reviewbench.domain.diff import ADDED, CONTEXT, REMOVED, DiffLine, FileDiff

_NOT_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:(?:\w+[_-]|py|unit)?tests?|testing|testdata|__tests__|__snapshots__|__mocks__|specs?|e2e|fixtures|docs?|documentation"
    r"|man|examples?|vendor|third_party|node_modules|dist|\.github|\.circleci|\.ci)/"
    r"|(?:^|/)(?:test[_-][^/]*|conftest\.py|news|readme|changelog|changes|authors|license|go\.(?:mod|sum)|\.\w*ignore)$"
    r"|[._-](?:tests?|spec)\.\w+$|(?-i:Tests?)\.\w+$|[.-]lock(?:\.\w+)?$|\.min\.\w+$|\.[1-8](?:\.\w+)?$"
    r"|\.(?:mdx?|rst|adoc|snap|svg|pot?)$|(?<!CMakeLists)\.txt$",
    re.IGNORECASE,
)
# `*p = 0`, `#include` and `--count` are code, so these marks need a space after them.
_COMMENT = re.compile(r"\s*(?://|/\*|\*/|<!--|\"\"\"|(?:\*|#+|--|;+)(?:\s|$))")
_IMPORT = re.compile(r"\s*(?:#\s*include\b|import\b|from \S+ import\b|use [\w:]+|using [\w.]+;)")
_WORD = re.compile(r"\w")
_NEIGHBOURS = 3
_MOVED_CHARACTERS = 40
"""Less than this can be alike by chance. git's blame asks as much of a copy."""


class Suspect(NamedTuple):
    """A line as it stood just before the fix."""

    path: str
    line: int
    changed: bool
    """Otherwise the fix only added code beside it."""


def is_product_code(path: str) -> bool:
    return not _NOT_THE_PRODUCT.search(path)


def suspects_of(files: list[FileDiff]) -> list[Suspect]:
    """`files` is the fix, compared without regard to whitespace."""
    return [
        Suspect(file.old_path, line.old, line.kind == REMOVED)
        for file in files
        if file.old_path and is_product_code(file.old_path)
        for hunk in file.hunks
        for line in _telling_lines(hunk.lines)
        if line.old
    ]


def _telling_lines(lines: list[DiffLine]) -> Iterator[DiffLine]:
    runs = [list(run) for _, run in groupby(lines, key=lambda line: line.kind == CONTEXT)]
    for at, run in enumerate(runs):
        code = [line for line in run if _is_code(line)]
        if removed := [line for line in code if line.kind == REMOVED]:
            yield from removed
        elif any(line.kind == ADDED for line in code):
            # Something was missing, and whoever wrote the lines around it left it out.
            before, after = runs[at - 1] if at else [], runs[at + 1] if at + 1 < len(runs) else []
            yield from [line for line in before if _is_code(line)][-1:]
            yield from [line for line in after if _is_code(line)][:1]


def _is_code(line: DiffLine) -> bool:
    return bool(_WORD.search(line.text)) and not _COMMENT.match(line.text) and not _IMPORT.match(line.text)


class MovedCode:
    """Finds where a commit took an added line from."""

    def __init__(self, files: list[FileDiff]) -> None:
        self._added = {(f.path, line.new): _squeezed(line) for f in files for line in f.lines if line.kind == ADDED}
        self._removed = {
            (file.old_path, line.old): _squeezed(line)
            for file in files
            for line in file.lines
            if line.kind == REMOVED and file.old_path and line.old
        }
        self._places: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for place, text in self._removed.items():
            self._places[text].append(place)

    def source_of(self, path: str, line: int) -> tuple[str, int] | None:
        def alike(source: tuple[str, int]) -> int:
            total = len(text)
            for step in (-1, 1):
                for offset in range(step, step * (_NEIGHBOURS + 1), step):
                    neighbour = self._added.get((path, line + offset))
                    if neighbour is None or neighbour != self._removed.get((source[0], source[1] + offset)):
                        break
                    total += len(neighbour)
            return total

        text = self._added.get((path, line), "")
        best = max(self._places.get(text, []), key=alike, default=None)
        return best if best and alike(best) >= _MOVED_CHARACTERS else None


def _squeezed(line: DiffLine) -> str:
    return "".join(line.text.split())
