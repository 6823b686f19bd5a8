"""Numbers an import, logs what it added, and marks its rows, so that it can be taken back."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, Table, func, select

from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.batch import describe_counts
from reviewbench.intake.loading.load_context import Loading
from reviewbench.store.events import credited_to, log_event, read_events
from reviewbench.store.tables import cases, findings, matches, placements, references, runs

MARKED = (cases, references, runs, findings)
"""The tables whose rows name the import that brought them."""

LastIds = dict[Table, int]


@dataclass(frozen=True)
class PastImport:
    """It names no file, because a file's name may be an arm's."""

    number: int
    time: str
    who: str
    added: Counter[str]

    def describe(self) -> str:
        return f"Import {self.number}: {describe_counts(self.added)} ({self.who}, {self.time})"


def last_ids(connection: Connection) -> LastIds:
    """Writers take turns and number their rows upwards, so any later id is this transaction's."""
    return {table: connection.scalar(select(func.max(table.c.id))) or 0 for table in (*MARKED, placements, matches)}


def record_import(loading: Loading, before: LastIds) -> None:
    connection = loading.connection
    loading.log()
    for table in (placements, matches):
        older = select(findings.c.import_id).join_from(table, findings).distinct()
        loading.amended.update(
            connection.scalars(older.where(table.c.id > before[table], findings.c.id <= before[findings]))
        )
    numbers = [event.detail.get("number", 0) for event in read_events(connection, EventKind.IMPORT_CONTENTS)]
    detail = {"number": max(numbers, default=0) + 1, "added": dict(+loading.added), "amends": list(loading.amended)}
    event_id = log_event(connection, EventKind.IMPORT_CONTENTS, loading.actor, None, **detail)
    for table in MARKED:
        connection.execute(table.update().where(table.c.id > before[table]).values(import_id=event_id))


def standing_imports(connection: Connection) -> dict[int, PastImport]:
    """Those that have not been taken back, by their event's id and oldest first."""
    taken_back = {event.detail.get("number") for event in read_events(connection, EventKind.TAKE_BACK)}
    return {
        event.id: PastImport(
            number=event.detail.get("number", 0),
            time=datetime.fromtimestamp(event.at, UTC).strftime("%Y-%m-%d %H:%M UTC"),
            who=credited_to(event),
            added=Counter(event.detail.get("added", {})),
        )
        for event in read_events(connection, EventKind.IMPORT_CONTENTS)
        if event.detail.get("number") not in taken_back
    }
