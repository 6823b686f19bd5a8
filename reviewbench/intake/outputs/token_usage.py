"""Token counts, recast so that no token is in two of them. A count that was not reported is absent."""

from typing import Any

from reviewbench.support.json_text import dig

INPUT_TOKENS = ("uncached_input_tokens", "cached_input_tokens", "cache_write_tokens")
OUTPUT_TOKENS = ("output_tokens", "reasoning_tokens")
_TICKS_PER_DOLLAR = 1e10


def amount(value: Any, *paths: str) -> float | None:
    """The first of these that is a sound number."""
    for path in paths:
        found = dig(value, path)
        if type(found) in (int, float) and 0 <= found < 1e15:
            return float(found)
    return None


def known(**metrics: float | None) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if value is not None}


def openai_tokens(usage: Any) -> dict[str, float]:
    """Chat completions and Codex both count cached tokens within input, and reasoning within output."""
    sent, received = amount(usage, "prompt_tokens", "input_tokens"), amount(usage, "completion_tokens", "output_tokens")
    cached = amount(usage, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_input_tokens")
    written = amount(usage, "prompt_tokens_details.cache_write_tokens", "cache_write_input_tokens")
    reasoning = amount(usage, "completion_tokens_details.reasoning_tokens", "reasoning_output_tokens")
    total = amount(usage, "total_tokens")
    # Gemini and xAI leave thinking out of the output, and count it only in the total.
    if sent is not None and received is not None and total is not None and total > sent + received:
        reasoning, received = total - sent - received, total - sent
    return known(
        uncached_input_tokens=sent and max(sent - (cached or 0) - (written or 0), 0),
        cached_input_tokens=cached,
        cache_write_tokens=written,
        output_tokens=received and max(received - (reasoning or 0), 0),
        reasoning_tokens=reasoning,
    )


def anthropic_tokens(usage: Any) -> dict[str, float]:
    """Input leaves out the cache's tokens. Output includes thinking."""
    received = amount(usage, "output_tokens", "outputTokens")
    thinking = amount(usage, "output_tokens_details.thinking_tokens", "thinkingTokens")
    return known(
        uncached_input_tokens=amount(usage, "input_tokens", "inputTokens"),
        cached_input_tokens=amount(usage, "cache_read_input_tokens", "cacheReadInputTokens"),
        cache_write_tokens=amount(usage, "cache_creation_input_tokens", "cacheCreationInputTokens"),
        output_tokens=received and max(received - (thinking or 0), 0),
        reasoning_tokens=thinking,
    )


def gemini_tokens(tokens: Any) -> dict[str, float]:
    """As Gemini's command line gives them. The prompt includes the cache's tokens, and nothing else overlaps."""
    sent, cached = amount(tokens, "prompt"), amount(tokens, "cached")
    return known(
        uncached_input_tokens=sent and max(sent - (cached or 0), 0) + (amount(tokens, "tool") or 0),
        cached_input_tokens=cached,
        output_tokens=amount(tokens, "candidates"),
        reasoning_tokens=amount(tokens, "thoughts"),
    )


def billed_usd(usage: Any) -> float | None:
    """What OpenRouter or xAI says that a completion cost."""
    if (ticks := amount(usage, "cost_in_usd_ticks")) is not None:
        return ticks / _TICKS_PER_DOLLAR
    cost = amount(usage, "cost")
    if not dig(usage, "is_byok"):
        return cost
    # With the user's own key, `cost` is only OpenRouter's fee, and the provider bills the rest.
    upstream = amount(usage, "cost_details.upstream_inference_cost")
    return None if upstream is None else upstream + (cost or 0)
