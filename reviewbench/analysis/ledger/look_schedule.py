"""Which look comes next, and what it waits for. It reads no result, so it is quick and spends nothing."""

from dataclasses import dataclass

from sqlalchemy import Connection

from reviewbench.analysis.ledger.error_budget import analyses_of, looks_among, next_look
from reviewbench.domain.protocol.look_settings import TakenLook
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.store.derived import look_record as stored
from reviewbench.store.derived.look_record import WorkLeft
from reviewbench.store.stored_protocol import stored_protocol

_NO_WORK = WorkLeft(frozenset(), frozenset(), frozenset(), frozenset())
_FINISH = "Rate the remaining cases, then read the report."


@dataclass(frozen=True)
class Schedule:
    protocol: Protocol
    taken: list[TakenLook]
    """On the cases that will decide."""
    due: TakenLook | None = None
    work: WorkLeft = _NO_WORK
    obstacle: str | None = None
    """Why no look is due."""


def read_schedule(connection: Connection) -> Schedule:
    protocol = stored_protocol(connection)
    holdout = stored.holdout_decides(connection, protocol)
    families = stored.families_in_order(connection, holdout=holdout)
    logged = looks_among(stored.read_analyses(connection))
    taken = looks_among(analyses_of(logged, {name for family in families for name in family}))

    if protocol.adoption is None or protocol.baseline is None:
        return Schedule(protocol, taken, obstacle="A look needs a baseline and an [adoption] rule in study.toml.")
    if protocol.looks is None:
        return Schedule(protocol, taken, obstacle="study.toml declares no looks. Add a [looks] section.")
    if stored.was_revealed(connection, holdout=holdout):
        obstacle = "Results by arm have been revealed, so a look could now be chosen to suit them, and none is allowed."
        return Schedule(protocol, taken, obstacle=f"{obstacle} {_FINISH}")
    upcoming = next_look(protocol.looks, taken, len(families), protocol.adoption.error_rate)
    if upcoming is None:
        obstacle = f"No look is left before the end of the {len(families):,} case families that decide."
        return Schedule(protocol, taken, obstacle=f"{obstacle} {_FINISH}")
    arms = {*stored.arms_that_ran(connection), *protocol.runs_wanted()}
    if protocol.baseline not in arms or len(arms) < 2:
        return Schedule(protocol, taken, obstacle="A look needs runs of the baseline and of a challenger.")

    size, share = upcoming
    due = TakenLook(
        look=len(logged) + 1,
        settled=False,
        families=size,
        share=share,
        error_rate=protocol.adoption.error_rate,
        holdout=holdout,
        cases=tuple(name for family in families[:size] for name in family),
    )
    return Schedule(protocol, taken, due, stored.work_left(connection, due.cases))
