"""Seeing anything by arm is a reveal, and every reveal is logged."""

from sqlalchemy import select

from reviewbench.domain.errors import UserError, suggest
from reviewbench.domain.vocabulary import EventKind, Role
from reviewbench.store.events import log_event, read_events
from reviewbench.store.people import fold
from reviewbench.store.study import Study
from reviewbench.store.tables import cases, links, people, runs


def log_reveal(study: Study, lead: str | None, through: str) -> None:
    """Log a reveal against a lead, or against every lead. A study with no runs has nothing to reveal."""
    with study.write() as connection:
        query = select(people.c.name).join(links).where(links.c.role == Role.LEAD)
        leads = {fold(name): name for name in connection.scalars(query)}
        if lead is not None and fold(lead) not in leads:
            advice = suggest(lead, leads.values()) or f" Invite them with: reviewbench invite STUDY {lead} --lead"
            raise UserError(f"'{lead}' is not a lead of this study.{advice}")
        splits = set(connection.scalars(select(cases.c.split).join(runs).distinct()))
        if splits:
            actor = None if lead is None else leads[fold(lead)]
            log_event(connection, EventKind.REVEAL, actor, through=through, splits=sorted(filter(None, splits)))


def has_revealed(study: Study, lead: str) -> bool:
    """Whether this lead has themselves asked to see results by arm."""
    with study.read() as connection:
        return bool(read_events(connection, EventKind.REVEAL, actor=lead))
