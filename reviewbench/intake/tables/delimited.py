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
    sheet = sheet_from_grid(_checked_rows(reader, source, header), source, header)
    # Spreadsheets save with semicolons where the comma is the decimal mark.
    sheet.decimal_mark = "," if delimiter == ";" else "."
    return sheet


def _first_rows(text: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text[: limits.MEGABYTE], ""), delimiter=delimiter)
    return list(islice(reader, ROWS_ABOVE_HEADER))


def _checked_rows(reader: Iterable[list[str]], source: str, header: Header) -> Iterator[list[str]]:
    """A separator inside an unquoted cell shifts the later cells, and only the row's length shows it."""
    number = header_length = 0
    first_of_length: dict[int, int] = {}
    try:
        for number, row in enumerate(reader, 1):
            if not header_length:
                header_length = len(row) if number <= ROWS_ABOVE_HEADER and header.fit(row)[0] else 0
            elif len(row) not in first_of_length and "".join(row).strip():
                first_of_length[len(row)] = number
            yield row
    except csv.Error as error:
        raise UserError(
            f"{source}, row {number + 1}: a quoted cell is not closed properly ({error}). "
            'Inside a quoted cell, write a quotation mark as "".'
        ) from error
    # Some programs end every row with a separator, so a long row is a slip only beside a shorter one.
    usual = max(header_length, min(first_of_length, default=0))
    for length, number in first_of_length.items():
        if length > usual:
            raise UserError(
                f"{source}, row {number}: it has {length} cells, and the header has {header_length}. "
                "Put quotation marks around a cell that holds the separator."
            )
