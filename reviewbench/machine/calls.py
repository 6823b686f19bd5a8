"""One call to the model: what it should cost, and what came of it."""

import threading
import time
from dataclasses import dataclass, field

from pydantic import ValidationError

from reviewbench.domain.arms import ModelArm
from reviewbench.domain.failures import Cause, Failure
from reviewbench.domain.fields import explain
from reviewbench.domain.phrases import excerpt
from reviewbench.intake.outputs.usage import INPUT_TOKENS
from reviewbench.intake.remote.deadline import Deadline
from reviewbench.machine.prompts import reply_object
from reviewbench.machine.questions import Answer, Question
from reviewbench.runner.budget import ANSWER_TOKENS
from reviewbench.runner.models.client import Client, Reply
from reviewbench.runner.reviewers.served import was_truncated
from reviewbench.runner.spend import Spend, guessed_cost
from reviewbench.store.machine_answers import FAILURE
from reviewbench.store.rows import Values

_MESSAGE_CHARACTERS = 300


def expected_cost(model: ModelArm, prompt: str) -> float | None:
    if model.prices and (model.prices.per_run is not None or model.prices.per_hour == 0):
        return model.prices.per_run or 0
    return guessed_cost(model.prices, len(prompt), min(model.max_tokens or ANSWER_TOKENS, ANSWER_TOKENS))


@dataclass(eq=False)
class Call:
    question: Question
    prompt: str
    spend: Spend
    began: float = field(default_factory=time.monotonic)

    def make(self, client: Client, cancelled: threading.Event) -> "Ended":
        try:
            reply = client.ask(self.prompt, self.spend, Deadline(client.arm.timeout_seconds, cancelled))
            return self.end(self._read(reply))
        except Failure as failure:
            return self.end(failure)

    def end(self, result: Answer | Failure) -> "Ended":
        return Ended(self, result, self.spend.cost(time.monotonic() - self.began).usd)

    def _read(self, reply: Reply) -> Answer:
        if reply.failure:
            raise reply.failure
        if was_truncated(self.prompt, sum(reply.tokens.get(name, 0) for name in INPUT_TOKENS)):
            raise Failure(Cause.TOO_LARGE, "the server read only a part of the prompt")
        try:
            return self.question.read(reply_object(reply.text))
        except ValidationError as error:
            raise Failure(Cause.UNPARSEABLE, explain(error)) from error
        except ValueError as error:
            raise Failure(Cause.UNPARSEABLE, str(error)) from error


@dataclass(frozen=True)
class Ended:
    call: Call
    result: Answer | Failure
    cost_usd: float | None

    def row(self, model: str) -> Values:
        question, result = self.call.question, self.result
        task: str = question.task
        if isinstance(result, Failure):
            message = excerpt(result, _MESSAGE_CHARACTERS).encode(errors="replace").decode()
            task, result = FAILURE, {"task": task, "cause": result.cause, "message": message}
        subject = {"case_id": question.case_id, "finding_id": question.finding_id, "run_id": question.run_id}
        return subject | {"task": task, "model": model, "answer": result, "cost_usd": self.cost_usd, "at": time.time()}
