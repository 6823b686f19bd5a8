"""Bulk reads and writes."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, bindparam, func, select

Values = dict[str, Any]
AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

# Below every database's limit on bound values.
CHUNK = 10_000


def insert_rows(connection: Connection, table: Table, rows: Sequence[Values]) -> list[int]:
    """Insert rows that all have the same keys. Each gains its `id`, and the ids are returned."""
    if not rows:
        return []
    first = (connection.scalar(select(func.max(table.c.id))) or 0) + 1
    for row_id, row in enumerate(rows, first):
        row["id"] = row_id
    for start in range(0, len(rows), CHUNK):
        connection.execute(table.insert(), rows[start : start + CHUNK])
    return list(range(first, first + len(rows)))


def update_rows(connection: Connection, table: Table, changes: dict[int, Values]) -> None:
    """Set values by row id. Every row's values have the same keys."""
    if changes:
        statement = table.update().where(table.c.id == bindparam("row_id"))
        connection.execute(statement, [{"row_id": row_id, **values} for row_id, values in changes.items()])


def rows_where_in(
    connection: Connection, query: AnySelect, column: ColumnElement[Any], values: Collection[Any] | None
) -> Iterator[AnyRow]:
    """The query's rows whose `column` is among any number of `values`; all its rows if `values` is None."""
    if values is None:
        yield from connection.execute(query).all()
        return
    listed = list(values)
    for start in range(0, len(listed), CHUNK):
        yield from connection.execute(query.where(column.in_(listed[start : start + CHUNK]))).all()
