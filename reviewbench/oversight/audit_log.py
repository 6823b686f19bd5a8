"""The audit log, for leads who have not revealed: who did what and when, and nothing by arm."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.batch import describe_counts
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import credited_to
from reviewbench.store.study_store import Store
from reviewbench.store.tables import events

_SHOWN_DETAILS = ("person", "role", "case", "concerns", "through", "changed", "reason", "undoes", "families", "settled")
_IMPORT_STEPS = {EventKind.IMPORT_CONTENTS: "import", EventKind.TAKE_BACK: "took back import"}
_EXPORTS = {"private": "private: the whole study", "sanitized": "sanitized, for publishing"}


class AuditEntry(BaseModel):
    time: str
    who: str
    what: str
    detail: str
    after_reveal: bool


def audit_log(store: Store, newest: int | None = None) -> list[AuditEntry]:
    """Newest first."""
    with store.read() as connection:
        return [_entry(row) for row in islice(_listed(connection), newest)]


def _listed(connection: Connection) -> Iterator[AnyRow]:
    """An import is logged as it starts, and again with its contents. One line stands for both."""
    has_contents = False
    with connection.execute(select(events).order_by(events.c.id.desc())) as rows:
        for row in rows:
            if not (row.kind == EventKind.IMPORT and has_contents):
                yield row
            if row.kind in (EventKind.IMPORT, EventKind.IMPORT_CONTENTS):
                has_contents = row.kind == EventKind.IMPORT_CONTENTS


def _entry(row: AnyRow) -> AuditEntry:
    what = row.kind.replace("_", " ")
    detail = "; ".join(f"{name}: {_words(row.detail[name])}" for name in _SHOWN_DETAILS if name in row.detail)
    if row.kind in _IMPORT_STEPS:
        what = f"{_IMPORT_STEPS[row.kind]} {row.detail.get('number')}"
        detail = describe_counts(row.detail.get("added", {}))
    elif row.kind == EventKind.EXPORT:
        # The one export that names nothing is the last line of a private export's own log.
        detail = _EXPORTS.get(str(row.detail.get("what", "private")).removesuffix(".zip"), "the report")
    return AuditEntry(
        time=datetime.fromtimestamp(row.at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
        who="every lead" if row.kind == EventKind.REVEAL and not row.actor else credited_to(row),
        what=what,
        detail=detail,
        after_reveal=row.after_reveal,
    )


def _words(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
