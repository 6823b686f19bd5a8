"""What every provider shares: keys, retries, and telling whose failure an error is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reviewbench.domain.protocol.arm_settings import ModelArm, ServedArm
from reviewbench.domain.protocol.written_keys import key_variables
from reviewbench.domain.vocabulary import CostBasis
from reviewbench.intake.outputs.spend import Spend
from reviewbench.intake.outputs.token_usage import INPUT_TOKENS
from reviewbench.runner.briefing.review_prompts import filled, named_keys
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.error_causes import cause_of
from reviewbench.support.http.keys import Redactor, read_key
from reviewbench.support.http.transport import Response, Transient, Transport, with_retries
from reviewbench.support.json_text import dig

_SMALLEST_CONTEXT = 1024
_TOKEN_BOUNDARIES = re.compile(r"[^\W\d_]+|\d+|\n\s*")
"""Tokenizers give each word, number and line break at least one token."""


@dataclass
class Reply:
    text: str
    model: str | None = None
    """The model that answered."""
    tokens: dict[str, float] = field(default_factory=dict)
    cost_usd: float | None = None
    """What the server said that it cost."""
    cost_basis: CostBasis = CostBasis.BILLED
    failure: Failure | None = None
    """An answer that was cut off or refused is still paid for."""

    def refuse_truncation(self, prompt: str) -> None:
        """Ollama drops what does not fit, and only its count of tokens shows it."""
        read = sum(self.tokens.get(name, 0) for name in INPUT_TOKENS)
        if read < _SMALLEST_CONTEXT or len(prompt.encode(errors="replace")) < 4.5 * read:
            return
        # It keeps a whole context, or half of one and a few tokens from the start.
        fills_a_context = any(-2 <= read - 2**power <= 4 for power in range(10, 22))
        if fills_a_context or read < len(_TOKEN_BOUNDARIES.findall(prompt)):
            raise Failure(Cause.TOO_LARGE, f"the server read only {read:,.0f} tokens of {len(prompt):,} characters")


class Client(ABC):
    url: str

    def __init__(self, arm: ServedArm, redact: Redactor | None = None) -> None:
        self.arm = arm
        self._redact = redact or Redactor(key_variables(arm))

    def ask(self, prompt: str, spend: Spend, deadline: Deadline | None = None) -> Reply:
        """Look at the reply's `failure`. Raises Failure if there was no answer. `spend` gains every try's cost."""
        return self.post(self.body(prompt, named_keys(self.arm)), len(prompt), spend, deadline)

    def post(
        self, body: dict[str, Any], length: int, spend: Spend, deadline: Deadline | None = None, diff: str = ""
    ) -> Reply:
        """`diff` is the change under review, which the reply may quote."""
        limit = deadline or Deadline(self.arm.timeout_seconds)
        transport = Transport(filled(self.headers(self.key()), named_keys(self.arm)), self._redact.sparing(diff))
        return with_retries(
            lambda: self._once(transport, body, length, spend, limit),
            self.arm.retries,
            limit,
            lambda seconds: spend.count(retries=1, retry_wait_seconds=seconds),
        )

    def check(self) -> None:
        """Raises UserError if a key is missing."""
        self.key()
        named_keys(self.arm)

    def key(self) -> str | None:
        return read_key(self.arm.api_key_env) if self.arm.api_key_env else None

    def headers(self, key: str | None) -> dict[str, str]:
        name = self.arm.api_key_header or "Authorization"
        signed = {name: f"Bearer {key}" if name.lower() == "authorization" else key} if key else {}
        return self.arm.headers | signed

    @abstractmethod
    def body(self, prompt: str, keys: Mapping[str, str]) -> dict[str, Any]:
        """`keys` holds the values of the `{env:NAME}` placeholders."""

    @abstractmethod
    def read(self, response: Response) -> Reply: ...

    def _exchange(self, transport: Transport, body: dict[str, Any], deadline: Deadline) -> Response:
        return transport.send(self.url, deadline, body=body)

    def _once(self, transport: Transport, body: Any, length: int, spend: Spend, deadline: Deadline) -> Reply:
        deadline.remaining()
        spend.unanswered.append(length)
        try:
            response = self._exchange(transport, body, deadline)
        except Transient as failure:
            if not failure.unanswered:
                spend.unanswered.pop()
            raise
        spend.unanswered.pop()
        error = _error_in(response)
        if error and not dig(response.body, "usage"):
            raise error
        reply = self.read(response)
        # A service may take any number of turns behind one request.
        turns = {"model_turns": 1} if isinstance(self.arm, ModelArm) else {}
        spend.charge(reply.tokens | turns, reply.cost_usd, reply.cost_basis)
        if error:
            raise error
        if isinstance(reply.failure, Transient):
            raise reply.failure
        return reply


def _error_in(response: Response) -> Failure | None:
    status = response.status
    if status < 300:
        # OpenRouter has sent its 200 before the model fails.
        error = dig(response.body, "error") or dig(response.body, "choices.0.error")
        if not error:
            return None
        code = str(dig(error, "code"))
        status = int(code) if code.isdecimal() and len(code) == 3 else 502
    cause = cause_of(status, response.text) or Cause.REJECTED
    should_retry = response.headers.get("x-should-retry")
    if cause in (Cause.RATE_LIMIT, Cause.SERVER_ERROR) and should_retry != "false":
        return response.transient(Cause(cause))
    absent = status in (404, 405) or status // 100 == 3
    return Failure(cause, response.complaint(), output=response.text, absent=absent, slip=cause == Cause.REJECTED)
