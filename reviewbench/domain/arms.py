"""The `[arms.NAME]` and `[collection]` sections of study.toml."""

from typing import Literal

from reviewbench.domain.settings import Settings


class Arm(Settings):
    kind: Literal["command", "openai"] = "command"
    model: str | None = None

    def identifying_words(self) -> list[str]:
        """Words, beside the arm's name, that would tell a rater who made a finding."""
        return [self.model] if self.model else []


class Collection(Settings):
    pass
