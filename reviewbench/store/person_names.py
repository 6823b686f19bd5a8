"""People by name. `Ana` and `ana` are one person."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.tables import people


def fold(name: str) -> str:
    return " ".join(name.split()).casefold()


def person_ids(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """Each name's person id. Names that are new become people, with no link."""
    folded = {name: fold(name) for name in sorted(set(names))}
    known = {row.folded_name: row.id for row in connection.execute(select(people.c.folded_name, people.c.id))}
    new = {key: {"name": name, "folded_name": key} for name, key in folded.items() if key not in known}
    known.update(zip(new, insert_rows(connection, people, list(new.values())), strict=True))
    return {name: known[key] for name, key in folded.items()}
