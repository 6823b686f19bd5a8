"""The audit log."""

import time
from typing import Any

from sqlalchemy import Connection, exists, select

from reviewbench.domain.vocabulary import EventKind, Role
from reviewbench.store.engine.bulk_rows import AnyRow, insert_rows
from reviewbench.store.tables import events, links, people
from reviewbench.support.doors import Door, current_door

HANDOVER = "handover"
"""Marks the last line of an exported log. The import that follows it restores the study and changes nothing."""

_REVEALERS = select(events.c.actor).where(events.c.kind == EventKind.REVEAL).distinct()


def log_event(
    connection: Connection, kind: EventKind, actor: str | None = None, submission: str | None = None, **detail: Any
) -> int:
    """Add an event. One with no actor says by which door it came, unless that was the command line."""
    if actor is None and current_door() != Door.COMMAND_LINE:
        detail["door"] = current_door()
    row = {
        "at": time.time(),
        "kind": kind,
        "actor": actor,
        "submission": submission,
        "after_reveal": has_seen_arms(connection, actor),
        "detail": detail,
    }
    return insert_rows(connection, events, [row])[0]


def event_sent_as(connection: Connection, submission: str | None, actor: str, kind: EventKind) -> int | None:
    """The event that an earlier try of the same request logged."""
    query = select(events.c.id).filter_by(submission=submission, actor=actor, kind=kind)
    return connection.scalar(query) if submission else None


def credited_to(event: AnyRow) -> str:
    return str(event.actor or event.detail.get("door", Door.COMMAND_LINE))


def read_events(connection: Connection, *kinds: EventKind, actor: str | None = None) -> list[AnyRow]:
    """Events of these kinds, or of every kind, oldest first."""
    query = select(events).order_by(events.c.id)
    if kinds:
        query = query.where(events.c.kind.in_(kinds))
    if actor:
        query = query.where(events.c.actor == actor)
    return list(connection.execute(query))


def has_seen_arms(connection: Connection, actor: str | None) -> bool:
    """Whether a reveal counts against this person. Any reveal counts against the command line."""
    revealers = set(connection.scalars(_REVEALERS))
    if actor is None:
        return bool(revealers)
    if actor in revealers or None not in revealers:
        return actor in revealers
    ever_lead = exists().where(links.c.person_id == people.c.id, people.c.name == actor, links.c.role == Role.LEAD)
    return bool(connection.scalar(select(ever_lead)))
