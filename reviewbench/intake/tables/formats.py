"""CSV, TSV, JSON, JSON Lines and xlsx, each as rows of text cells."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import islice
from pathlib import PurePath
from typing import Any

from reviewbench.domain import limits
from reviewbench.domain.errors import UserError
from reviewbench.domain.phrases import excerpt
from reviewbench.intake.json_text import json_values
from reviewbench.intake.tables.header import Header, column_name
from reviewbench.store.files import check_size, decode

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx")
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50

csv.field_size_limit(limits.FILE_BYTES)

Cells = dict[str, str]


@dataclass
class Sheet:
    rows: list[tuple[str, Cells]]
    """Where each row stands, and its cells that hold something, by column name."""
    decimal_mark: str | None = None
    """The mark that the format suggests, for numbers that could be read either way."""


def read_sheet(content: bytes, source: str, header: Header) -> Sheet:
    suffix = PurePath(source).suffix.lower()
    if suffix not in SUFFIXES:
        raise UserError(f"{source}: not a kind of table that can be read. Save it as one of: {', '.join(SUFFIXES)}.")
    if suffix == ".xlsx":
        return Sheet(_workbook_rows(content, source, header), ".")
    text = decode(content, source)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return Sheet(_json_rows(text, source, header), ".")
    delimiter = max(_DELIMITERS, key=lambda candidate: _best_fit(_first_rows(text, candidate), header))
    # Spreadsheets save with semicolons where the comma is the decimal mark.
    return Sheet(
        _named_rows(_delimited_rows(text, delimiter, source), source, header), "," if delimiter == ";" else None
    )


def _first_rows(text: str, delimiter: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text[: limits.MEGABYTE], ""), delimiter=delimiter), _ROWS_ABOVE_HEADER))


def _best_fit(rows: list[list[str]], header: Header) -> tuple[bool, int]:
    return max(map(header.fit, rows[:_ROWS_ABOVE_HEADER]), default=(False, 0))


def _delimited_rows(text: str, delimiter: str, source: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, ""), delimiter=delimiter, strict=True, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise UserError(
            f"{source}, row {len(rows) + 1}: a quoted cell is not closed properly ({error}). "
            'Inside a quoted cell, write a quotation mark as "".'
        ) from error
    return rows


def _named_rows(rows: list[list[str]], source: str, header: Header) -> list[tuple[str, Cells]]:
    if not any(cell.strip() for row in rows for cell in row):
        raise UserError(f"{source}: the file is empty. It needs a header row with: {', '.join(header.required)}.")
    top = max(range(min(len(rows), _ROWS_ABOVE_HEADER)), key=lambda index: header.fit(rows[index]))
    columns = header.columns(rows[top], f"{source}, row {top + 1}")
    width = max(index for index, name in enumerate(columns) if name) + 1
    named = []
    for number, row in enumerate(rows[top + 1 :], top + 2):
        where = f"{source}, row {number}"
        if stray := "".join(row[width:]).strip():
            raise UserError(
                f"{where}: '{excerpt(stray)}' stands beyond the last column. "
                "Put quotation marks around a cell that holds the separator."
            )
        cells = {name: cell for name, cell in zip(columns, row, strict=False) if name and cell.strip()}
        if cells and row != rows[top]:
            named.append((where, cells))
    return named


def _json_rows(text: str, source: str, header: Header) -> list[tuple[str, Cells]]:
    # Numbers stay as written, since an id may look like one.
    values = list(json_values(text, source, parse_float=str, parse_int=str, object_pairs_hook=_unique_keys))
    located = [(f"{source}, line {line}", value) for line, value in values]
    if len(values) == 1:
        document = values[0][1]
        if isinstance(document, dict) and isinstance(document.get(header.kind), list):
            document = document[header.kind]
        if isinstance(document, list):
            located = [(f"{source}, row {number}", value) for number, value in enumerate(document, 1)]

    layouts: dict[tuple[str, ...], list[str]] = {}
    rows = []
    for where, value in located:
        if not isinstance(value, dict):
            raise UserError(f"{where}: expected an object with the keys {', '.join(header.required)}.")
        if not value:
            continue
        keys = tuple(value)
        if keys not in layouts:
            layouts[keys] = header.columns(keys, where)
        if cells := dict(_json_cells(zip(layouts[keys], value.values(), strict=True), where, header)):
            rows.append((where, cells))
    return rows


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("an object has the same key twice")
    return values


def _json_cells(pairs: Iterable[tuple[str, Any]], where: str, header: Header) -> Iterator[tuple[str, str]]:
    for name, value in pairs:
        if isinstance(value, dict | list):
            if name in header.known:
                raise UserError(f"{where}: '{name}' holds a list or an object, and must be a single value.")
        elif value is not None and str(value).strip():
            yield name, str(value)


def _workbook_rows(content: bytes, source: str, header: Header) -> list[tuple[str, Cells]]:
    sheets = _worksheets(content, source)
    named = [title for title in sheets if column_name(title) == header.kind]
    fitting = named or [title for title, rows in sheets.items() if _best_fit(_as_text(rows), header)[0]]
    if len(fitting) > 1:
        raise UserError(
            f"{source}: the sheets {' and '.join(fitting)} could each be the table. Name one '{header.kind}'."
        )
    values = sheets[(fitting or list(sheets))[0]]
    rows = _named_rows(_as_text(values), source, header)
    dates = {str(value) for row in values for value in row if isinstance(value, date | time | timedelta)}
    for where, cells in rows:
        for name in (cells.keys() & header.known) - {"started_at"}:
            if cells[name] in dates:
                raise UserError(f"{where}: the spreadsheet holds '{name}' as a date or time. Format it as text.")
    return rows


def _worksheets(content: bytes, source: str) -> dict[str, list[list[object]]]:
    from openpyxl import load_workbook

    with suppress(zipfile.BadZipFile):
        check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()), source)
    sheets: dict[str, list[list[object]]] = {}
    try:
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            # Some programs state a sheet's size wrongly, and rows past it would be lost.
            sheet.reset_dimensions()
            sheets[sheet.title] = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
    except Exception as error:  # openpyxl has no error type of its own for a damaged file.
        raise UserError(f"{source}: not a readable xlsx workbook ({excerpt(error)}).") from error
    return sheets


def _shown(cell: Any) -> object:
    """A cell's value. A whole number keeps the leading zeros that its format shows, as in the id 007."""
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _as_text(rows: list[list[object]]) -> list[list[str]]:
    return [["" if value is None else str(value) for value in row] for row in rows]
