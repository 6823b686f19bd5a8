"""The audit log, for leads who have not revealed: who did what and when, and nothing by arm."""

from datetime import UTC, datetime

from pydantic import BaseModel
from sqlalchemy import select

from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.study_store import Store
from reviewbench.store.tables import events

_SHOWN_DETAILS = ("person", "role", "case", "concerns", "through", "changed", "reason", "undoes", "families", "settled")


class AuditEntry(BaseModel):
    time: str
    who: str
    what: str
    detail: str
    after_reveal: bool


def audit_log(store: Store, newest: int | None = None) -> list[AuditEntry]:
    """Newest first."""
    with store.read() as connection:
        rows = connection.execute(select(events).order_by(events.c.id.desc()).limit(newest)).all()
    return [
        AuditEntry(
            time=datetime.fromtimestamp(row.at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
            who=row.actor or ("every lead" if row.kind == EventKind.REVEAL else "command line"),
            what=row.kind.replace("_", " "),
            detail="; ".join(f"{name}: {_words(row.detail[name])}" for name in _SHOWN_DETAILS if name in row.detail),
            after_reveal=row.after_reveal,
        )
        for row in rows
    ]


def _words(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
