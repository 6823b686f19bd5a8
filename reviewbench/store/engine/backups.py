"""Backups. One is a SQLite file that holds the whole study, its protocol too, whichever database it came from."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Engine, MetaData, select

from reviewbench.store.engine import stored_format
from reviewbench.store.engine.bulk_rows import CHUNK
from reviewbench.store.engine.sqlite import open_sqlite
from reviewbench.store.engine.transactions import StorageError, transaction
from reviewbench.support.errors import UserError


def write_backup(engine: Engine, target: Path) -> None:
    """The file appears whole or not at all."""
    if target.exists():
        raise UserError(f"{target} already exists, and a backup never overwrites. Choose another name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.unfinished")
    draft.unlink(missing_ok=True)
    try:
        copy = open_sqlite(draft, is_backup=True)
        try:
            copy_database(engine, copy)
        finally:
            copy.dispose()
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def open_backup(path: Path) -> tuple[Engine, str]:
    """A sound backup that this release can read, and the study.toml in it."""
    if not path.is_file():
        raise UserError(f"{path}: there is no such file.")
    engine = open_sqlite(path, is_backup=True)
    with transaction(engine, writing=False) as connection:
        if stored_format.readable_format(connection) is None:
            raise UserError(f"{path}: it is not a ReviewBench backup.")
        if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
            raise UserError(f"{path}: the backup is damaged.")
        return engine, connection.exec_driver_sql("SELECT protocol FROM study").scalar_one()


def copy_database(source: Engine, target: Engine) -> None:
    """Copy one snapshot, in the format that it has, into an empty database."""
    if source.name == target.name == "sqlite":
        _copy_pages(source, target)
        return
    with transaction(source, writing=False) as reading, transaction(target, writing=True) as writing:
        stored_format.upgrade(writing, stored_format.readable_format(reading) or stored_format.FORMAT)
        stored, empty = MetaData(), MetaData()
        stored.reflect(reading)
        empty.reflect(writing)
        for table in stored.sorted_tables:
            if table.name != stored_format.VERSION_TABLE:
                rows = reading.execute(select(table).order_by(*table.primary_key).execution_options(yield_per=CHUNK))
                for some in rows.mappings().partitions():
                    writing.execute(empty.tables[table.name].insert(), [dict(row) for row in some])


def _copy_pages(source: Engine, target: Engine) -> None:
    with closing(source.raw_connection()) as reading, closing(target.raw_connection()) as writing:
        assert reading.driver_connection and writing.driver_connection
        try:
            writing.driver_connection.execute("PRAGMA cache_spill=ON")
            reading.driver_connection.backup(writing.driver_connection)
            # The copy inherits WAL, with which it would be several files.
            writing.driver_connection.execute("PRAGMA journal_mode=DELETE")
        except sqlite3.Error as error:
            raise StorageError(f"The study could not be copied: {error}.") from error
