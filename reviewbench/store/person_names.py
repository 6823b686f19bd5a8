"""People by name. `Ana` and `ana` are one person, and so are the two encodings of `José`."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from reviewbench.domain.fields import as_it_looks
from reviewbench.store.engine.bulk_rows import insert_rows, update_rows
from reviewbench.store.tables import people

fold = as_it_looks


def person_ids(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    """Each name's person id. Names that are new become people, with no link."""
    folded = {name: fold(name) for name in sorted(set(names))}
    stored = connection.execute(select(people)).all()
    known = {row.folded_name: row.id for row in stored}
    new = {key: {"name": name, "folded_name": key} for name, key in folded.items() if key not in known}
    known.update(zip(new, insert_rows(connection, people, list(new.values())), strict=True))
    # An upgraded study may hold one name in two encodings, and each keeps its own ratings.
    exact = {row.name: row.id for row in stored}
    return {name: exact.get(name, known[key]) for name, key in folded.items()}


def spelled_as_stored(name: str, stored: Collection[str]) -> str | None:
    """The exact name if it is among them, since an upgraded study may hold two that look alike."""
    return name if name in stored else next((each for each in stored if fold(each) == fold(name)), None)


def fold_stored_names(connection: Connection) -> None:
    """By this release's rule, unless that would make two people one."""
    stored = connection.execute(select(people).order_by(people.c.id.desc())).all()
    taken = {row.folded_name for row in stored}
    free = {fold(row.name): row.id for row in stored if fold(row.name) not in taken}
    update_rows(connection, people, {person_id: {"folded_name": key} for key, person_id in free.items()})
