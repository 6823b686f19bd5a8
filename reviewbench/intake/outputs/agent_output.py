"""What `claude -p --output-format json` and `codex exec --json` print."""

import json
import re
from typing import Any

from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.review import Review, add_metrics
from reviewbench.intake.outputs.token_usage import amount, anthropic_tokens, known, openai_tokens
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.json_text import dig

_CODEX_TOOLS = ("command_execution", "mcp_tool_call", "web_search", "file_change")
# Agents report their provider's errors as text.
_ERRORS: list[tuple[str, Cause | Stop]] = [
    (r"invalid api key|incorrect api key|authentication_error|401 unauthorized|not logged in", Stop.WRONG_KEY),
    (r"credit balance is too low|insufficient_quota|quota exceeded|exceeded your current quota", Stop.EMPTY_ACCOUNT),
    (r"usage limit reached|hit your (usage )?limit", Stop.EMPTY_ACCOUNT),
    (r"rate.limit|429 too many", Cause.RATE_LIMIT),
    (r"overloaded|(api error|status):? 5\d\d", Cause.SERVER_ERROR),
    (r"prompt is too long|context window", Cause.TOO_LARGE),
    (r"error_max_", Cause.CUT_OFF),
]


def read_claude(events: list[Any], *, prose: Prose) -> Review:
    result = next((event for event in reversed(events) if dig(event, "type") == "result"), None)
    if result is None:
        return Review(failure=_failure("the agent ended without a result"))
    if result.get("is_error") or result.get("subtype", "success") != "success":
        review = Review(failure=_failure(f"{result.get('subtype')}: {result.get('result') or result.get('errors')}"))
    elif result.get("stop_reason") in ("max_tokens", "refusal"):
        cause = Cause.REFUSED if result["stop_reason"] == "refusal" else Cause.CUT_OFF
        review = Review(failure=Failure(cause, f"the answer ended with '{result['stop_reason']}'"))
    elif result.get("structured_output") is not None:
        review = read_answer(
            json.dumps(result["structured_output"], ensure_ascii=False),
            prose=prose if prose is Prose.WHOLE else Prose.FAILS,
        )
    else:
        review = read_answer(str(result.get("result") or ""), prose=prose)

    # `usage` leaves out subagents, and `modelUsage` has everything.
    by_model = result["modelUsage"] if isinstance(result.get("modelUsage"), dict) else {}
    for tokens in [*filter(None, map(anthropic_tokens, by_model.values()))] or [anthropic_tokens(result.get("usage"))]:
        add_metrics(review.metrics, tokens)
    review.metrics |= known(model_turns=amount(result, "num_turns")) | _claude_tools(events)
    review.model = max(by_model, key=lambda name: amount(by_model[name], "costUSD", "outputTokens") or 0, default=None)
    review.cost_usd = amount(result, "total_cost_usd")
    return review


def read_codex(events: list[Any], *, prose: Prose) -> Review:
    items = [event["item"] for event in events if dig(event, "type") == "item.completed" and dig(event, "item.type")]
    turns = [event for event in events if dig(event, "type") == "turn.completed"]
    failed = [event for event in events if dig(event, "type") == "turn.failed"]
    if failed or not turns:
        said = dig((failed or events)[-1], "error.message") or dig(events[-1], "message")
        review = Review(failure=_failure(str(said or "the agent did not finish its turn")))
    else:
        answers = [item.get("text") for item in items if item["type"] == "agent_message"]
        review = read_answer(str(answers[-1] or "") if answers else "", prose=prose)
    for turn in turns:
        add_metrics(review.metrics, openai_tokens(turn.get("usage")))
    calls = [item for item in items if item["type"] in _CODEX_TOOLS]
    failures = sum(call.get("status") == "failed" or bool(call.get("exit_code")) for call in calls)
    review.metrics |= {"model_tool_calls": len(calls), "model_tool_failures": failures}
    return review


def _claude_tools(events: list[Any]) -> dict[str, float]:
    """Only the verbose output shows tool calls."""
    contents = [content for event in events if isinstance(content := dig(event, "message.content"), list)]
    blocks = [block for content in contents for block in content]
    if not blocks:
        return {}
    return {
        "model_tool_calls": sum(dig(block, "type") == "tool_use" for block in blocks),
        "model_tool_failures": sum(bool(dig(block, "is_error")) for block in blocks),
    }


def _failure(message: str) -> Failure:
    causes = (cause for pattern, cause in _ERRORS if re.search(pattern, message, re.IGNORECASE))
    return Failure(next(causes, Cause.CRASHED), message)
