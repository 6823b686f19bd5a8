"""One table's rows as validated records."""

from typing import Any

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.domain.formula_guard import ESCAPED_COLUMN, unguard
from reviewbench.domain.records import TABLE_KINDS
from reviewbench.intake.batch import Batch
from reviewbench.intake.tables.cell_values import cells_of, drop_unknowns, is_unknown, refuse_damage
from reviewbench.intake.tables.header import Header, refuse_misnamed
from reviewbench.intake.tables.run_outcomes import settle_statuses
from reviewbench.intake.tables.sheet import Sheet
from reviewbench.intake.tables.table_formats import read_sheet
from reviewbench.intake.tables.written_numbers import NumberStyle, possible_marks
from reviewbench.intake.tables.written_places import separate_places
from reviewbench.support.errors import UserError
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.writing.phrases import excerpt

_WHOLE_NUMBERS = {"repetition", "line", "end_line", "concurrency"}
_NUMBERS = _WHOLE_NUMBERS | {"seconds", "queue_seconds", "cost_usd"}
# Here `NA` can only mean no value. Where an empty cell has a default, such as `published`, it is refused.
_MAY_BE_UNKNOWN = (_NUMBERS - {"repetition"}) | {
    *("category", "severity", "origin", "split", "clean", "cost_basis", "side", "late"),
    *("mandatory_pages_complete", "treatment_delivered", "format_compliant"),
}


@collector_paused()
def read_table(batch: Batch, kind: str, content: bytes, source: str) -> None:
    """Add a table's records to the batch. `source` is the file's name, whose ending gives its format."""
    header = Header(kind)
    add_sheet(batch, read_sheet(content, source, header), header)


@collector_paused()
def add_sheet(batch: Batch, sheet: Sheet, header: Header) -> None:
    kind, source = header.kind, sheet.source
    _remove_guards(sheet)
    # A private export's paths are as its study held them, and ratings depend on that.
    if "path" in header.known and ESCAPED_COLUMN not in sheet.columns:
        separate_places(sheet)
    outcomes = settle_statuses(sheet) if kind == "runs" else set()
    filled = sorted(set().union(*(cells for _, cells in sheet.rows)))
    known = [name for name in filled if name in header.known]
    metrics = [name for name in filled if kind == "runs" and name not in known and _is_metric(sheet, name)]
    ignored = [name for name in filled if name not in known and name not in metrics]
    unused = [name for name in ignored if name not in outcomes]
    _refuse_lost_columns(sheet, header, metrics, unused)
    batch.notes += sheet.notes
    if unused:
        batch.notes.append(f"{source}: ignored the columns {excerpt(', '.join(unused), 300)}.")
    if outcomes:
        batch.notes.append(f"{source}: where a row has no status, took it from {', '.join(sorted(outcomes))}.")

    for name in [*known, *metrics]:
        if name in _MAY_BE_UNKNOWN or name in metrics:
            drop_unknowns(sheet, name)
        refuse_damage(sheet, name)
    _standardize_numbers(sheet, [*(name for name in known if name in _NUMBERS), *metrics])
    getattr(batch, kind).extend(_validated(sheet, kind, metrics, ignored))


def _remove_guards(sheet: Sheet) -> None:
    if ESCAPED_COLUMN in sheet.columns:
        for _, cells in sheet.rows:
            for name in set(cells.pop(ESCAPED_COLUMN, "").split()):
                if name in cells:
                    cells[name] = unguard(cells[name]) or cells[name]


def _is_metric(sheet: Sheet, name: str) -> bool:
    """Whether a column is numeric. One that is mostly numbers has a slip in it, and must not be dropped unseen."""
    values = [(where, cell) for where, cell in cells_of(sheet, name) if not is_unknown(cell)]
    others = [(where, cell) for where, cell in values if not cell.isdigit() and not possible_marks(cell)]
    if others and 2 * len(others) < len(values):
        where, cell = others[0]
        raise UserError(f"{where}: '{name}' is '{excerpt(cell)}', but the rest of that column holds numbers.")
    return bool(values) and not others


def _refuse_lost_columns(sheet: Sheet, header: Header, metrics: list[str], ignored: list[str]) -> None:
    absent = header.known - sheet.columns - {ESCAPED_COLUMN}
    refuse_misnamed(ignored, absent, sheet.source)
    # The metric `errors` is no slip for the text `error`.
    refuse_misnamed(metrics, absent & _NUMBERS, sheet.source)
    if header.kind == "matches" and ignored and "reference" in absent:
        raise UserError(
            f"{sheet.source}: it has no 'reference' column, so every row would mean 'matches none'. "
            f"Rename '{ignored[0]}' if it holds the references, or add an empty 'reference' column."
        )


def _standardize_numbers(sheet: Sheet, names: list[str]) -> None:
    written = [
        (where, cells, name) for where, cells in sheet.rows for name in names if not cells.get(name, "0").isdigit()
    ]
    style = NumberStyle((cells[name] for _, cells, name in written), sheet.decimal_mark)
    for where, cells, name in written:
        cells[name] = style.plain(cells[name], name, where, whole=name in _WHOLE_NUMBERS)


def _validated(sheet: Sheet, kind: str, metrics: list[str], ignored: list[str]) -> list[Any]:
    record = TABLE_KINDS[kind]
    records = []
    # Popping frees each row as it is used, which lowers the peak memory of a large import.
    sheet.rows.reverse()
    while sheet.rows:
        where, cells = sheet.rows.pop()
        values: dict[str, Any] = cells
        for name in ignored:
            values.pop(name, None)
        if metrics:
            values["metrics"] = {name: values.pop(name) for name in metrics if name in values}
        values["source"] = where
        try:
            records.append(record.model_validate(values))
        except ValidationError as error:
            raise UserError(f"{where}: {explain(error)}.") from error
    return records
