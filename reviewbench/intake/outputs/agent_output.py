"""The JSON that the `claude`, `codex` and `gemini` command lines print."""

import json
import re
from typing import Any

from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.review import Review, add_metrics
from reviewbench.intake.outputs.token_usage import amount, anthropic_tokens, gemini_tokens, known, openai_tokens
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.http.error_causes import cause_of
from reviewbench.support.json_text import dig

_CODEX_TOOLS = ("command_execution", "mcp_tool_call", "web_search", "file_change")
_STATUS = re.compile(r"""(?:api error|status|"code"):? ?([45]\d\d)\b""", re.IGNORECASE)
# The agents' own words for errors whose status they leave out.
_ERRORS: list[tuple[str, Cause | Stop]] = [
    (r"not logged in|401 unauthorized", Stop.WRONG_KEY),
    (r"quota exceeded|exceeded your current quota|exhausted your daily quota", Stop.EMPTY_ACCOUNT),
    (r"model_not_found|ModelNotFound|model.{0,80} (does not exist|is not found|is not supported)", Stop.SETUP),
    (r"rate.limit|429 too many", Cause.RATE_LIMIT),
    (r"overloaded|experiencing high demand|at capacity", Cause.SERVER_ERROR),
    (r"connection.(failed|refused|error)|stream disconnected|error sending request|fetch failed", Cause.CONNECTION),
    (r"context window", Cause.TOO_LARGE),
    (r"error_max_|TurnLimited", Cause.CUT_OFF),
]


def read_claude(events: list[Any], *, prose: Prose) -> Review:
    result = next((event for event in reversed(events) if dig(event, "type") == "result"), None)
    if result is None:
        return Review(failure=_failure("the agent ended without a result"))
    if result.get("stop_reason") in ("max_tokens", "refusal"):
        cause = Cause.REFUSED if result["stop_reason"] == "refusal" else Cause.CUT_OFF
        review = Review(failure=Failure(cause, f"the answer ended with '{result['stop_reason']}'"))
    elif result.get("is_error") or result.get("subtype", "success") != "success":
        kind = result.get("api_error") or result.get("api_error_type") or result.get("subtype")
        said = f"{kind}: {result.get('result') or result.get('errors')}"
        review = Review(failure=_failure(said, amount(result, "api_error_status")))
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
        # `codex review` reports zeros, whatever it used.
        if any((tokens := openai_tokens(turn.get("usage"))).values()):
            add_metrics(review.metrics, tokens)
    calls = [item for item in items if item["type"] in _CODEX_TOOLS]
    failures = sum(call.get("status") == "failed" or bool(call.get("exit_code")) for call in calls)
    review.metrics |= {"model_tool_calls": len(calls), "model_tool_failures": failures}
    return review


def is_gemini(value: Any) -> bool:
    if not isinstance(value, dict) or "type" in value:
        return False
    return isinstance(dig(value, "stats.models"), dict) or bool(value.get("session_id") and dig(value, "error.type"))


def read_gemini(events: list[Any], *, prose: Prose) -> Review:
    result = events[-1]
    if error := result.get("error"):
        review = Review(failure=_failure(f"{dig(error, 'type')}: {dig(error, 'message')}", amount(error, "code")))
    else:
        review = read_answer(str(result.get("response") or ""), prose=prose)
    by_model = models if isinstance(models := dig(result, "stats.models"), dict) else {}
    for used in by_model.values():
        add_metrics(review.metrics, gemini_tokens(dig(used, "tokens")))
        add_metrics(review.metrics, known(model_turns=amount(used, "api.totalRequests")))
    tools = dig(result, "stats.tools")
    review.metrics |= known(
        model_tool_calls=amount(tools, "totalCalls"), model_tool_failures=amount(tools, "totalFail")
    )
    review.model = max(by_model, key=lambda name: amount(by_model[name], "tokens.total") or 0, default=None)
    return review


def failure_in_log(log: str) -> Failure | None:
    """`gemini` ends its standard error with the report of a failure, and prints nothing else."""
    try:
        report = json.loads("{" + f"\n{log}".rpartition("\n{")[2])
    except (ValueError, RecursionError):
        return None
    return read_gemini([report], prose=Prose.FAILS).failure if is_gemini(report) else None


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


def _failure(message: str, reported: float | None = None) -> Failure:
    quoted = _STATUS.search(message)
    status = int(reported) if reported and 400 <= reported < 600 else int(quoted[1]) if quoted else None
    cause = Stop.SETUP if status == 404 else cause_of(status, message)
    if cause in (None, Cause.REJECTED, Cause.RATE_LIMIT):
        worded = (meant for pattern, meant in _ERRORS if re.search(pattern, message, re.IGNORECASE))
        cause = next(worded, cause)
    return Failure(cause or Cause.CRASHED, message, slip=cause in (None, Cause.REJECTED))
