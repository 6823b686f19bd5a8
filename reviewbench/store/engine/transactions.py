"""Transactions that mean the same on both databases: readers see one snapshot, and writers take turns."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DatabaseError, InterfaceError, OperationalError

from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import excerpt

_WRITING = "reviewbench_writing"


class StorageError(UserError):
    """The database cannot be used just now: the disk is full, say. The same request may work later."""


def is_writing(connection: Connection) -> bool:
    return bool(connection.get_execution_options().get(_WRITING))


@contextmanager
def transaction(engine: Engine, *, writing: bool) -> Iterator[Connection]:
    try:
        with engine.connect() as connection, connection.execution_options(**{_WRITING: writing}).begin():
            yield connection
    except (DatabaseError, InterfaceError) as error:
        # A broken constraint or a bad query is our fault, and must not pass for a passing one of the database's.
        if type(error) not in (DatabaseError, InterfaceError, OperationalError):
            raise
        where = engine.url.database if engine.name == "sqlite" else "PostgreSQL"
        raise StorageError(f"{where}: {excerpt(error.orig, 200)}. Nothing was changed.") from error
