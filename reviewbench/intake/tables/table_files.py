"""Files that are named after the kind of table that they hold."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path, PurePath

from reviewbench.domain.records import TABLE_KINDS
from reviewbench.intake.batch import Batch
from reviewbench.intake.tables.table_formats import SUFFIXES
from reviewbench.intake.tables.table_records import read_table
from reviewbench.support.errors import UserError
from reviewbench.support.files import read_bytes

_KINDS = ", ".join(TABLE_KINDS)
_NAME_SIMILARITY = 0.7


def kind_of(file_name: str) -> str | None:
    path = PurePath(file_name.lower())
    return path.stem if path.stem in TABLE_KINDS and path.suffix in SUFFIXES else None


def read_tables(files: Iterable[tuple[str, str, bytes]]) -> Batch:
    """Read each (kind, name, content)."""
    batch = Batch()
    sources: dict[str, str] = {}
    for kind, source, content in files:
        if kind in sources:
            raise UserError(f"{sources[kind]} and {source} are both {kind} tables. Keep one, or import them in turn.")
        sources[kind] = source
        read_table(batch, kind, content, source)
    return batch


def read_file(path: Path, kind: str | None = None) -> Batch:
    content = read_bytes(path)
    kind = kind or kind_of(path.name)
    if kind is None:
        raise UserError(
            f"{path}: say what it holds. For a table add --as KIND ({_KINDS}); "
            "for a tool's output add --arm ARM --case CASE."
        )
    return read_tables([(kind, str(path), content)])


def read_folder(folder: Path) -> Batch:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    tables = [(kind, path) for path in files if (kind := kind_of(path.name))]
    absent = TABLE_KINDS.keys() - {kind for kind, _ in tables}
    unread = [
        f"{path} is not read, because of its name or ending. A {near[0]} table is named like {near[0]}.csv."
        for path in files
        if not kind_of(path.name) and (near := get_close_matches(path.stem.lower(), absent, 1, _NAME_SIMILARITY))
    ]
    if not tables:
        advice = unread[0] if unread else f"Name each after its kind, as in findings.csv: {_KINDS}."
        raise UserError(f"{folder}: it holds no table. {advice}")
    batch = read_tables((kind, str(path), read_bytes(path)) for kind, path in tables)
    batch.notes += unread
    return batch
