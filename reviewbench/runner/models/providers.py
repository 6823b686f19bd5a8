"""Chat completions, and Anthropic's messages."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar
from urllib.parse import urlsplit, urlunsplit

from reviewbench.domain.protocol.arm_settings import AnthropicArm, ModelArm
from reviewbench.intake.outputs.token_usage import anthropic_tokens, billed_usd, openai_tokens
from reviewbench.runner.briefing.review_prompts import filled
from reviewbench.runner.models.client import Client, Reply
from reviewbench.runner.models.streams import is_stream, text_blocks, whole_completion, whole_message
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.keys import Redactor, read_key
from reviewbench.support.http.transport import Response, Transient, Transport
from reviewbench.support.json_text import dig

# The newer version refuses `temperature`.
ANTHROPIC_VERSION = "2023-06-01"
USUAL_KEYS = {"api.openai.com": "OPENAI_API_KEY", "api.anthropic.com": "ANTHROPIC_API_KEY"}
_FINISHED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_ABOUT_STREAMING = re.compile(r"\bstream", re.IGNORECASE)
_REFUSALS = ("content_filter", "refusal")
_PROVIDER_FAULTS = ("error", "insufficient_system_resource")


class ModelClient(Client):
    arm: ModelArm
    endpoint: str
    streaming: ClassVar[dict[str, Any]]
    """The fields that ask for a stream."""

    def __init__(self, arm: ModelArm, redact: Redactor | None = None) -> None:
        super().__init__(arm, redact)
        parts = urlsplit(arm.base_url)
        self.host = parts.hostname or ""
        self.url = urlunsplit(parts._replace(path=self._root(parts.path.rstrip("/")) + self.endpoint))
        self._streams = bool(arm.extra_body.get("stream", True))

    def key(self) -> str | None:
        return super().key() or (read_key(USUAL_KEYS[self.host]) if self.host in USUAL_KEYS else None)

    def body(self, prompt: str, keys: Mapping[str, str]) -> dict[str, Any]:
        extra: dict[str, Any] = filled(self.arm.extra_body, keys)
        return self._request(prompt) | (self.streaming if self._streams else {}) | extra

    @abstractmethod
    def _request(self, prompt: str) -> dict[str, Any]: ...

    @abstractmethod
    def _whole(self, stream: str) -> dict[str, Any] | None: ...

    def _exchange(self, transport: Transport, body: dict[str, Any], deadline: Deadline) -> Response:
        response = super()._exchange(transport, body, deadline)
        # Some servers refuse `stream_options`, and OpenAI streams some models only to verified organisations.
        if body.get("stream") and response.status in (400, 403, 422) and _ABOUT_STREAMING.search(response.complaint()):
            plain = {name: value for name, value in body.items() if name not in self.streaming}
            response = super()._exchange(transport, plain, deadline)
            self._streams = response.status >= 300
        if response.status >= 300 or not is_stream(response.text):
            return response
        if (whole := self._whole(response.text)) is None:
            failure = Transient(Cause.CONNECTION, "the stream broke off before the answer ended")
            failure.unanswered = True
            raise failure
        # A key may have been spread over several events.
        return replace(response, text=transport.redact(json.dumps(whole, ensure_ascii=False)))

    def _root(self, path: str) -> str:
        return path.removesuffix(self.endpoint)


class OpenAIClient(ModelClient):
    endpoint = "/chat/completions"
    streaming: ClassVar[dict[str, Any]] = {"stream": True, "stream_options": {"include_usage": True}}

    def _whole(self, stream: str) -> dict[str, Any] | None:
        return whole_completion(stream)

    def _request(self, prompt: str) -> dict[str, Any]:
        arm = self.arm
        system = [{"role": "system", "content": arm.system}] if arm.system else []
        # OpenAI's reasoning models refuse `max_tokens`, and several other servers read nothing else.
        is_openai = self.host.endswith(("api.openai.com", ".azure.com"))
        settings = {
            "max_completion_tokens" if is_openai else "max_tokens": arm.max_tokens,
            "temperature": arm.temperature,
            "reasoning_effort": arm.reasoning,
        }
        messages = [*system, {"role": "user", "content": prompt}]
        return {"model": arm.model, "messages": messages} | _given(settings)

    def read(self, response: Response) -> Reply:
        body, choice = response.body, dig(response.body, "choices.0")
        content, refusal = dig(choice, "message.content"), dig(choice, "message.refusal")
        text = content if isinstance(content, str) else text_blocks(content)
        reply = Reply(text, _model(body), openai_tokens(dig(body, "usage")), billed_usd(dig(body, "usage")))
        if refusal:
            reply.failure = Failure(Cause.REFUSED, f"the model refused: {refusal}", output=response.text)
        else:
            reply.failure = _unfinished(dig(choice, "finish_reason"), text, response)
        return reply


class AnthropicClient(ModelClient):
    endpoint = "/v1/messages"
    streaming: ClassVar[dict[str, Any]] = {"stream": True}

    def headers(self, key: str | None) -> dict[str, str]:
        signed = super().headers(key) if self.arm.api_key_header or not key else self.arm.headers | {"x-api-key": key}
        return {"anthropic-version": ANTHROPIC_VERSION} | signed

    def _whole(self, stream: str) -> dict[str, Any] | None:
        return whole_message(stream)

    def _request(self, prompt: str) -> dict[str, Any]:
        arm = self.arm
        settings = {
            "max_tokens": arm.max_tokens,
            "system": arm.system,
            "temperature": arm.temperature,
            "output_config": arm.reasoning and {"effort": arm.reasoning},
        }
        return {"model": arm.model, "messages": [{"role": "user", "content": prompt}]} | _given(settings)

    def read(self, response: Response) -> Reply:
        body = response.body
        reply = Reply(text_blocks(dig(body, "content")), _model(body), anthropic_tokens(dig(body, "usage")))
        reply.failure = _unfinished(dig(body, "stop_reason"), reply.text, response)
        return reply

    def _root(self, path: str) -> str:
        return super()._root(path).removesuffix("/v1")


def model_client(arm: ModelArm, redact: Redactor | None = None) -> ModelClient:
    return AnthropicClient(arm, redact) if isinstance(arm, AnthropicArm) else OpenAIClient(arm, redact)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _model(body: Any) -> str | None:
    return name if isinstance(name := dig(body, "model"), str) else None


def _unfinished(reason: Any, text: str, response: Response) -> Failure | None:
    output = None if text.strip() else response.text
    if reason in _PROVIDER_FAULTS:
        return Transient(Cause.SERVER_ERROR, f"the answer ended with '{reason}'", output=response.text)
    if reason and reason not in _FINISHED:
        cause = Cause.REFUSED if reason in _REFUSALS else Cause.CUT_OFF
        return Failure(cause, f"the answer ended with '{reason}'", output=output)
    return None if text.strip() else Failure(Cause.UNPARSEABLE, "the reply holds no answer", output=output)
