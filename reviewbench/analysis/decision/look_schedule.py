"""Where a study stands with its looks. It reads no result, so it is quick and spends nothing."""

from dataclasses import dataclass

from sqlalchemy import Connection

from reviewbench.analysis.decision.decision_basis import looks_at
from reviewbench.domain.protocol.look_settings import Looks, TakenLook
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived import look_record as stored
from reviewbench.store.derived.look_record import WorkLeft
from reviewbench.store.events import read_events
from reviewbench.store.stored_protocol import stored_protocol

_NOTHING = 1e-6
_NO_WORK = WorkLeft(frozenset(), frozenset(), frozenset(), frozenset())
_FINISH = "Rate the remaining cases, then read the report."


@dataclass(frozen=True)
class Schedule:
    protocol: Protocol
    earlier: list[TakenLook]
    """Those on the deciding cases that are over."""
    due: TakenLook | None = None
    """The next look, or a settled one, which every asking checks again."""
    work: WorkLeft = _NO_WORK
    obstacle: str | None = None
    """Why no look is due."""
    settled: bool = False


def read_schedule(connection: Connection) -> Schedule:
    protocol = stored_protocol(connection)
    holdout = stored.holdout_decides(connection, protocol)
    families = stored.families_in_order(connection, holdout=holdout)
    names = {name for family in families for name in family}
    logged = stored.taken_looks(read_events(connection, EventKind.LOOK))
    taken = looks_at(logged, names)
    if protocol.adoption is None or protocol.baseline is None:
        return Schedule(protocol, taken, obstacle="A look needs a baseline and an [adoption] rule in study.toml.")
    if taken and (last := taken[-1]).settled and last.holdout == holdout and names.issuperset(last.cases):
        work = stored.work_left(connection, last.cases)
        return Schedule(protocol, taken[:-1], last, work, settled=stored.is_settled(connection))
    if protocol.looks is None:
        return Schedule(protocol, taken, obstacle="study.toml declares no looks. Add a [looks] section.")
    if stored.was_revealed(connection, holdout=holdout):
        obstacle = "Results by arm have been revealed, so a look could now be chosen to suit them, and none is allowed."
        return Schedule(protocol, taken, obstacle=f"{obstacle} {_FINISH}")
    upcoming = next_look(protocol.looks, taken, len(families))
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


def next_look(declared: Looks, taken: list[TakenLook], families: int) -> tuple[int, float] | None:
    """Its number of families and its share of the error rate. Looks to come divide what earlier ones left."""
    reached = max((look.families for look in taken), default=0)
    sizes = [size for size in declared.after if reached < size < families]
    unspent = declared.error_share - sum(look.share for look in taken)
    return (sizes[0], unspent / len(sizes)) if sizes and unspent > _NOTHING else None
