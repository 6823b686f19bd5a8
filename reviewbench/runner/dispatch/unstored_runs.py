"""Carries out attempts as a study's runs are, with the same checks and reruns, and stores nothing.

A crash before an arm's first answer is a failed run here, and no setup error, since there is no record to keep clean.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from reviewbench.domain.records import Run
from reviewbench.intake.outputs.review import Review
from reviewbench.runner.attempt import Attempt, Slot
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.dispatch.budget import Budget, unknown_cost
from reviewbench.runner.dispatch.performing import perform
from reviewbench.runner.dispatch.workers import Workers
from reviewbench.runner.processes import clear_away
from reviewbench.runner.run_plan import Plan
from reviewbench.support.failures import Failure, Stop
from reviewbench.support.interruption import on_interruption

_TICK_SECONDS = 0.1


class UnstoredRun(NamedTuple):
    slot: Slot
    run: Run
    review: Review


@dataclass
class UnstoredRuns:
    runs: list[UnstoredRun] = field(default_factory=list)
    """Those that a study would count, failed ones too, in the order of their slots."""
    cost_usd: float = 0
    """What is known of the cost of every attempt, counted or not."""
    stop: Failure | None = None
    """Why some runs were not made: a wrong key, the cap, an interruption."""


def run_unstored(
    plan: Plan,
    work: Iterable[tuple[Slot, Brief]],
    *,
    jobs: int = 1,
    cap: float | None = None,
    on_progress: Callable[[int], None] = lambda remaining: None,
) -> UnstoredRuns:
    """`plan` comes from `plan_of_arms`. The cap, which is the protocol's unless given, covers this work alone."""
    pending = deque(work)
    plan.slots = [slot for slot, _ in pending]
    plan.check()
    runner = _UnstoredRunner(plan, pending, jobs, plan.protocol.collection.spending_cap_usd if cap is None else cap)
    with on_interruption(runner.cancelled.set):
        return runner.run(on_progress)


class _UnstoredRunner:
    def __init__(self, plan: Plan, pending: deque[tuple[Slot, Brief]], jobs: int, cap: float | None) -> None:
        self._plan, self._pending, self._jobs = plan, pending, jobs
        self._budget = None if cap is None else Budget(plan, cap)
        self._active: dict[Slot, Attempt] = {}
        self._reruns: Counter[tuple[Slot, str]] = Counter()
        self._outcome = UnstoredRuns()
        self.cancelled = threading.Event()

    def run(self, on_progress: Callable[[int], None]) -> UnstoredRuns:
        outcome = self._outcome
        workers = Workers(min(self._jobs, len(self._pending)), self._perform)
        try:
            while (self._active or (self._pending and not outcome.stop)) and not self.cancelled.is_set():
                while attempt := self._next():
                    workers.start(attempt)
                for attempt in workers.finished(_TICK_SECONDS):
                    self._take(attempt)
                    on_progress(len(self._pending) + len(self._active))
            if self.cancelled.is_set():
                outcome.stop = Failure(Stop.INTERRUPTED, "interrupted")
            elif not self._pending:
                outcome.stop = None
        finally:
            self.cancelled.set()
            for attempt in self._active.values():
                clear_away(attempt.leftovers)
            workers.close()
        outcome.runs.sort(key=lambda made: made.slot)
        return outcome

    def _next(self) -> Attempt | None:
        if not self._pending or len(self._active) >= self._jobs or self._outcome.stop:
            return None
        slot, brief = self._pending[0]
        reviewer = self._plan.reviewers[slot.arm]
        described = self._plan.described(slot.arm, self._jobs)
        attempt = Attempt(slot, brief, reviewer.arm, described, self.cancelled, lambda _: None, self._afford)
        try:
            if self._budget and not self._budget.admit(attempt, self._active.values()):
                return None
        except Failure as failure:
            self._outcome.stop = failure
            return None
        self._pending.popleft()
        self._active[slot] = attempt
        return attempt

    def _perform(self, attempt: Attempt) -> Attempt:
        perform(self._plan.reviewers[attempt.slot.arm], attempt, self._plan.redact)
        return attempt

    def _afford(self, usd: float) -> None:
        if self._budget:
            self._budget.afford(usd, list(self._active.values()))

    def _take(self, attempt: Attempt) -> None:
        slot, failure, outcome = attempt.slot, attempt.review.failure, self._outcome
        del self._active[slot]
        run = attempt.record(failure)
        outcome.cost_usd += run.cost_usd or 0
        if self._budget:
            self._budget.cap.spent = outcome.cost_usd
        if failure and isinstance(failure.cause, Stop):
            outcome.stop = outcome.stop or Failure(failure.cause, f"arm '{run.arm}' on case '{run.case}': {failure}")
            self._pending.appendleft((slot, attempt.brief))
        elif failure and self._may_rerun(slot, failure):
            self._pending.appendleft((slot, attempt.brief))
        else:
            outcome.runs.append(UnstoredRun(slot, run, attempt.review))
            self._plan.learn_cost(run)
            if self._budget:
                outcome.stop = outcome.stop or unknown_cost(attempt, run)

    def _may_rerun(self, slot: Slot, failure: Failure) -> bool:
        for rule in self._plan.protocol.collection.exclusions:
            if rule.covers(failure):
                self._reruns[slot, rule.code] += 1
                return self._reruns[slot, rule.code] <= rule.reruns
        return False
