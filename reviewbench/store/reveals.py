"""Seeing anything by arm is a reveal, and every reveal is logged."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import EventKind, Role
from reviewbench.store.events import log_event, read_events
from reviewbench.store.person_names import fold
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, links, people, runs
from reviewbench.support.errors import UserError, suggest


def log_reveal(store: Store, lead: str | None, through: str, only: Mapping[str, str | None] | None = None) -> None:
    """Log a reveal against a lead, or against every lead. A study with no runs has nothing to reveal.

    A reveal of `only` some cases gives the split of each, by name.
    """
    with store.write() as connection:
        actor = _lead_named(connection, lead)
        detail: dict[str, Any] = {"through": through}
        if only is None:
            splits = set(connection.scalars(select(cases.c.split).join(runs).distinct()))
        else:
            splits, detail["cases"] = set(only.values()), sorted(only)
        if splits:
            log_event(connection, EventKind.REVEAL, actor, splits=sorted(filter(None, splits)), **detail)


def check_lead(store: Store, lead: str | None) -> None:
    """For a command that does costly work before its reveal."""
    with store.read() as connection:
        _lead_named(connection, lead)


def has_revealed(store: Store, lead: str) -> bool:
    """Whether this lead has themselves asked to see results by arm, on every case."""
    with store.read() as connection:
        return any("cases" not in event.detail for event in read_events(connection, EventKind.REVEAL, actor=lead))


def _lead_named(connection: Connection, lead: str | None) -> str | None:
    if lead is None:
        return None
    query = select(people.c.name).join(links).where(links.c.role == Role.LEAD)
    leads: dict[str, str] = {fold(name): name for name in connection.scalars(query)}
    if fold(lead) not in leads:
        advice = suggest(lead, leads.values()) or f" Invite them with: reviewbench invite STUDY {lead} --lead"
        raise UserError(f"'{lead}' is not a lead of this study.{advice}")
    return leads[fold(lead)]
