"""The interface that every kind of arm has."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from reviewbench.domain.protocol.arm_settings import DrivenArm
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.briefing.brief import Brief


class PlannedCall(NamedTuple):
    """One thing that a run would send."""

    destination: str
    content: str
    prompt_characters: int = 0


class Reviewer(ABC):
    arm: DrivenArm
    provider: str | None = None

    def files(self) -> dict[str, Any]:
        """Digests of what shapes the review from outside study.toml. They are part of the arm's configuration."""
        return {}

    @abstractmethod
    def check(self) -> None:
        """Raise UserError if a key or a program is missing."""

    @abstractmethod
    def calls(self, brief: Brief, repetition: int) -> list[PlannedCall]:
        """What `review` would send, without sending it."""

    @abstractmethod
    def review(self, attempt: Attempt) -> None:
        """Fill in the attempt. Raises Failure."""
