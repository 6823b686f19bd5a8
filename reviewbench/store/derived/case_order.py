"""The one seeded order in which cases are rated."""

from sqlalchemy import Connection, select

from reviewbench.store.engine.bulk_rows import update_rows
from reviewbench.store.tables import cases
from reviewbench.support.hashing import digest


def position(seed: int, name: str, family: str | None) -> str:
    """Sorts families at random and keeps each together, so that any finished prefix is a fair sample of them."""
    return digest(seed, family or name) + digest(seed, name)


def reorder_cases(connection: Connection, seed: int) -> None:
    stored = connection.execute(select(cases.c.id, cases.c.name, cases.c.family))
    update_rows(connection, cases, {row.id: {"position": position(seed, row.name, row.family)} for row in stored})
