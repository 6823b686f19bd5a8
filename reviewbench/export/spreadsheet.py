"""CSV that Excel opens as it is meant, and in which no cell runs as a formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reviewbench.domain.formula_guard import ESCAPED_COLUMN, guard


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[Any, object]], *, reversible: bool = False) -> bytes:
    """Only the named columns are written. A reversible table says which cells were guarded, so import can undo it."""
    output = io.StringIO()
    # Quoting all text keeps its leading spaces, and keeps it whole where the separator is a semicolon.
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC if reversible else csv.QUOTE_MINIMAL)
    writer.writerow([*map(guard, columns), *[ESCAPED_COLUMN] * reversible])
    for row in rows:
        cells, guarded = [], []
        for column in columns:
            cell = row.get(column)
            if isinstance(cell, bool):
                cell = "true" if cell else "false"
            elif isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
                cell = int(cell)
            elif isinstance(cell, str) and (safe := guard(cell)) != cell:
                cell = safe
                guarded.append(column)
            cells.append(cell)
        writer.writerow([*cells, " ".join(guarded)] if reversible else cells)
    # Without the byte-order mark, Excel reads UTF-8 as the system's code page.
    return output.getvalue().encode("utf-8-sig", errors="replace")
