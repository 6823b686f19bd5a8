"""Numbers as spreadsheets write them: `0,38`, `$1,204.50`, `1 204`."""

import re
from collections.abc import Iterable

from reviewbench.intake.tables.sheet import Numeral
from reviewbench.support.errors import UserError

_LONGEST = 100
_DECORATION = re.compile(r"^(US\s?\$|USD|\$)\s*|\s*(US\$|USD|\$)$|(?<=\d)[\s'’](?=\d{3}(?!\d))", re.IGNORECASE)
_WITH_MARK = {
    ".": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)"),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?|(?:\d+(?:,\d*)?|,\d+)(?:[eE][+-]?\d+)?)"),
}


def possible_marks(cell: str) -> set[str]:
    """The decimal marks with which the cell is a number."""
    if len(cell) > _LONGEST:
        return set()
    bare = _bare(cell)
    return {mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(bare)}


def _bare(cell: str) -> str:
    return _DECORATION.sub("", cell.strip())


class NumberStyle:
    """One table's way of writing numbers, learnt from the cells that can be read in only one way."""

    def __init__(self, cells: Iterable[str], suggested_mark: str) -> None:
        written = {cell for cell in cells if not cell.isdigit() and not isinstance(cell, Numeral)}
        self._marks = {cell: possible_marks(cell) for cell in written}
        self._proven = {mark for possible in self._marks.values() if len(possible) == 1 for mark in possible}
        self._suggested = suggested_mark

    def plain(self, cell: str, column: str, where: str, *, whole: bool) -> str:
        """The cell as Python writes numbers. Text that is no number is left for validation to refuse."""
        possible = self._marks.get(cell)
        if not possible or isinstance(cell, Numeral):
            return cell
        bare = _bare(cell)
        mark = next(iter(possible)) if len(possible) == 1 else self._choose(bare, whole)
        if mark is None:
            raise UserError(
                f"{where}: '{column}' is '{cell}', which could be {re.sub('[.,]', '', bare)} or "
                f"{bare.replace(',', '.')}. Write it with no thousands separator, or with one more decimal place."
            )
        plain = bare.replace("," if mark == "." else ".", "").replace(",", ".")
        # Validation takes 1200.0 for a whole number, and not 1.2E+03.
        return str(float(plain)) if whole and "e" in plain.lower() else plain

    def _choose(self, bare: str, whole: bool) -> str | None:
        """The decimal mark of a number such as `1.204`, if the rest of the table settles it."""
        if "," not in bare and "." not in bare:
            return "."
        written, other = (",", ".") if "," in bare else (".", ",")
        if whole and not bare.endswith("000"):
            return other
        if (self._proven or {self._suggested}) == {written}:
            return written
        # One retyped cell must not multiply the others by a thousand, so the format has to agree.
        return other if self._proven == {other} == {self._suggested} else None
