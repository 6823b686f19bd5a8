"""Files that are named after the kind of table that they hold."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path, PurePath

from reviewbench.domain.records import TABLE_KINDS
from reviewbench.intake.batch import Batch
from reviewbench.intake.tables.header import Header
from reviewbench.intake.tables.table_formats import SUFFIXES
from reviewbench.intake.tables.table_records import add_sheet, read_table
from reviewbench.support.doors import Door, current_door, option
from reviewbench.support.errors import UserError
from reviewbench.support.files import check_size, read_bytes

_KINDS = ", ".join(TABLE_KINDS)
_NAME_SIMILARITY = 0.7

Files = Mapping[str, Callable[[], bytes]]
"""What reads each file, by its name."""


def kind_of(file_name: str) -> str | None:
    path = PurePath(file_name.lower())
    return path.stem if path.stem in TABLE_KINDS and path.suffix in SUFFIXES else None


def kinds_in(file_name: str, content: bytes) -> list[str]:
    """What a file holds, by its own name or by those of its sheets. Empty where someone must say."""
    if kind := kind_of(file_name):
        return [kind]
    kinds, may_hide_findings = _named_sheets(file_name, content)
    # Runs without their findings would read as reviews that found nothing.
    return [] if may_hide_findings else sorted(kinds, key=lambda kind: kind != "findings")


def read_tables(files: Iterable[tuple[str, str, bytes]], *, every_sheet: bool = False) -> Batch:
    """Read each (kind, name, content), and with `every_sheet` a workbook's sheets of the kinds that no file has."""
    batch, files = Batch(), list(files)
    sources: dict[str, str] = {}
    for kind, source, _ in files:
        if kind in sources:
            raise UserError(f"{sources[kind]} and {source} are both {kind} tables. Keep one, or import them in turn.")
        sources[kind] = source
    for kind, source, content in files:
        others = [other for other in _named_sheets(source, content)[0] if other not in sources] if every_sheet else []
        if others:
            sources.update(dict.fromkeys(others, source))
            _read_sheets(batch, [kind, *others], content, source)
        else:
            read_table(batch, kind, content, source)
    return batch


def read_file(path: Path, kind: str | None = None) -> Batch:
    content = read_bytes(path)
    kinds = [kind] if kind else kinds_in(str(path), content)
    if not kinds:
        output = "call import_output" if current_door() == Door.PYTHON else "add --arm ARM --case CASE"
        raise UserError(
            f"{path}: say what it holds. For a table add {option('kind', 'KIND', flag='as')} ({_KINDS}); "
            f"for a tool's output {output}."
        )
    return read_tables([(kinds[0], str(path), content)], every_sheet=kind is None)


def folder_files(folder: Path) -> Files:
    return {path.name: partial(read_bytes, path) for path in sorted(folder.iterdir()) if path.is_file()}


def read_folder(folder: Path, files: Files | None = None) -> Batch:
    """`files` stands in for what the folder holds, where it is an archive."""
    files = folder_files(folder) if files is None else files
    tables = [(kind, name) for name in files if (kind := kind_of(name))]
    absent = TABLE_KINDS.keys() - {kind for kind, _ in tables}
    unread = [
        f"{folder / name} is not read, because of its name or ending. A {near[0]} table is named like {near[0]}.csv."
        for name in files
        if not kind_of(name) and (near := get_close_matches(PurePath(name).stem.lower(), absent, 1, _NAME_SIMILARITY))
    ]
    if not tables:
        advice = unread[0] if unread else f"Name each after its kind, as in findings.csv: {_KINDS}."
        raise UserError(f"{folder}: it holds no table. {advice}")
    batch = read_tables([(kind, str(folder / name), files[name]()) for kind, name in tables], every_sheet=True)
    batch.notes += unread
    return batch


def _named_sheets(file_name: str, content: bytes) -> tuple[list[str], bool]:
    if not file_name.lower().endswith(".xlsx"):
        return [], False
    check_size(len(content), file_name)

    from reviewbench.intake.tables.workbook import named_tables

    return named_tables(content, file_name)


def _read_sheets(batch: Batch, kinds: list[str], content: bytes, source: str) -> None:
    from reviewbench.intake.tables.workbook import read_workbook_tables

    headers = [Header(kind) for kind in kinds]
    for header, sheet in zip(headers, read_workbook_tables(content, source, headers), strict=True):
        add_sheet(batch, sheet, header)
