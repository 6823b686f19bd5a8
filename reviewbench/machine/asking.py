"""Puts an inquiry's questions to its model, within the spending cap, and stores each reply as it comes."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.protocol.written_keys import refuse_written_keys
from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.outputs.spend import Spend, expected_cost
from reviewbench.machine.model_calls import Ended, ModelCall
from reviewbench.machine.questions import Inquiry, Question
from reviewbench.runner.dispatch.spending_cap import SpendingCap
from reviewbench.runner.dispatch.workers import Workers
from reviewbench.runner.models.providers import model_client
from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.events import log_event
from reviewbench.store.machine_answers import machine_spending, read_answers
from reviewbench.store.tables import machine_answers
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Failure, Stop

GRACE_SECONDS = 5.0
"""How long an interruption waits for replies that are already paid for."""

HOPELESS = 20
"""A model that fails this often, and has never answered, is not asked again in that run."""

_POLL_SECONDS = 0.1
_INTERRUPTION = Failure(Stop.INTERRUPTED, "the command was interrupted")


@dataclass
class AskingSummary:
    answered: Counter[Task] = field(default_factory=Counter)
    affected: Counter[Task] = field(default_factory=Counter)
    """Findings that were proposed for a merge, or suggested for a reference."""
    failures: Counter[str] = field(default_factory=Counter)
    """By cause."""
    cost_usd: float = 0
    unpriced: int = 0
    stop: Failure | None = None


class Asker:
    def __init__(self, inquiry: Inquiry, *, jobs: int = 1, cap: float | None = None) -> None:
        self._inquiry, self._jobs = inquiry, jobs
        cap = inquiry.settings.spending_cap_usd if cap is None else cap
        self._cap = SpendingCap(math.inf if cap is None else cap)
        self._client = model_client(inquiry.model)
        self._interrupted, self._abandoned = threading.Event(), threading.Event()
        self._active: dict[ModelCall, float] = {}
        """What each call in progress may cost."""
        self._dearest = 0.0
        self._outcome = AskingSummary()

    def check(self) -> None:
        """Raises UserError if it could not start."""
        role = "judge" if self._inquiry.model == self._inquiry.settings.judge else "assistant"
        refuse_written_keys(f"machine.{role}", self._inquiry.model)
        self._client.check()
        if self._cap.usd < math.inf and self._inquiry.model.prices is None:
            raise UserError("A spending cap needs the model's prices in study.toml.")

    def interrupt(self) -> None:
        self._interrupted.set()

    def run(self, advance: Callable[[int], None] = lambda _: None) -> AskingSummary:
        self.check()
        inquiry, self._advance = self._inquiry, advance
        tasks = Counter(question.task for question in inquiry.questions)
        with inquiry.store.write(changes_results=False) as connection:
            for task, number in tasks.items():
                log_event(connection, EventKind.MACHINE, task=task, model=inquiry.model.model, questions=number)
        with inquiry.store.read() as connection:
            self._cap.spent = machine_spending(connection)
            self._is_proven = any(read_answers(connection, task, model=inquiry.model.model) for task in tasks)
        self._workers: Workers[ModelCall, Ended] = Workers(self._jobs, self._make)
        with closing(self._workers):
            for question in inquiry.questions:
                if (call := self._admit(question)) is None:
                    break
                self._workers.start(call)
            self._finish()
        return self._outcome

    def _make(self, call: ModelCall) -> Ended:
        return call.make(self._client, self._abandoned)

    def _admit(self, question: Question) -> ModelCall | None:
        """Waits until the call may start. None if the work must stop."""
        outcome, model, prompt = self._outcome, self._inquiry.model, question.prompt()
        while not (outcome.stop or self._interrupted.is_set()):
            reserve = max(expected_cost(model, len(prompt)) or 0, self._dearest)
            try:
                is_affordable = self._cap.admits(reserve, reserve, self._active.values())
            except Failure as reached:
                outcome.stop = reached
                break
            # Calls go one by one until one has shown that the key works, and what a call costs.
            if is_affordable and len(self._active) < (self._jobs if outcome.answered else 1):
                call = ModelCall(question, prompt, Spend(model.prices))
                self._active[call] = reserve
                return call
            self._collect()
        return None

    def _finish(self) -> None:
        while self._active and not self._interrupted.is_set():
            self._collect()
        until = time.monotonic() + GRACE_SECONDS
        while self._active and time.monotonic() < until:
            self._collect()
        self._abandoned.set()
        self._store([call.end(_INTERRUPTION) for call in self._active])
        if self._interrupted.is_set():
            self._outcome.stop = _INTERRUPTION

    def _collect(self) -> None:
        self._store(self._workers.finished(_POLL_SECONDS))

    def _store(self, ended: list[Ended]) -> None:
        if not ended:
            return
        with self._inquiry.store.write() as connection:
            insert_rows(connection, machine_answers, [each.row(self._inquiry.model.model) for each in ended])
            for each in ended:
                question = each.call.question
                if question.act and not isinstance(each.result, Failure):
                    self._outcome.affected[question.task] += question.act(connection, each.result)
        for each in ended:
            self._count(each)
        self._advance(len(ended))

    def _count(self, ended: Ended) -> None:
        outcome, result = self._outcome, ended.result
        reserve = self._active.pop(ended.call)
        outcome.cost_usd += ended.cost_usd or 0
        outcome.unpriced += ended.cost_usd is None
        # A server that counts no tokens must not make the cap unreachable.
        self._cap.spent += reserve if ended.cost_usd is None else ended.cost_usd
        self._dearest = max(self._dearest, ended.cost_usd or 0)
        if not isinstance(result, Failure):
            outcome.answered[ended.call.question.task] += 1
            return
        outcome.failures[result.cause] += 1
        if isinstance(result.cause, Stop) or result.absent:
            outcome.stop = outcome.stop or result
        elif not (self._is_proven or outcome.answered) and outcome.failures.total() >= HOPELESS:
            outcome.stop = Failure(result.cause, f"the first {HOPELESS} calls all failed, the last because {result}")
