"""The record of looks and analyses, and the work that stands before a look. Nothing here is by arm."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Connection, exists, select

from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.look_settings import Analysis, TakenLook
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import PENDING, EventKind, Split
from reviewbench.store.derived.absent_runs import absent_runs
from reviewbench.store.derived.answered_runs import TOOK_PART
from reviewbench.store.derived.case_splits import SPLIT
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.events import log_event, read_events
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, concerns, findings, runs
from reviewbench.support.errors import UserError

_ARMS = select(runs.c.arm).where(TOOK_PART).distinct()
_IS_HOLDOUT = SPLIT == Split.HOLDOUT
_FINDINGS = select(findings.c.id).where(findings.c.case_id == cases.c.id, IS_LIVE, IS_OWN)
_UNGROUPED = _FINDINGS.where(findings.c.concern_id.is_(None))
_PENDING = _FINDINGS.join(concerns, concerns.c.id == findings.c.concern_id).where(concerns.c.verdict == PENDING)


class WorkLeft(NamedTuple):
    """The ids of the cases that wait for each step. A run may be one that only an import can supply."""

    run: frozenset[int]
    deduplicate: frozenset[int]
    rate: frozenset[int]
    match: frozenset[int]


def logged_analyses(events: Iterable[AnyRow]) -> tuple[Analysis, ...]:
    """Looks and reports, oldest first. A look that is in the log twice counts once."""
    kinds: dict[str, type[Analysis]] = {EventKind.LOOK: TakenLook, EventKind.ANALYSIS: Analysis}
    try:
        logged = [kinds[event.kind].model_validate(event.detail) for event in events if event.kind in kinds]
    except ValidationError as error:
        raise UserError(f"A look or an analysis in the audit log cannot be read: {explain(error)}.") from error
    return tuple({each.look if isinstance(each, TakenLook) else each.cases: each for each in logged}.values())


def read_analyses(connection: Connection) -> tuple[Analysis, ...]:
    return logged_analyses(read_events(connection, EventKind.LOOK, EventKind.ANALYSIS))


def record_analysis(connection: Connection, analysis: Analysis, actor: str | None) -> None:
    kind = EventKind.LOOK if isinstance(analysis, TakenLook) else EventKind.ANALYSIS
    log_event(connection, kind, actor, None, **analysis.model_dump())


def last_look_said_settled(connection: Connection) -> bool:
    """Quick. Whether that still holds takes the study's figures."""
    looks = read_events(connection, EventKind.LOOK)
    return bool(looks and looks[-1].detail.get("settled"))


def holdout_decides(connection: Connection, protocol: Protocol) -> bool:
    """Whether the study's last word will come from holdout cases, run yet or not."""
    wanted = protocol.adoption is not None and protocol.adoption.decide_on == "holdout"
    return wanted and bool(connection.scalar(select(exists().where(_IS_HOLDOUT))))


def families_in_order(connection: Connection, *, holdout: bool) -> list[list[str]]:
    """Each family's case names, in the order in which raters get them."""
    query = select(cases.c.name, cases.c.family).order_by(cases.c.position)
    families = defaultdict(list)
    for name, family in connection.execute(query.where(_IS_HOLDOUT) if holdout else query):
        families[family or (name,)].append(name)
    return list(families.values())


def was_revealed(connection: Connection, *, holdout: bool) -> bool:
    reveals = read_events(connection, EventKind.REVEAL)
    return any(not holdout or Split.HOLDOUT in event.detail.get("splits", ()) for event in reveals)


def arms_that_ran(connection: Connection) -> list[str]:
    return sorted(connection.scalars(_ARMS))


def work_left(connection: Connection, names: Collection[str]) -> WorkLeft:
    def ids(*conditions: ColumnElement[bool]) -> frozenset[int]:
        query = select(cases.c.id).where(*conditions)
        return frozenset(row.id for row in rows_where_in(connection, query, cases.c.name, names))

    protocol, chosen = stored_protocol(connection), ids()
    absent = absent_runs(connection, protocol, {*arms_that_ran(connection), *protocol.runs_wanted()})
    unrun = chosen & set[int]().union(*absent.values()) if absent else chosen
    return WorkLeft(unrun, ids(_UNGROUPED.exists()), ids(_PENDING.exists()), ids(cases.c.needs_matching))
