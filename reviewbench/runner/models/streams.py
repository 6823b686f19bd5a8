"""Puts a streamed reply together, as the plain reply that it stands for."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reviewbench.support.json_text import dig

_STREAM_START = re.compile(r"\s*(data|event|id|retry|):")
_DONE = "[DONE]"


def is_stream(text: str) -> bool:
    """By its form, because not every server gives the content type."""
    return bool(_STREAM_START.match(text))


def whole_completion(text: str) -> dict[str, Any] | None:
    """None if the stream broke off."""
    events = list(_events(text))
    if None in events:
        return None
    choices = [dig(event, "choices.0") for event in events]
    message = {name: "".join(_text(dig(each, f"delta.{name}")) for each in choices) for name in ("content", "refusal")}
    reason = _last(choices, "finish_reason")
    error = _last(events, "error") or _last(choices, "error")
    if not (reason or error or _DONE in events):
        return None
    return {
        "model": _last(events, "model"),
        "choices": [{"message": message, "finish_reason": reason}],
        "usage": _last(events, "usage") or _last(events, "x_groq.usage"),
        "error": error,
    }


def whole_message(text: str) -> dict[str, Any] | None:
    """The same for Anthropic, whose later counts of tokens replace the earlier ones."""
    events = list(_events(text))
    reason, error = _last(events, "delta.stop_reason"), _last(events, "error")
    if None in events or not (reason or error):
        return None
    usages = [dig(event, "message.usage") or dig(event, "usage") for event in events]
    counts = (count for usage in usages if isinstance(usage, dict) for count in usage.items())
    answer = "".join(_text(dig(event, "content_block.text") or dig(event, "delta.text")) for event in events)
    return {
        "model": _last(events, "message.model"),
        "content": [{"type": "text", "text": answer}],
        "stop_reason": reason,
        "usage": {name: value for name, value in counts if value is not None},
        "error": error,
    }


def _events(text: str) -> Iterator[Any]:
    """None for one that cannot be read, and so may have held part of the answer."""
    for event in re.sub(r"\r\n?", "\n", text).split("\n\n"):
        data = "\n".join(line.removeprefix("data:") for line in event.split("\n") if line.startswith("data:")).strip()
        if data:
            try:
                yield data if data == _DONE else json.loads(data)
            except (ValueError, RecursionError):
                yield None


def _last(events: list[Any], path: str) -> Any:
    return next(filter(None, (dig(event, path) for event in reversed(events))), None)


def _text(part: Any) -> str:
    return part if isinstance(part, str) else text_blocks(part)


def text_blocks(content: Any) -> str:
    blocks = content if isinstance(content, list) else []
    return "".join(str(block.get("text") or "") for block in blocks if dig(block, "type") == "text")
