"""Takes a look, and tells the lead only whether to continue."""

from typing import Literal

from reviewbench.analysis.decision.deciding import deciding_cases
from reviewbench.analysis.decision.decision_basis import finished_cases, settles
from reviewbench.analysis.decision.look_schedule import Schedule, read_schedule
from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.runner.missing_runs import missing_runs
from reviewbench.store.derived.look_record import record_look
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.phrases import counted
from reviewbench.support.units import listed

_CHANGED = "The study changed while the look was being taken, so it was not. Ask again."


class NextLook(Figures):
    look: int
    families: int
    cases: int
    cases_to: dict[str, int]
    """How many of its cases are still to run, import, deduplicate, rate and match."""
    ready: bool


class LookStatus(Figures):
    result: Literal["continue", "settled"] | None
    """None before the first look."""
    looks_taken: int
    next: NextLook | None
    sentence: str


def look_status(store: Store) -> LookStatus | None:
    """None for a study that has nothing to do with looks."""
    with store.read() as connection:
        schedule = read_schedule(connection)
    return _status(store, schedule) if schedule.protocol.looks or schedule.earlier or schedule.due else None


def take_look(store: Store, lead: str | None = None) -> LookStatus:
    """Take the next look if it is ready. A settled one is checked again, which can only reopen the study."""
    with store.read() as connection:
        schedule = read_schedule(connection)
    due, rule = schedule.due, schedule.protocol.adoption
    if due is None or rule is None or any(schedule.work):
        return _status(store, schedule)
    deciding, _ = deciding_cases(count(read_snapshot(store)), rule)
    if finished_cases(deciding.only_named(set(due.cases))).sum() < len(due.cases):
        raise UserError(_CHANGED)
    settled = settles(deciding, rule, schedule.protocol.baseline, [*schedule.earlier, due])
    if settled and schedule.settled:
        return _status(store, schedule)
    with store.write() as connection:
        if read_schedule(connection) != schedule:
            raise UserError(_CHANGED)
        record_look(connection, due.model_copy(update={"settled": settled}), lead)
        schedule = read_schedule(connection)
    return _status(store, schedule)


def _cases_to(store: Store, schedule: Schedule) -> dict[str, int]:
    """A case is to run only if `run` would do something about it."""
    work = schedule.work
    with store.read() as connection:
        to_make = missing_runs(connection, schedule.protocol, store.folder, only_cases=work.run).to_make
    to_run = len(set[int]().union(*to_make.values()))
    later = {"deduplicate": len(work.deduplicate), "rate": len(work.rate), "match": len(work.match)}
    return {"run": to_run, "import": len(work.run) - to_run, **later}


def _status(store: Store, schedule: Schedule) -> LookStatus:
    due, over = schedule.due, len(schedule.earlier)
    if due and schedule.settled:
        sentence = f"Settled at look {over + 1}, on {due.families:,} case families. Raters can stop. Read the report."
        return LookStatus(result="settled", looks_taken=over + 1, next=None, sentence=sentence)
    taken = over + bool(due and due.settled)
    upcoming, sentence = None, schedule.obstacle or ""
    if due:
        work = _cases_to(store, schedule)
        ready = not any(schedule.work)
        upcoming = NextLook(look=over + 1, families=due.families, cases=len(due.cases), cases_to=work, ready=ready)
        needs = listed([f"{counted(number, 'case')} to {step}" for step, number in work.items() if number])
        sentence = f"Look {over + 1}, on the first {due.families:,} {'holdout' if due.holdout else 'case'} families, "
        if due.settled:
            sentence += "said settled, but the study has changed since. A new check "
        sentence += "is ready." if ready else f"waits for {needs}."
    if not taken:
        return LookStatus(result=None, looks_taken=0, next=upcoming, sentence=sentence)
    return LookStatus(result="continue", looks_taken=taken, next=upcoming, sentence=f"Continue. {sentence}")
