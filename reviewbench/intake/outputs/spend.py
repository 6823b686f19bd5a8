"""What a piece of work has used, and what that cost."""

from dataclasses import dataclass, field
from typing import NamedTuple

from reviewbench.domain.protocol.arm_settings import DrivenArm, Prices
from reviewbench.domain.vocabulary import CostBasis
from reviewbench.intake.outputs.review import add_metrics
from reviewbench.support.writing.phrases import counted

CHARACTERS_PER_TOKEN = 3.5
"""A rough figure for code, used only where no server has counted."""

_ANSWER_TOKENS = 1000
"""The length of an answer, until one has been seen."""


class Cost(NamedTuple):
    usd: float | None = None
    basis: CostBasis | None = None
    price_basis: str | None = None


def token_cost(prices: Prices | None, tokens: dict[str, float]) -> float | None:
    if prices is None or prices.input is None or prices.output is None:
        return None
    if not {"uncached_input_tokens", "output_tokens"} <= tokens.keys():
        return None
    rates = {
        "uncached_input_tokens": prices.input,
        "cached_input_tokens": prices.input if prices.cached_input is None else prices.cached_input,
        "cache_write_tokens": prices.input if prices.cache_write is None else prices.cache_write,
        "output_tokens": prices.output,
        "reasoning_tokens": prices.output,
    }
    return sum(tokens.get(name, 0) * rate for name, rate in rates.items()) / 1e6


def guessed_cost(prices: Prices | None, characters: int, output_tokens: int = 0) -> float | None:
    tokens = {"uncached_input_tokens": characters / CHARACTERS_PER_TOKEN, "output_tokens": output_tokens}
    return token_cost(prices, tokens)


def expected_cost(arm: DrivenArm, characters: int, requests: int = 1) -> float | None:
    """From the arm's prices alone, for prompts of this length in all."""
    if arm.prices and (arm.prices.per_run is not None or arm.prices.per_hour == 0):
        return arm.prices.per_run or 0
    answer = min(getattr(arm, "max_tokens", None) or _ANSWER_TOKENS, _ANSWER_TOKENS)
    return guessed_cost(arm.prices, characters, answer * requests)


@dataclass
class Spend:
    prices: Prices | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    charges: list[Cost] = field(default_factory=list)
    """One for each answer. A request that was turned away costs nothing."""
    unanswered: list[int] = field(default_factory=list)
    """The length of each request that was sent and has had no reply. It is probably charged for."""
    is_unmetered: bool = False
    """A program is at work, and has not yet said what it used."""

    def count(self, **metrics: float) -> None:
        add_metrics(self.metrics, metrics)

    def charge(self, metrics: dict[str, float], reported: float | None, basis: CostBasis) -> None:
        """A bill comes first, then the lead's prices, then the reviewer's own estimate."""
        self.count(**metrics)
        self.is_unmetered = False
        priced = token_cost(self.prices, metrics)
        if reported is not None and (basis == CostBasis.BILLED or priced is None):
            self.charges.append(Cost(reported, basis, "reported by the reviewer"))
        else:
            self.charges.append(Cost(priced, CostBasis.ESTIMATED, self._listed("USD per million tokens")))

    def cost(self, seconds: float = 0) -> Cost:
        charges, unanswered, prices = list(self.charges), list(self.unanswered), self.prices
        is_billed = bool(charges) and all(charge.basis == CostBasis.BILLED for charge in charges)
        if prices and prices.input is None and not is_billed:
            usd = prices.per_run or (prices.per_hour or 0) * seconds / 3600
            return Cost(usd, CostBasis.ESTIMATED, self._listed("USD"))
        if self.is_unmetered or any(charge.usd is None for charge in charges) or not (charges or prices):
            return Cost()
        usd = sum(charge.usd or 0 for charge in charges) + (guessed_cost(prices, sum(unanswered)) or 0)
        bases = list(dict.fromkeys(charge.price_basis or "" for charge in charges))
        if unanswered:
            treated = "priced by length" if prices else "not included"
            bases.append(f"{counted(len(unanswered), 'unanswered request')} {treated}")
        basis = CostBasis.BILLED if is_billed and not unanswered else CostBasis.ESTIMATED
        return Cost(usd, basis, "; ".join(bases) or self._listed("USD per million tokens"))

    def _listed(self, unit: str) -> str | None:
        listed = self.prices.model_dump(exclude_none=True) if self.prices else {}
        return f"{unit}: {', '.join(f'{name} {price:g}' for name, price in listed.items())}" if listed else None
