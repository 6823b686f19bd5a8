"""Finds a table's header and names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import lru_cache

from reviewbench.domain import limits
from reviewbench.domain.cells import ESCAPED_COLUMN
from reviewbench.domain.errors import UserError
from reviewbench.domain.records import TABLE_KINDS, columns_of

# Near enough to catch `publised` and `stauts`.
_TYPO_SIMILARITY = 0.83


@lru_cache(maxsize=limits.TABLE_COLUMNS)
def column_name(heading: str) -> str:
    """`End Line`, `end-line` and `endLine` are all `end_line`."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading[: limits.NAME_CHARACTERS])
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


class Header:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        record = TABLE_KINDS[kind]
        self.known = [*columns_of(record), ESCAPED_COLUMN]
        self.required = [name for name, field in record.model_fields.items() if field.is_required()]

    def fit(self, headings: Iterable[str]) -> tuple[bool, int]:
        """Orders candidate header rows: those with every required column first, then by known columns."""
        names = {column_name(heading) for heading in headings}
        return names.issuperset(self.required), len(names.intersection(self.known))

    def columns(self, headings: Collection[str], where: str) -> list[str]:
        if len(headings) > limits.TABLE_COLUMNS:
            raise UserError(f"{where}: it has {len(headings):,} columns, and the limit is {limits.TABLE_COLUMNS:,}.")
        names = [column_name(heading) for heading in headings]
        if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
            raise UserError(f"{where}: two columns are both named '{repeated[0]}'.")
        absent = [name for name in self.known if name not in names]
        for name in names:
            # A misspelt `published` or `status` would fall to its default and quietly change the figures.
            if name not in self.known and (near := get_close_matches(name, absent, 1, _TYPO_SIMILARITY)):
                raise UserError(f"{where}: unknown column '{name}'. Did you mean '{near[0]}'? If not, rename it.")
        if missing := [name for name in self.required if name in absent]:
            raise UserError(
                f"{where}: the column '{missing[0]}' is missing. A {self.kind} table needs a header row with: "
                f"{', '.join(self.required)}."
            )
        return names
