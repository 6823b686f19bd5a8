"""What every format is read into: rows of text cells, by column name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from reviewbench.intake.tables.header import ROWS_ABOVE_HEADER, Header
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import excerpt

MOST_ROWS = 2**20
"""As many as a spreadsheet holds. Empty rows count, since they too take time to read."""

UNCALCULATED = "#UNCALCULATED"
"""Stands for a formula that was saved without its result."""

Cells = dict[str, str]


class Numeral(str):
    """A number from a format that has a type for numbers, so that its point is certainly a decimal point."""

    __slots__ = ()


class Moment(str):
    """A value that a spreadsheet holds as a date or a time."""

    __slots__ = ()


@dataclass
class Sheet:
    source: str
    columns: set[str] = field(default_factory=set)
    rows: list[tuple[str, Cells]] = field(default_factory=list)
    """Where each row stands, and its cells that hold something."""
    decimal_mark: str = "."
    """The mark that the format suggests, for numbers that could be read either way."""
    notes: list[str] = field(default_factory=list)
    """What else the file holds, that was not read."""


def refuse_too_many_rows(number: int, source: str) -> None:
    if number > MOST_ROWS:
        raise UserError(f"{source}: it has more than the limit of {MOST_ROWS:,} rows. Import it in parts.")


def sheet_from_grid(grid: Iterable[Sequence[str]], source: str, header: Header) -> Sheet:
    """Find the header among the first rows, and name the cells below it."""
    rows = iter(grid)
    first = list(islice(rows, ROWS_ABOVE_HEADER))
    if not any(cell.strip() for row in first for cell in row):
        raise UserError(f"{source}: it is empty. It needs a header row with: {', '.join(header.required)}.")
    top = max(range(len(first)), key=lambda index: header.fit(first[index]))
    headings = first[top]
    columns = header.columns(headings, f"{source}, row {top + 1}")
    width = max(index for index, name in enumerate(columns) if name) + 1

    sheet = Sheet(source, set(columns) - {""})
    for number, row in enumerate(chain(first[top + 1 :], rows), top + 2):
        refuse_too_many_rows(number, source)
        where = f"{source}, row {number}"
        if len(row) > width and (stray := "".join(row[width:]).strip()):
            raise UserError(
                f"{where}: '{excerpt(stray)}' stands beyond the last column. "
                "Name its column, or put quotation marks around a cell that holds the separator."
            )
        cells = {name: cell for name, cell in zip(columns, row, strict=False) if cell and name and not cell.isspace()}
        # Joining two files repeats the header, and copying from Markdown brings the closing fence.
        if cells and row != headings and (len(row) > 1 or row[0].strip() != "```"):
            sheet.rows.append((where, cells))
    return sheet
