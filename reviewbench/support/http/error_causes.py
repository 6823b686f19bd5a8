"""Whose failure a model provider's error is, whether it came to us or an agent passed it on."""

import re

from reviewbench.support.failures import Cause, Stop

_EMPTY_ACCOUNT = re.compile(
    r"insufficient_quota|enforced_spend_limit_reached|billing_error|billing_hard_limit|credit balance is too low"
    r"|reached your specified [\w ]*usage limit|usage.limit.reached|hit your [\w -]*limit",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(r"(invalid|incorrect).api.key|API_KEY_INVALID|API key not valid|authentication_error", re.I)
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|request.too.large|(prompt|input) (is )?too long"
    r"|maximum (context|prompt) length|exceeds the maximum number of tokens|input tokens exceed"
    r"|(exceed|longer than)[\w' ]{0,30} context (length|limit|size|window)",
    re.IGNORECASE,
)
_MODERATED = re.compile(r"content_filter|content_policy|moderation|flagged", re.IGNORECASE)


def cause_of(status: int | None, text: str) -> Cause | Stop | None:
    """The words come before the status: OpenAI answers 429 to a request that no wait would make small enough."""
    if status == 402 or _EMPTY_ACCOUNT.search(text):
        return Stop.EMPTY_ACCOUNT
    if status in (400, 403) and _MODERATED.search(text):
        return Cause.REFUSED
    if status in (401, 403) or _WRONG_KEY.search(text):
        return Stop.WRONG_KEY
    if status == 413 or _OVERFLOW.search(text):
        return Cause.TOO_LARGE
    if status is None:
        return None
    if status == 429:
        return Cause.RATE_LIMIT
    return Cause.SERVER_ERROR if status in (408, 409) or status >= 500 else Cause.REJECTED
