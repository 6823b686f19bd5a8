"""Decides whether an attempt counts, and stores it."""

from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, func, select

from reviewbench.domain.records import Run
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.batch import Batch
from reviewbench.intake.loading.load_batch import load_batch
from reviewbench.runner.attempt import Attempt, Slot
from reviewbench.runner.dispatch.budget import unknown_cost
from reviewbench.runner.dispatch.performing import too_many_findings
from reviewbench.runner.run_holds import INTERRUPTION
from reviewbench.runner.run_plan import Plan
from reviewbench.store.derived.absent_runs import IS_COUNTED
from reviewbench.store.derived.answered_runs import ANSWERING, NOT_STARTED
from reviewbench.store.tables import findings, runs
from reviewbench.support import limits
from reviewbench.support.failures import Failure, Stop

_OF_THE_SLOT = select(func.count()).where(*(runs.c[name] == bindparam(name) for name in Slot._fields))
_COUNTED = _OF_THE_SLOT.where(IS_COUNTED)
_EXCLUDED_BY = _OF_THE_SLOT.where(runs.c.exclusion_reason == bindparam("code"))
_FINDINGS_OF_CASE = select(func.count()).where(findings.c.case_id == bindparam("case_id"))


@dataclass
class RunSummary:
    """What one `run` did. It counts no findings by arm, because that needs a reveal."""

    statuses: Counter[RunStatus] = field(default_factory=Counter)
    findings: int = 0
    cost_usd: float = 0
    unpriced: int = 0
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    problems: dict[tuple[str, str], str] = field(default_factory=dict)
    """The first failure of each arm and cause."""
    stop: Failure | None = None
    remaining: int = 0


def is_done(connection: Connection, slot: Slot) -> bool:
    return bool(connection.scalar(_COUNTED, slot._asdict()))


class Recorder:
    def __init__(self, plan: Plan, *, capped: bool) -> None:
        self._plan, self._capped = plan, capped
        self.outcome = RunSummary()

    def save(
        self, connection: Connection, attempts: list[Attempt], held: set[Slot], recovered: list[Run]
    ) -> list[Slot]:
        """Returns the slots that need another attempt."""
        batch, again = Batch(runs=list(recovered)), []
        added: Counter[int] = Counter()
        # Answers come first, so that a failure beside one is not taken for a slip.
        for attempt in sorted(attempts, key=lambda each: each.may_be_a_slip):
            slot, claims = attempt.slot, attempt.review.claims
            # Another runner took it over while this one was asleep, or an import filled it.
            is_lost = slot not in held or is_done(connection, slot)
            failure = INTERRUPTION if is_lost else self._failure(connection, attempt, added[slot.case_id])
            run = attempt.record(failure, self._exclusion(connection, slot, failure))
            batch.runs.append(run)
            if run.status == RunStatus.EXCLUDED:
                again.append(slot)
            else:
                batch.findings += [claim.as_finding(run.case, run.arm, run.repetition) for claim in claims]
                batch.left_out += attempt.review.left_out_of(run)
                added[slot.case_id] += len(claims)
                self._learn(attempt, run)
            if failure and not is_lost:
                self._note(run, failure)
        if batch.runs:
            load_batch(connection, batch, logged=False)
        self._tally(batch)
        return again

    def _failure(self, connection: Connection, attempt: Attempt, unsaved: int) -> Failure | None:
        failure, claims = attempt.review.failure, len(attempt.review.claims)
        if failure and attempt.may_be_a_slip and attempt.slot.arm not in self._plan.proven_arms:
            check = "its address and model" if failure.absent else "its settings"
            advice = f"This arm has never answered, so check {check}. If only this case is at fault, run another first"
            return Failure(Stop.SETUP, f"{str(failure).rstrip('.')}. {advice}", output=failure.output, slip=True)
        stored = connection.scalar(_FINDINGS_OF_CASE, {"case_id": attempt.slot.case_id}) if claims else 0
        return too_many_findings() if (stored or 0) + unsaved + claims > limits.FINDINGS_PER_CASE else failure

    def _exclusion(self, connection: Connection, slot: Slot, failure: Failure | None) -> str | None:
        for rule in self._plan.protocol.collection.exclusions:
            if failure and rule.covers(failure):
                used = connection.scalar(_EXCLUDED_BY, slot._asdict() | {"code": rule.code}) or 0
                return rule.code if used < rule.reruns else None
        return None

    def _learn(self, attempt: Attempt, run: Run) -> None:
        self._plan.learn_cost(run)
        if (run.status in ANSWERING or attempt.review.claims) and NOT_STARTED not in run.metrics:
            self._plan.proven_arms.add(run.arm)
        self.outcome.left_out += attempt.review.left_out
        if self._capped and (unknown := unknown_cost(attempt, run)):
            self.stop(unknown)

    def _note(self, run: Run, failure: Failure) -> None:
        where = f"arm '{run.arm}' on case '{run.case}'"
        if isinstance(failure.cause, Stop):
            self.stop(Failure(failure.cause, f"{where}: {failure}"))
        else:
            self.outcome.problems.setdefault((run.arm, failure.cause), f"{where}: {run.error}")

    def stop(self, failure: Failure) -> None:
        self.outcome.stop = self.outcome.stop or failure

    def _tally(self, batch: Batch) -> None:
        self.outcome.findings += len(batch.findings)
        for run in batch.runs:
            self.outcome.statuses[run.status] += 1
            self.outcome.cost_usd += run.cost_usd or 0
            self.outcome.unpriced += run.cost_usd is None
