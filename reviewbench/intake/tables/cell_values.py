"""Cells that stand for no value, and cells that a spreadsheet has damaged."""

import re
from collections.abc import Iterator

from reviewbench.intake.tables.sheet import UNCALCULATED, Moment, Sheet
from reviewbench.support.errors import UserError

_NO_VALUE = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "\\n", "-", "–", "—"}
_FORMULA_ERRORS = {"#DIV/0!", "#ERROR!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!"}
_SHORTENED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")
ID_COLUMNS = {"case", "finding", "concern", "reference", "family", "base", "head", "part_of"}
_GROUPINGS = {"concern", "family"}


def is_unknown(cell: str) -> bool:
    return cell.strip().lower() in _NO_VALUE


def cells_of(sheet: Sheet, name: str) -> Iterator[tuple[str, str]]:
    """Where each of a column's values stands, and the value."""
    return ((where, cells[name]) for where, cells in sheet.rows if name in cells)


def drop_unknowns(sheet: Sheet, name: str) -> None:
    for _, cells in sheet.rows:
        if name in cells and is_unknown(cells[name]):
            del cells[name]


def refuse_damage(sheet: Sheet, name: str) -> None:
    """Stop at a value that is no longer what its author wrote, and would be taken for text or an id."""
    for where, cell in cells_of(sheet, name):
        if isinstance(cell, Moment) and name != "started_at":
            raise UserError(f"{where}: the spreadsheet holds '{name}' as a date or time. Format it as text.")
        if cell == UNCALCULATED:
            raise UserError(
                f"{where}: '{name}' is a formula with no saved result. Save the workbook from a spreadsheet "
                "program or, if the cell is text that begins with =, store it as text."
            )
        if cell[0] == "#" and cell in _FORMULA_ERRORS:
            raise UserError(f"{where}: '{name}' is {cell}, a spreadsheet's error. Put back the value that it replaced.")
        if name in ID_COLUMNS and "E+" in cell and _SHORTENED_NUMBER.fullmatch(cell):
            raise UserError(f"{where}: '{name}' is {cell}: a spreadsheet has shortened the id. Format it as text.")
    if name in _GROUPINGS:
        _refuse_group_of_unknowns(sheet, name)


def _refuse_group_of_unknowns(sheet: Sheet, name: str) -> None:
    """R writes an empty cell as NA. Taken for an id, it would join everything that has no group."""
    unknowns = [(where, cell) for where, cell in cells_of(sheet, name) if is_unknown(cell)]
    if len(unknowns) > 1:
        where, cell = unknowns[0]
        raise UserError(
            f"{where}: '{name}' is '{cell}' here and in other rows, which could be one {name}'s id or mean none. "
            "Leave the cells empty, or use another id."
        )
