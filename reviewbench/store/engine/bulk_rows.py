"""Bulk reads and writes."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any

from sqlalchemy import JSON, ColumnElement, Connection, Insert, Row, Select, Table, Update, bindparam, func, select
from sqlalchemy.sql.compiler import SQLCompiler

Values = dict[str, Any]
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

# Below every database's limit on bound values.
CHUNK = 10_000


def insert_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> list[int]:
    """Insert rows that all have the same keys. Each gains its `id`, and the ids are returned."""
    if not rows:
        return []
    first = (connection.scalar(_last_id(table)) or 0) + 1
    for row_id, row in enumerate(rows, first):
        row["id"] = row_id
    _execute_many(connection, _insert(table), rows)
    return list(range(first, first + len(rows)))


def update_rows(connection: Connection, table: Table, changes: dict[int, Values]) -> None:
    """Set values by row id. Every row's values have the same keys."""
    if changes:
        _execute_many(
            connection, _update_by_id(table), [{"row_id": row_id, **values} for row_id, values in changes.items()]
        )


def _execute_many(connection: Connection, statement: Insert | Update, rows: Sequence[Values]) -> None:
    """SQLAlchemy takes longer to bind a row than SQLite to write it, so large writes bind their own."""
    is_json = (isinstance(column.type, JSON) for column in statement.table.columns)
    if len(rows) < 100 or any(is_json) or connection.dialect.name != "sqlite":
        connection.execute(statement, rows)
        return
    compiled = statement.compile(connection, column_keys=list(rows[0]))
    assert isinstance(compiled, SQLCompiler) and compiled.positiontup
    connection.exec_driver_sql(compiled.string, list(map(itemgetter(*compiled.positiontup), rows)))


def rows_where_in(
    connection: Connection, query: AnySelect, column: ColumnElement[Any], values: Collection[Any] | None
) -> Iterator[AnyRow]:
    """The query's rows whose `column` is among any number of `values`; all its rows if `values` is None."""
    if values is None:
        yield from connection.execute(query).all()
        return
    listed = list(values)
    for start in range(0, len(listed), CHUNK):
        yield from connection.execute(_among(query, column), {"among": listed[start : start + CHUNK]}).all()


# Building a statement takes several times as long as running it, so each is built once.
@lru_cache(maxsize=256)
def _among(query: AnySelect, column: ColumnElement[Any]) -> AnySelect:
    return query.where(column.in_(bindparam("among", expanding=True)))


@cache
def _last_id(table: Table) -> Select[int]:
    return select(func.max(table.c.id))


@cache
def _insert(table: Table) -> Insert:
    return table.insert()


@cache
def _update_by_id(table: Table) -> Update:
    return table.update().where(table.c.id == bindparam("row_id"))
