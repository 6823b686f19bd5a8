"""One call to the model: what it should cost, and what came of it."""

import threading
import time
from dataclasses import dataclass, field

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.intake.outputs.spend import Spend
from reviewbench.machine.question_prompts import reply_object
from reviewbench.machine.questions import Answer, Question
from reviewbench.runner.models.client import Client, Reply
from reviewbench.store.engine.bulk_rows import Values
from reviewbench.store.machine_answers import FAILURE
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.json_text import encodable
from reviewbench.support.writing.phrases import excerpt

_MESSAGE_CHARACTERS = 300


@dataclass(eq=False)
class ModelCall:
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
        reply.refuse_truncation(self.prompt)
        try:
            return self.question.read(reply_object(reply.text))
        except ValidationError as error:
            raise Failure(Cause.UNPARSEABLE, explain(error)) from error
        except ValueError as error:
            raise Failure(Cause.UNPARSEABLE, str(error)) from error


@dataclass(frozen=True)
class Ended:
    call: ModelCall
    result: Answer | Failure
    cost_usd: float | None

    def row(self, model: str) -> Values:
        question, result = self.call.question, self.result
        task: str = question.task
        if isinstance(result, Failure):
            message = encodable(excerpt(result, _MESSAGE_CHARACTERS))
            task, result = FAILURE, {"task": task, "cause": result.cause, "message": message}
        subject = {"case_id": question.case_id, "finding_id": question.finding_id, "run_id": question.run_id}
        return subject | {"task": task, "model": model, "answer": result, "cost_usd": self.cost_usd, "at": time.time()}
