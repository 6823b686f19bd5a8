"""The record of interim looks, and the work that stands before one. Nothing here tells the arms' results apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Connection, exists, select

from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.look_settings import TakenLook
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import PENDING, EventKind, Split
from reviewbench.store.derived.absent_runs import absent_runs
from reviewbench.store.derived.case_splits import SPLIT
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.events import log_event, read_events
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, concerns, findings, runs
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest

_ARMS = select(runs.c.arm).distinct()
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


def taken_looks(events: Iterable[AnyRow]) -> tuple[TakenLook, ...]:
    """Oldest first. A settled look that was checked again appears once, as it stands now."""
    try:
        logged = [TakenLook.model_validate(event.detail) for event in events if event.kind == EventKind.LOOK]
    except ValidationError as error:
        raise UserError(f"An interim look in the audit log cannot be read: {explain(error)}.") from error
    return tuple({look.look: look for look in logged}.values())


def record_look(connection: Connection, look: TakenLook, actor: str | None) -> None:
    log_event(connection, EventKind.LOOK, actor, None, **look.model_dump(), question=_question(connection))


def is_settled(connection: Connection) -> bool:
    """Whether raters can stop: a look said so, and since then neither the question nor its cases have reopened."""
    events = read_events(connection, EventKind.LOOK)
    if not events or not events[-1].detail.get("settled") or events[-1].detail.get("question") != _question(connection):
        return False
    return not any(work_left(connection, taken_looks(events)[-1].cases))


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


def _question(connection: Connection) -> str:
    """Changes when a settled look may no longer answer what the study asks."""
    protocol = stored_protocol(connection)
    rule = protocol.adoption and protocol.adoption.model_dump_json(exclude_defaults=True, exclude={"rank_by"})
    return digest(rule, protocol.baseline, holdout_decides(connection, protocol), *arms_that_ran(connection))
