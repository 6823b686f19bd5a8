"""Works through a plan. One thread does all the storing, in few transactions, while workers review."""

import threading
import time
from collections import deque
from collections.abc import Callable

from sqlalchemy import Connection

from reviewbench.domain.vocabulary import EventKind
from reviewbench.runner.attempt import Attempt, Slot
from reviewbench.runner.changed_arms import set_aside
from reviewbench.runner.dispatch.budget import Budget
from reviewbench.runner.dispatch.performing import perform
from reviewbench.runner.dispatch.recording import Recorder, RunSummary, is_done
from reviewbench.runner.dispatch.workers import Workers
from reviewbench.runner.processes import clear_away
from reviewbench.runner.run_holds import INTERRUPTION, Holds, is_abandoned, recover
from reviewbench.runner.run_plan import Plan, spent_so_far
from reviewbench.store.events import log_event
from reviewbench.store.study_store import results_changed
from reviewbench.support.failures import Failure, Stop

_TICK_SECONDS = 0.1
_HEARTBEAT_SECONDS = 1
_QUICK_SECONDS = 1
_GATHER_SECONDS = 0.05


class Runner:
    def __init__(self, plan: Plan, *, jobs: int = 1, cap: float | None = None) -> None:
        self._plan, self._jobs = plan, jobs
        cap = plan.protocol.collection.spending_cap_usd if cap is None else cap
        self._budget = None if cap is None else Budget(plan, cap)
        self._recorder = Recorder(plan, capped=cap is not None)
        self._holds = Holds()
        self._pending = deque(plan.slots)
        self._active: dict[Slot, Attempt] = {}
        self._doubted: list[Attempt] = []
        self._cancelled = threading.Event()
        self._is_interrupted = False
        self._renewed_at = time.monotonic()

    def interrupt(self) -> None:
        """Safe to call from a signal handler."""
        self._is_interrupted = True

    def run(self, on_progress: Callable[[int], None] = lambda remaining: None) -> RunSummary:
        self._plan.check()
        outcome, store = self._recorder.outcome, self._plan.store
        with store.write(changes_results=bool(self._plan.mended_arms)) as connection:
            set_aside(connection, self._plan.mended_arms)
            log_event(connection, EventKind.RUNNER, action="started", runs=len(self._pending), jobs=self._jobs)
        workers = Workers(min(self._jobs, len(self._pending)), self._perform)
        try:
            for attempt in self._step([]):
                workers.start(attempt)
            while (self._active or (self._pending and not outcome.stop)) and not self._is_interrupted:
                # While claimed runs keep the workers busy, results can gather into fewer transactions.
                if len(self._active) >= 2 * self._jobs:
                    time.sleep(_GATHER_SECONDS)
                finished = self._without_doubted(workers.finished(_TICK_SECONDS))
                if finished or time.monotonic() - self._renewed_at > _HEARTBEAT_SECONDS:
                    for attempt in self._step(finished):
                        workers.start(attempt)
                    on_progress(len(self._pending) + len(self._active))
        finally:
            self._abandon(workers)
            workers.close()
        outcome.remaining = len(self._pending)
        if not outcome.remaining:
            outcome.stop = None
        with store.write(changes_results=False) as connection:
            reason = outcome.stop.cause if outcome.stop else "finished"
            log_event(connection, EventKind.RUNNER, action="stopped", reason=reason, remaining=outcome.remaining)
        return outcome

    def _without_doubted(self, finished: list[Attempt]) -> list[Attempt]:
        """A failure is quicker than an answer. What looks like a slip waits for the arm's other attempts under way."""
        finished = [*self._doubted, *finished]
        under_way = self._active.keys() - {attempt.slot for attempt in finished}
        may_yet_answer = {slot.arm for slot in under_way} - self._plan.proven_arms
        self._doubted = [each for each in finished if each.may_be_a_slip and each.slot.arm in may_yet_answer]
        waiting = {each.slot for each in self._doubted}
        return [each for each in finished if each.slot not in waiting]

    def _step(self, finished: list[Attempt]) -> list[Attempt]:
        """Store what has finished and claim what comes next, in one transaction."""
        for attempt in finished:
            del self._active[attempt.slot]
        with self._plan.store.write(changes_results=not self._active) as connection:
            others = self._holds.of_others(connection)
            abandoned = [slot for slot, hold in others.items() if is_abandoned(hold)]
            recovered = [recover(connection, others.pop(slot)) for slot in abandoned]
            if finished or recovered:
                results_changed(connection)
                again = self._recorder.save(connection, finished, self._holds.own(connection), recovered)
                self._pending.extendleft(reversed(again))
                self._holds.release(connection, [attempt.slot for attempt in finished])
            if time.monotonic() - self._renewed_at > _HEARTBEAT_SECONDS:
                self._holds.renew(connection, self._active.values())
                self._renewed_at = time.monotonic()
            if self._budget:
                elsewhere = sum(hold.progress["run"]["cost_usd"] or 0 for hold in others.values())
                self._budget.cap.spent = spent_so_far(connection) + elsewhere
            return self._claim(connection, set(others), self._jobs + self._spare(finished))

    def _spare(self, finished: list[Attempt]) -> int:
        """Runs to claim ahead, where reviews are so quick that workers would otherwise wait on the database."""
        are_quick = finished and all((attempt.seconds() or 0) < _QUICK_SECONDS for attempt in finished)
        return self._jobs if are_quick and self._jobs >= 8 and not self._budget else 0

    def _claim(self, connection: Connection, taken: set[Slot], most: int) -> list[Attempt]:
        claimed, deferred = [], []
        while self._pending and len(self._active) < most and not self._recorder.outcome.stop:
            slot = self._pending.popleft()
            if slot in taken:
                deferred.append(slot)
            elif not is_done(connection, slot):
                attempt = self._attempt(connection, slot, len(taken))
                if not self._admits(attempt):
                    deferred.append(slot)
                    break
                self._active[slot] = attempt
                claimed.append(attempt)
        self._pending.extendleft(reversed(deferred))
        self._holds.take(connection, claimed)
        return claimed

    def _attempt(self, connection: Connection, slot: Slot, elsewhere: int) -> Attempt:
        reviewer = self._plan.reviewers[slot.arm]
        described = self._plan.described(slot.arm, self._jobs + elsewhere)
        brief = self._plan.brief(connection, slot.case_id)
        return Attempt(slot, brief, reviewer.arm, described, self._cancelled, self._checkpoint, self._afford)

    def _admits(self, attempt: Attempt) -> bool:
        try:
            return self._budget is None or self._budget.admit(attempt, self._active.values())
        except Failure as failure:
            self._recorder.stop(failure)
            return False

    def _perform(self, attempt: Attempt) -> Attempt:
        perform(self._plan.reviewers[attempt.slot.arm], attempt, self._plan.redact)
        return attempt

    def _checkpoint(self, attempt: Attempt) -> None:
        with self._plan.store.write(changes_results=False) as connection:
            if self._active.get(attempt.slot) is attempt:
                self._holds.renew(connection, [attempt])

    def _afford(self, usd: float) -> None:
        if self._budget:
            self._budget.afford(usd, list(self._active.values()))

    def _abandon(self, workers: Workers[Attempt, Attempt]) -> None:
        """Keep what finished, and exclude the rest with what it had spent."""
        if not (self._active or self._is_interrupted):
            return
        self._recorder.stop(Failure(Stop.INTERRUPTED, "interrupted"))
        finished = {attempt.slot: attempt for attempt in [*self._doubted, *workers.finished(0)]}
        self._cancelled.set()
        for slot, attempt in self._active.items():
            if slot not in finished:
                finished[slot] = attempt.cut_short(INTERRUPTION)
                clear_away(attempt.leftovers)
        self._step(list(finished.values()))
