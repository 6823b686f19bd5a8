"""Places in code as people write them: the lines `12-15` and `L12`, and the path `a.py:12`."""

import re

from reviewbench.intake.tables.cell_values import is_unknown
from reviewbench.intake.tables.sheet import Cells, Moment, Sheet
from reviewbench.support.errors import UserError

_LINES = r"(?:lines? ?|#?L)?(?P<line>\d{1,9})(?: ?(?:[-–—]|\.\.|to) ?L?(?P<end_line>\d{1,9}))?"
_IN_A_CELL = re.compile(_LINES, re.IGNORECASE)
# A second number after a colon is a column.
_AFTER_A_PATH = re.compile(rf"(?:: ?|#(?=L)|,? \(?(?=lines? )| \((?=L\d)){_LINES}(?::\d{{1,9}})?[:)]?$", re.IGNORECASE)


def separate_places(sheet: Sheet) -> None:
    """Leaves a path, a line and an end line each in its own cell."""
    for where, cells in sheet.rows:
        for name in ("end_line", "line"):
            cell = cells.get(name, "0")
            if not (cell.isdigit() or isinstance(cell, Moment)) and (found := _IN_A_CELL.fullmatch(cell.strip())):
                if name == "line":
                    del cells[name]
                    _fill(cells, found, where, name)
                elif not found["end_line"]:
                    cells[name] = found["line"]
        path = cells.get("path", "").rstrip()
        if found := lines_after(path):
            cells["path"] = path[: found.start()]
            _fill(cells, found, where, "path")


def lines_after(path: str) -> re.Match[str] | None:
    """The ending that gives a `line`, and perhaps an `end_line`."""
    return _AFTER_A_PATH.search(path, 1) if path[-1:] in "0123456789:)" else None


def _fill(cells: Cells, found: re.Match[str], where: str, origin: str) -> None:
    for name, number in found.groupdict().items():
        if number and is_unknown(cells.get(name, "")):
            del cells[name]
        if number and cells.setdefault(name, number).strip().removesuffix(".0") != number:
            raise UserError(f"{where}: '{origin}' gives {name} {number}, but '{name}' is {cells[name]}. Keep one.")
