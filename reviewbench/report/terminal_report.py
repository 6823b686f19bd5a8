"""Draws the report's sections in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from reviewbench.analysis.study_report import Report
from reviewbench.report.sections.blocks import ArmCard, Block, Cell, Note, Points, Table
from reviewbench.report.sections.outline import sections
from reviewbench.report.summary.one_page import summary_section
from reviewbench.support.writing import terminal_tables
from reviewbench.support.writing.terminal import one_line

_STYLES = {"good": "green", "warn": "yellow", "bad": "red", "text": "", "next": "bold"}


def print_report(report: Report, study: str, *, full: bool) -> None:
    # With a few arms, the clauses are what a lead came for. With many, they would bury the ranking.
    clauses = full or len(report.decision) <= 3
    parts: list[RenderableType] = []
    for section in (summary_section(report, study), *sections(report)):
        title = _text(section.title.upper() if parts else section.title, "bold underline")
        parts += [Text(), title] if parts else [title]
        for block in section.blocks:
            if full or not getattr(block, "detail", False):
                parts += _draw(block, clauses)
    if report.arms and not full:
        parts += [
            Text(),
            Text("Add --full for every breakdown, or --html FILE for charts and the coverage matrix.", "dim"),
        ]
    terminal_tables.show(*parts)


def _text(words: str, style: str = "") -> Text:
    return Text(one_line(words), _STYLES.get(style, style))


def _cell(cell: Cell) -> Text:
    lines = [_text(cell.text, cell.tone), _text(cell.note, "dim")]
    return Text("\n").join(line for line in lines if line)


def _bullets(sentences: list[str]) -> Grid:
    grid = Grid.grid(padding=(0, 1))
    for sentence in sentences:
        grid.add_row("  -", _text(sentence))
    return grid


def _draw(block: Block, clauses: bool) -> Iterator[RenderableType]:
    if isinstance(block, Note):
        yield from [Text()] if block.headline or block.tone == "next" else []
        yield _text(block.text, f"bold {_STYLES.get(block.tone, '')}" if block.headline else block.tone)
    elif isinstance(block, Points):
        yield from (Text(), _text(block.title, "bold")) if block.title else ()
        yield _bullets(block.sentences)
    elif isinstance(block, ArmCard):
        yield Text()
        yield Text(": ").join([_text(block.arm, "bold"), *([_cell(block.badge)] if block.badge else [])])
        yield _bullets(block.sentences)
        if block.clauses and clauses:
            yield from (Padding(part, (0, 0, 0, 2), expand=False) for part in _table(block.clauses))
    elif isinstance(block, Table):
        yield from _table(block)


def _table(table: Table) -> Iterator[RenderableType]:
    grid = terminal_tables.table(table.headings, ([*map(_cell, row)] for row in table.cells()))
    yield from (Text(), _text(table.title, "bold"), grid) if table.title else (Text(), grid)
    if hints := table.hints():
        yield _text(f"No figure (–). {' '.join(hints)}", "dim")
    if table.caption:
        yield _text(table.caption.strip(), "dim")
