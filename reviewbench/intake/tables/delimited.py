"""CSV and TSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice

from reviewbench.intake.tables.header import ROWS_ABOVE_HEADER, Header
from reviewbench.intake.tables.sheet import Sheet, sheet_from_grid
from reviewbench.support import limits
from reviewbench.support.errors import UserError

_DELIMITERS = ",;\t|"

csv.field_size_limit(limits.FILE_BYTES)


def read_delimited(text: str, source: str, header: Header) -> Sheet:
    delimiter = max(_DELIMITERS, key=lambda candidate: header.best_fit(_first_rows(text, candidate)))
    # StringIO would hold four bytes for every character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    sheet = sheet_from_grid(_checked_rows(reader, source, header, is_ended=text.endswith(("\n", "\r"))), source, header)
    # Spreadsheets save with semicolons where the comma is the decimal mark.
    sheet.decimal_mark = "," if delimiter == ";" else "."
    return sheet


def _first_rows(text: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text[: limits.MEGABYTE], ""), delimiter=delimiter)
    return list(islice(reader, ROWS_ABOVE_HEADER))


def _checked_rows(reader: Iterable[list[str]], source: str, header: Header, *, is_ended: bool) -> Iterator[list[str]]:
    """A separator inside an unquoted cell shifts the later cells, and only the row's length shows it."""
    number = header_length = 0
    first_of_length: dict[int, int] = {}
    width = last_number = 0
    last: list[str] = []
    earlier_shapes: set[tuple[int, bool]] = set()
    try:
        for number, row in enumerate(reader, 1):
            if not header_length:
                header_length = len(row) if number <= ROWS_ABOVE_HEADER and header.fit(row)[0] else 0
                width = max((index for index, name in enumerate(row, 1) if name.strip()), default=0)
            elif any(map(str.strip, row)) and row != ["```"]:
                first_of_length.setdefault(len(row), number)
                if last:
                    earlier_shapes.add((min(len(last), width), bool(last[-1])))
                last, last_number = row, number
            yield row
    except csv.Error as error:
        raise UserError(
            f"{source}, row {number + 1}: a quoted cell is not closed properly ({error}). "
            'Inside a quoted cell, write a quotation mark as "".'
        ) from error
    if last and _is_cut_off(last, width, earlier_shapes, is_ended=is_ended or last_number < number):
        raise UserError(
            f"{source}, row {last_number}: the file seems to be cut off in this row, which lacks its last cells. "
            "Save or copy it again. If the row is whole, give it every separator, and a line break at its end."
        )
    # Some programs end every row with a separator, so a long row is a slip only beside a shorter one.
    usual = max(header_length, min(first_of_length, default=0))
    for length, number in first_of_length.items():
        if length > usual:
            raise UserError(
                f"{source}, row {number}: it has {length} cells, and the header has {header_length}. "
                "Put quotation marks around a cell that holds the separator."
            )


def _is_cut_off(last: list[str], width: int, earlier_shapes: set[tuple[int, bool]], *, is_ended: bool) -> bool:
    """A row's shape is how many cells it has, and whether the last is filled. Some programs leave out empty ones."""
    if len(last) < width:
        return not is_ended or {length for length, _ in earlier_shapes} == {width}
    return not is_ended and len(last) == width and not last[-1] and earlier_shapes == {(width, True)}
