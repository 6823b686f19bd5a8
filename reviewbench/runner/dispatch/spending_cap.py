"""Whether more paid work may start."""

from collections.abc import Collection
from dataclasses import dataclass

from reviewbench.support.failures import Failure, Stop


@dataclass
class SpendingCap:
    usd: float
    spent: float = 0

    def admits(self, expected: float, most: float, held: Collection[float]) -> bool:
        """False if it must wait for the work in progress to show its cost. Raises Failure if it can never start.

        Work in parallel cannot be called back, so each piece holds the `most` that its kind has cost.
        """
        is_used_up = self.spent >= self.usd > 0
        if held:
            return not is_used_up and self.spent + sum(held) + most <= self.usd
        if is_used_up:
            raise self._reached()
        self.afford(expected)
        return True

    def afford(self, usd: float) -> None:
        if self.spent + usd > self.usd:
            raise self._reached()

    def _reached(self) -> Failure:
        said = f"${self.spent:,.4f} is spent, and going on would pass the spending cap of ${self.usd:g}"
        return Failure(Stop.SPENDING_CAP, said)
