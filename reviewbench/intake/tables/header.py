"""Finds a table's header and names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sized
from difflib import get_close_matches
from functools import lru_cache

from reviewbench.domain.formula_guard import ESCAPED_COLUMN
from reviewbench.domain.records import TABLE_KINDS, columns_of
from reviewbench.support import limits
from reviewbench.support.errors import UserError

ROWS_ABOVE_HEADER = 50

# Near enough to catch `publised` and `stauts`.
_TYPO_SIMILARITY = 0.83
_AFFIXES = re.compile(r"^(is|run|file|start)_|_(id|name|no|number)$")
_OTHER_WORDS = {"rep": "repetition", "repeat": "repetition", "file": "path", "filename": "path", "ref": "reference"}


def column_name(heading: str) -> str:
    """`End Line`, `end-line` and `endLine` are all `end_line`."""
    return _column_name(heading[: limits.NAME_CHARACTERS])


@lru_cache(maxsize=limits.TABLE_COLUMNS)
def _column_name(heading: str) -> str:
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading)
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


def refuse_too_many_columns(columns: Sized, where: str) -> None:
    if len(columns) > limits.TABLE_COLUMNS:
        raise UserError(f"{where}: it has {len(columns):,} columns, and the limit is {limits.TABLE_COLUMNS:,}.")


def refuse_misnamed(names: Iterable[str], absent: Collection[str], where: str) -> None:
    """A misnamed `published` or `status` would fall to its default, and quietly change the figures."""
    for name in names:
        stem = _AFFIXES.sub("", name)
        if near := get_close_matches(_OTHER_WORDS.get(stem, stem), absent, 1, _TYPO_SIMILARITY):
            raise UserError(
                f"{where}: unknown column '{name}'. Did you mean '{near[0]}'? If not, give it a less similar name."
            )


class Header:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        record = TABLE_KINDS[kind]
        self.known = {*columns_of(record), ESCAPED_COLUMN}
        self.required = [name for name, field in record.model_fields.items() if field.is_required()]

    def fit(self, headings: Iterable[str]) -> tuple[bool, int]:
        """Orders candidate header rows: those with every required column first, then by known columns."""
        names = set(map(column_name, set(headings)))
        return names.issuperset(self.required), len(names & self.known)

    def best_fit(self, rows: Iterable[Iterable[str]]) -> tuple[bool, int]:
        return max(map(self.fit, rows), default=(False, 0))

    def columns(self, headings: Collection[str], where: str) -> list[str]:
        refuse_too_many_columns(headings, where)
        names = [column_name(heading) for heading in headings]
        if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
            raise UserError(f"{where}: two columns are both named '{repeated[0]}'.")
        if missing := [name for name in self.required if name not in names]:
            refuse_misnamed(names, missing, where)
            raise UserError(
                f"{where}: the column '{missing[0]}' is missing. A {self.kind} table needs a header row with: "
                f"{', '.join(self.required)}."
            )
        return names
