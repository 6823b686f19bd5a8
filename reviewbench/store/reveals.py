"""Who has seen results by arm, and of which cases."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, exists, func, select

from reviewbench.domain.protocol.look_settings import Analysis, TakenLook
from reviewbench.domain.vocabulary import EventKind, Role
from reviewbench.store.derived.case_splits import SPLIT
from reviewbench.store.derived.look_record import read_analyses, record_analysis
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.events import log_event, read_events
from reviewbench.store.person_names import spelled_as_stored
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, links, people, runs
from reviewbench.support.errors import UserError, suggest

LAST_RUN = "last_run"
"""In a reveal of the whole study, the id of the newest run. A reveal without it is taken to cover every run."""

_SPLITS_WITH_RUNS = select(SPLIT).where(exists().where(runs.c.case_id == cases.c.id)).distinct()


class NotRevealed(UserError):
    def __init__(self) -> None:
        super().__init__("These results are hidden until a lead reveals them, on the Results page.")


def log_reveal(store: Store, lead: str | None, through: str, only: Mapping[str, str | None] | None = None) -> None:
    """Log a reveal against a lead, or against every lead. A study with no runs has nothing to reveal.

    A reveal of `only` some cases gives the split of each, by name.
    """
    with store.write(changes_results=False) as connection:
        detail: dict[str, Any] = {"through": through}
        if only is None:
            splits, detail[LAST_RUN] = _splits_with_runs(connection), connection.scalar(select(func.max(runs.c.id)))
        else:
            splits, detail["cases"] = set(only.values()), sorted(only)
        if splits:
            log_event(connection, EventKind.REVEAL, lead, splits=sorted(filter(None, splits)), **detail)


def log_analysis(store: Store, lead: str | None, analysis: Analysis) -> None:
    """Enter a report in the ledger, unless the same cases are there already."""
    with store.write(changes_results=False) as connection:
        reports = (each for each in read_analyses(connection) if not isinstance(each, TakenLook))
        if all(each.cases != analysis.cases for each in reports):
            record_analysis(connection, analysis, lead)


def has_revealed(store: Store, lead: str) -> bool:
    """Whether this lead has asked to see all that there is now. A holdout that was run since needs a new reveal."""
    with store.read() as connection:
        whole = [each for each in read_events(connection, EventKind.REVEAL, actor=lead) if "cases" not in each.detail]
        seen = {split for each in whole for split in each.detail.get("splits", ())}
        return bool(whole) and _splits_with_runs(connection) - {None} <= seen


def who_has_seen(connection: Connection, names: Collection[str]) -> dict[str | None, set[str]]:
    """Of these cases, the ones that each lead's reveals have shown. None stands for every lead."""
    query = select(cases.c.name, func.min(runs.c.id).label("run")).join(runs).group_by(cases.c.name)
    first_run = {row.name: row.run for row in rows_where_in(connection, query, cases.c.name, names)}
    seen: dict[str | None, set[str]] = {}
    for reveal in read_events(connection, EventKind.REVEAL):
        last_run = reveal.detail.get(LAST_RUN, math.inf)
        shown = {name for name, run in first_run.items() if run <= last_run}
        if shown := shown.intersection(reveal.detail.get("cases", shown)):
            seen.setdefault(reveal.actor, set()).update(shown)
    return seen


def lead_named(store: Store, name: str) -> str:
    """The lead's name as the study spells it."""
    with store.read() as connection:
        leads = connection.scalars(select(people.c.name).join(links).where(links.c.role == Role.LEAD)).all()
    if (spelled := spelled_as_stored(name, leads)) is None:
        advice = suggest(name, leads) or f" Invite them with: reviewbench invite STUDY {name} --lead"
        raise UserError(f"'{name}' is not a lead of this study.{advice}")
    return spelled


def _splits_with_runs(connection: Connection) -> set[str | None]:
    return set(connection.scalars(_SPLITS_WITH_RUNS))
