"""JSON and JSON Lines: an object for each row."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from reviewbench.intake.tables.header import Header, refuse_too_many_columns
from reviewbench.intake.tables.sheet import Cells, Numeral, Sheet, refuse_too_many_rows
from reviewbench.support.errors import UserError
from reviewbench.support.json_text import json_values

# Copying from Markdown brings these. No line of JSON starts so.
_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)


def read_json(text: str, source: str, header: Header) -> Sheet:
    sheet = Sheet(source)
    layouts: dict[tuple[str, ...], list[str]] = {}
    for number, (where, value) in enumerate(_located_rows(_FENCE.sub("", text), source, header.kind), 1):
        refuse_too_many_rows(number, source)
        if not isinstance(value, dict):
            raise UserError(f"{where}: expected an object with the keys {', '.join(header.required)}.")
        if not value:
            continue
        keys = tuple(value)
        if keys not in layouts:
            layouts[keys] = header.columns(keys, where)
            sheet.columns.update(filter(None, layouts[keys]))
            refuse_too_many_columns(sheet.columns, where)
        if cells := named_cells(zip(layouts[keys], value.values(), strict=True), where, header):
            sheet.rows.append((where, cells))
    return sheet


def _located_rows(text: str, source: str, kind: str) -> Iterator[tuple[str, Any]]:
    """From values in a row, from one list, or from a list under the table's name."""
    # Numbers stay as written, since an id may look like one.
    values = json_values(
        text, source, parse_float=Numeral, parse_int=Numeral, parse_constant=_constant, object_pairs_hook=_unique_keys
    )
    first = list(islice(values, 2))
    document = first[0][1] if len(first) == 1 else None
    if isinstance(document, dict):
        document = document.get(kind)
    if isinstance(document, list):
        return ((f"{source}, row {number}", value) for number, value in enumerate(document, 1))
    return ((f"{source}, line {line}", value) for line, value in chain(first, values))


def _constant(name: str) -> str | None:
    """Python writes a data frame's empty cell as NaN."""
    return None if name == "NaN" else name


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("an object has the same key twice")
    return values


def named_cells(pairs: Iterable[tuple[str, Any]], where: str, header: Header) -> Cells:
    cells = {}
    for name, value in pairs:
        if isinstance(value, str):
            if value.strip():
                cells[name] = value
        elif isinstance(value, bool):
            cells[name] = str(value).lower()
        elif value is not None:
            if name in header.known:
                raise UserError(f"{where}: '{name}' holds a list or an object, and must be a single value.")
            # Kept as a word, so that the user is told that the column was left out.
            cells[name] = "a list or an object"
    cells.pop("", None)
    return cells
