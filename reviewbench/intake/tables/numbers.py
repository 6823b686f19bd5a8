"""Numbers as spreadsheets write them: `0,38`, `$1,204.50`, `1 204`."""

import re
from collections.abc import Iterable

from reviewbench.domain.errors import UserError

_DECORATION = re.compile(r"US\$|USD|\$|\s|(?<=\d)['’](?=\d{3})", re.IGNORECASE)
_WITH_MARK = {
    ".": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d*)?(?:[eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+|(?=,\d))(?:,\d*)?(?:[eE][+-]?\d+)?"),
}
_UNKNOWN = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "–", "—"}


def is_unknown(cell: str) -> bool:
    return cell.strip().lower() in _UNKNOWN


def possible_marks(cell: str) -> set[str]:
    """The decimal marks with which the cell is a number."""
    bare = _DECORATION.sub("", cell)
    return {mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(bare)}


class NumberStyle:
    """One table's way of writing numbers, learnt from the cells that can be read in only one way."""

    def __init__(self, cells: Iterable[str], suggested_mark: str | None) -> None:
        marks = {cell: possible_marks(cell) for cell in set(cells) if not cell.isdigit()}
        proven = {mark for possible in marks.values() if len(possible) == 1 for mark in possible}
        self._marks = marks
        self._proven = proven
        self._suggested = suggested_mark

    def plain(self, cell: str, column: str, where: str, *, whole: bool) -> str:
        """The cell as Python writes numbers. Text that is no number is left for validation to refuse."""
        possible = self._marks.get(cell)
        if not possible:
            return cell
        bare = _DECORATION.sub("", cell)
        mark = next(iter(possible)) if len(possible) == 1 else self._choose(bare, whole)
        if mark is None:
            raise UserError(
                f"{where}: '{column}' is '{cell}', which could be {re.sub('[.,]', '', bare)} or "
                f"{bare.replace(',', '.')}. Write it with a decimal point and no thousands separator."
            )
        return bare.replace("," if mark == "." else ".", "").replace(",", ".")

    def _choose(self, bare: str, whole: bool) -> str | None:
        if "," not in bare and "." not in bare:
            return "."
        if len(self._proven) == 1:
            return next(iter(self._proven))
        if whole and not bare.endswith("000"):
            return "." if "," in bare else ","
        if self._proven:
            return None
        return "." if "." in bare else self._suggested
