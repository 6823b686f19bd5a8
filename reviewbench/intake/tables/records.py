"""One table's rows as validated records."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from reviewbench.domain.cells import ESCAPED_COLUMN, unguard
from reviewbench.domain.errors import UserError
from reviewbench.domain.fields import explain
from reviewbench.domain.phrases import excerpt
from reviewbench.domain.records import TABLE_KINDS
from reviewbench.intake.batch import Batch
from reviewbench.intake.tables.formats import Cells, read_sheet
from reviewbench.intake.tables.header import Header
from reviewbench.intake.tables.numbers import NumberStyle, is_unknown, possible_marks

_WHOLE_NUMBERS = {"repetition", "line", "end_line", "concurrency"}
_NUMBERS = _WHOLE_NUMBERS | {"seconds", "queue_seconds", "cost_usd"}


def read_table(batch: Batch, kind: str, content: bytes, source: str) -> None:
    """Add a table's records to the batch. `source` is the file's name, whose ending gives its format."""
    header = Header(kind)
    sheet = read_sheet(content, source, header)
    present = {name for _, cells in sheet.rows for name in cells}
    extra = present.difference(header.known)
    metrics = {name for name in extra if kind == "runs" and _is_metric(name, sheet.rows)}
    if ignored := sorted(extra - metrics):
        batch.notes.append(f"{source}: ignored the columns {', '.join(ignored)}.")

    numeric = (present - extra) & _NUMBERS | metrics
    style = NumberStyle((cells[name] for _, cells in sheet.rows for name in numeric & cells.keys()), sheet.decimal_mark)
    record, records = TABLE_KINDS[kind], getattr(batch, kind)
    # Popping frees each row as it is used, which halves the peak memory of a large import.
    sheet.rows.reverse()
    while sheet.rows:
        where, cells = sheet.rows.pop()
        _remove_guards(cells)
        _standardize_numbers(cells, numeric, style, where)
        values: dict[str, Any] = {name: cell for name, cell in cells.items() if name not in extra} if extra else cells
        if metrics:
            values["metrics"] = {name: cells[name] for name in sorted(metrics & cells.keys())}
        values["source"] = where
        try:
            records.append(record.model_validate(values))
        except ValidationError as error:
            raise UserError(f"{where}: {explain(error)}.") from error


def _is_metric(name: str, rows: list[tuple[str, Cells]]) -> bool:
    """Whether a column is numeric. One that is mostly numbers has a slip in it, and must not be dropped unseen."""
    values = [(where, cells[name]) for where, cells in rows if name in cells and not is_unknown(cells[name])]
    others = [(where, value) for where, value in values if not possible_marks(value)]
    if others and 2 * len(others) < len(values):
        where, value = others[0]
        raise UserError(f"{where}: '{name}' is '{excerpt(value)}', but the rest of that column holds numbers.")
    return bool(values) and not others


def _remove_guards(cells: Cells) -> None:
    for name in cells.pop(ESCAPED_COLUMN, "").split():
        if name in cells:
            cells[name] = unguard(cells[name])


def _standardize_numbers(cells: Cells, numeric: Iterable[str], style: NumberStyle, where: str) -> None:
    for name in numeric:
        cell = cells.get(name)
        if cell is None or cell.isdigit():
            continue
        if is_unknown(cell):
            del cells[name]
        else:
            cells[name] = style.plain(cell, name, where, whole=name in _WHOLE_NUMBERS)
