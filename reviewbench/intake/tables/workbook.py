"""xlsx workbooks."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from functools import cached_property
from itertools import islice
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from reviewbench.domain.records import TABLE_KINDS
from reviewbench.intake.tables.header import ROWS_ABOVE_HEADER, Header, column_name, refuse_too_many_columns
from reviewbench.intake.tables.sheet import UNCALCULATED, Moment, Numeral, Sheet, sheet_from_grid
from reviewbench.support.errors import UserError
from reviewbench.support.files import check_size
from reviewbench.support.writing.phrases import excerpt

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(content: bytes, source: str, header: Header) -> Sheet:
    return read_workbook_tables(content, source, [header])[0]


def read_workbook_tables(content: bytes, source: str, headers: list[Header]) -> list[Sheet]:
    """A sheet for each header. The first is the workbook's main table, and has the notes on what was not read."""
    with _opened(content, source) as book:
        titles = [_table_sheet(book, header) for header in headers]
        if len(set(titles)) < len(titles):
            raise UserError(f"{source}: it has no sheet for the {headers[0].kind} table. Name one '{headers[0].kind}'.")
        sheets = []
        for title, header in zip(titles, headers, strict=True):
            where = f"{source}, sheet '{excerpt(title)}'" if len(titles) > 1 else source
            sheets.append(sheet_from_grid(_with_merged_values(book.rows(title), book.merged(title)), where, header))
        sheets[0].notes = list(_unread_sheets(book, titles, headers[0]))
        return sheets


def named_tables(content: bytes, source: str) -> tuple[list[str], bool]:
    """The kinds that have a sheet with their name and columns, and whether any other sheet may be the findings."""
    with _opened(content, source) as book:
        tops = {title: list(islice(book.rows(title), ROWS_ABOVE_HEADER)) for title in book.titles}
    named = {column_name(title): top for title, top in tops.items() if any(map(any, top))}
    kinds = [kind for kind in TABLE_KINDS if kind in named and Header(kind).best_fit(named[kind])[0]]
    return kinds, "findings" not in kinds and len(named) > len(kinds)


@contextmanager
def _opened(content: bytes, source: str) -> Iterator["_Book"]:
    try:
        check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()), source)
        # openpyxl warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            yield _Book(content, source)
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        raise UserError(f"{source}: not a readable xlsx workbook ({excerpt(error)}).") from error


class _Book:
    """openpyxl gives a formula or its result, never both, and reads a missing result as an empty cell."""

    def __init__(self, content: bytes, source: str) -> None:
        self.source = source
        self._content = content
        self._written = load_workbook(io.BytesIO(content), read_only=True)
        self.titles = [sheet.title for sheet in self._written.worksheets if sheet.sheet_state == "visible"]
        self.hidden = [sheet.title for sheet in self._written.worksheets if sheet.sheet_state != "visible"]

    @cached_property
    def _calculated(self) -> Workbook:
        return load_workbook(io.BytesIO(self._content), read_only=True, data_only=True)

    def merged(self, title: str) -> list[CellRange]:
        """In read-only mode, which a large table needs, openpyxl does not give them."""
        with self._written[title]._get_source() as xml:  # type: ignore[attr-defined]
            return [CellRange(ref.decode()) for ref in _MERGED.findall(xml.read())]

    def rows(self, title: str) -> Iterator[list[str]]:
        results = None
        for index, row in enumerate(_cells_by_row(self._written[title])):
            refuse_too_many_columns(row, f"{self.source}, row {index + 1}")
            if results is None and any(cell.data_type == "f" for cell in row):
                results = islice(_cells_by_row(self._calculated[title]), index, None)
            if results is None:
                yield [_shown(cell) for cell in row]
            else:
                yield [_result(*pair) for pair in zip(row, next(results), strict=True)]


def _cells_by_row(sheet: Any) -> Iterator[tuple[Any, ...]]:
    # Some programs state a sheet's size wrongly, and rows past it would be lost.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _with_merged_values(rows: Iterator[list[str]], merged: list[CellRange]) -> Iterator[list[str]]:
    """A merged cell's value is stored in its first row only, and holds for each row that has a value of its own."""
    starting: dict[int, list[CellRange]] = defaultdict(list)
    for cells in merged:
        refuse_too_many_columns(range(cells.min_col), f"The merged cells {cells.coord}")
        starting[cells.min_row].append(cells)
    spans: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(rows, 1):
        spans = {column: (last_row, value) for column, (last_row, value) in spans.items() if last_row >= number}
        if spans and any(cell.strip() for column, cell in enumerate(row) if column not in spans):
            row += [""] * (max(spans) + 1 - len(row))
            for column, (_, value) in spans.items():
                row[column] = value
        for cells in starting.get(number, ()):
            if cells.min_col <= len(row):
                spans[cells.min_col - 1] = cells.max_row, row[cells.min_col - 1]
        yield row


def _unread_sheets(book: _Book, read: list[str], header: Header) -> Iterator[str]:
    for title in (*book.titles, *book.hidden):
        first = list(islice(book.rows(title), ROWS_ABOVE_HEADER)) if title not in read else []
        if not any(map(any, first)):
            continue
        if title in book.hidden:
            reason = "it is hidden"
        elif (kind := column_name(title)) in TABLE_KINDS and Header(kind).best_fit(first)[0]:
            reason = f"it holds {kind}. To read it, import the workbook by itself, as {kind}"
        elif kind not in TABLE_KINDS and header.best_fit(first)[0]:
            reason = f"'{read[0]}' is taken as the table. If its rows belong too, move them there"
        else:
            meant = Header(kind) if kind in TABLE_KINDS else header
            names = set(map(column_name, max(first, key=meant.fit)))
            reason = f"it has no column '{next(name for name in meant.required if name not in names)}'"
        yield f"{book.source}: the sheet '{excerpt(title)}' is not read, because {reason}."


def _table_sheet(book: _Book, header: Header) -> str:
    """The sheet that is named after the table, or else the one that has its columns."""
    fitting = [title for title in book.titles if column_name(title) == header.kind] or [
        title
        for title in book.titles
        if column_name(title) not in TABLE_KINDS and header.best_fit(islice(book.rows(title), ROWS_ABOVE_HEADER))[0]
    ]
    if len(fitting) > 1:
        raise UserError(
            f"{book.source}: the sheets {' and '.join(fitting)} could each be the table. Name one '{header.kind}'."
        )
    return (fitting or book.titles)[0]


def _result(written: Any, calculated: Any) -> str:
    # A result of "" has the type `str`.
    is_missing = written.data_type == "f" and calculated.value is None and calculated.data_type != "str"
    return UNCALCULATED if is_missing else _shown(calculated)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        # Excel writes a carriage return as _x000D_.
        return str(unescape(value))
    if isinstance(value, date | time | timedelta):
        return Moment(value)
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value)
    # A whole number keeps the leading zeros that its format shows, as in the id 007.
    is_padded = isinstance(value, int) and set(cell.number_format) == {"0"}
    return Numeral(str(value).zfill(len(cell.number_format)) if is_padded else value)
