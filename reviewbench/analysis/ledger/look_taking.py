"""Takes a look, and tells the lead only whether to continue."""

from typing import TYPE_CHECKING, Literal

from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.ledger.look_schedule import Schedule, read_schedule
from reviewbench.runner.missing_runs import missing_runs
from reviewbench.store.derived.look_record import record_analysis
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.units import listed

if TYPE_CHECKING:
    from reviewbench.analysis.ledger.decision_basis import Deciding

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


def is_settled(store: Store) -> bool:
    """Whether raters can stop: a look said so, and it holds for the study as it stands."""
    deciding = _deciding(store)
    return bool(deciding and deciding.settled_look())


def look_status(store: Store) -> LookStatus | None:
    """None for a study that has nothing to do with looks."""
    schedule = _schedule(store)
    return _status(store, schedule) if schedule.protocol.looks or schedule.taken else None


def take_look(store: Store, lead: str | None = None) -> LookStatus:
    """Take the next look if it is ready."""
    schedule = _schedule(store)
    status = _status(store, schedule)
    if schedule.due is None or status.next is None or not status.next.ready:
        return status
    deciding = _deciding(store)
    with store.write() as connection:
        if deciding is None or read_schedule(connection) != schedule:
            raise UserError(_CHANGED)
        seen = deciding.tally.only_named(set(schedule.due.cases))
        if seen.finished(*range(len(seen.arms))).sum() < len(schedule.due.cases):
            raise UserError(_CHANGED)
        record_analysis(connection, schedule.due.model_copy(update={"settled": deciding.settles(schedule.due)}), lead)
    return _status(store, _schedule(store))


def _schedule(store: Store) -> Schedule:
    with store.read() as connection:
        return read_schedule(connection)


def _deciding(store: Store) -> "Deciding | None":
    # These take a second to load, which a lead's first page should not wait for.
    from reviewbench.analysis.figures.kept_tally import current_tally
    from reviewbench.analysis.ledger.decision_basis import Deciding

    tally = current_tally(store)
    rule, baseline = tally.snapshot.plan.rule, tally.snapshot.plan.baseline
    return Deciding(tally, rule, baseline) if rule and baseline in tally.arms else None


def _cases_to(store: Store, schedule: Schedule) -> dict[str, int]:
    """A case is to run only if `run` would do something about it."""
    work = schedule.work
    with store.read() as connection:
        to_make = missing_runs(connection, schedule.protocol, store.folder, only_cases=work.run).to_make
    to_run = len(set[int]().union(*to_make.values()))
    later = {"deduplicate": len(work.deduplicate), "rate": len(work.rate), "match": len(work.match)}
    return {"run": to_run, "import": len(work.run) - to_run, **later}


def _status(store: Store, schedule: Schedule) -> LookStatus:
    due, taken = schedule.due, schedule.taken
    said_settled = bool(taken and taken[-1].settled)
    if said_settled and is_settled(store):
        sentence = f"Settled at look {len(taken)}, on {taken[-1].families:,} case families. Raters can stop."
        return LookStatus(result="settled", looks_taken=len(taken), next=None, sentence=f"{sentence} Read the report.")
    upcoming, sentence = None, schedule.obstacle or ""
    if due:
        work, ready = _cases_to(store, schedule), not any(schedule.work)
        upcoming = NextLook(
            look=len(taken) + 1, families=due.families, cases=len(due.cases), cases_to=work, ready=ready
        )
        needs = listed([f"{counted(number, 'case')} to {step}" for step, number in work.items() if number])
        sentence = (
            f"Look {upcoming.look}, on the first {due.families:,} {'holdout' if due.holdout else 'case'} families, "
        )
        sentence += "is ready." if ready else f"waits for {needs}."
    if not taken:
        return LookStatus(result=None, looks_taken=0, next=upcoming, sentence=sentence)
    if said_settled:
        sentence = f"Look {len(taken)} said settled, but that does not hold for the study as it stands. {sentence}"
    return LookStatus(result="continue", looks_taken=len(taken), next=upcoming, sentence=f"Continue. {sentence}")
