"""A diff of several files, in rows ready to draw."""

from collections.abc import Collection

from pydantic import BaseModel

from reviewbench.domain.diff import DiffLine, FileDiff
from reviewbench.rating.code import highlight
from reviewbench.rating.code.code_listing import HUNK, Row

Marks = Collection[tuple[str, DiffLine]]
"""Each with its file's path."""

_MOST_ROWS = 3000
_COLOURED_ROWS = 600
_LINES_AROUND = 8


class ShownDiff(BaseModel):
    rows: list[Row] = []
    marked: list[int] = []
    """Positions among the rows."""

    def add(self, path: str, lines: list[DiffLine], marks: Marks) -> None:
        texts = [line.text for line in lines]
        html = (
            highlight.coloured(path, texts) if len(self.rows) + len(lines) < _COLOURED_ROWS else highlight.plain(texts)
        )
        self.add_heading(path)
        for line, painted in zip(lines, html, strict=True):
            if (path, line) in marks:
                self.marked.append(len(self.rows))
            self.rows.append(Row(line.kind, line.old, line.new, painted))

    def add_heading(self, text: str) -> None:
        self.rows.append(Row(HUNK, None, None, *highlight.plain([text])))


def whole_diff(files: list[FileDiff], marks: Marks = ()) -> ShownDiff:
    shown = ShownDiff()
    for file in files:
        if not file.hunks:
            shown.add_heading(f"{file.path} ({'binary' if file.binary else file.status})")
        for hunk in file.hunks:
            room = max(0, _MOST_ROWS - len(shown.rows))
            shown.add(file.path, hunk.lines[:room], marks)
            if len(hunk.lines) > room:
                shown.add_heading("The rest is too long to show.")
                return shown
    return shown


def around_marks(files: list[FileDiff], marks: Marks) -> ShownDiff:
    shown = ShownDiff()
    for file in files:
        for hunk in file.hunks:
            spans: list[list[int]] = []
            for at in (at for at, line in enumerate(hunk.lines) if (file.path, line) in marks):
                if not spans or at - _LINES_AROUND > spans[-1][1]:
                    spans.append([max(0, at - _LINES_AROUND), 0])
                spans[-1][1] = at + _LINES_AROUND + 1
            for start, end in spans:
                shown.add(file.path, hunk.lines[start:end], marks)
    return shown
