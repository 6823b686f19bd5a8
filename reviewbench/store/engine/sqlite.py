"""A SQLite engine that is safe for several processes at once."""

import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, StaticPool, create_engine, event

from reviewbench.store.engine.transactions import is_writing

BUSY_TIMEOUT_SECONDS = 120


def wal_is_safe(version: tuple[int, int, int]) -> bool:
    """Whether this SQLite has the fix for the WAL reset bug, which can lose commits."""
    return version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45)


def open_sqlite(path: Path, *, is_backup: bool = False) -> Engine:
    journal = "WAL" if wal_is_safe(sqlite3.sqlite_version_info) else "PERSIST"
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        # With no isolation level the driver leaves BEGIN to us.
        connect_args={"timeout": BUSY_TIMEOUT_SECONDS, "isolation_level": None},
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        if not is_backup:
            connection.execute(f"PRAGMA journal_mode={journal}")
        connection.execute("PRAGMA journal_size_limit=4000000")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")
        # A large write would otherwise start on the file early, and lock readers out until it commits.
        connection.execute("PRAGMA cache_spill=OFF")
        connection.execute("PRAGMA cache_size=-16384")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A deferred transaction that reads and then writes fails at once if another writer got in between.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if is_writing(connection) else "BEGIN")

    return engine


def readers_stall_writers(engine: Engine) -> bool:
    return engine.name == "sqlite" and not wal_is_safe(sqlite3.sqlite_version_info)


def open_scratch() -> Engine:
    """A private database, which SQLite keeps in memory or in a nameless file, and deletes on closing."""
    return create_engine("sqlite://", creator=lambda: sqlite3.connect(""), poolclass=StaticPool)
