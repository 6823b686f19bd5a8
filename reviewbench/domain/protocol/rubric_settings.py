"""The `[rubric]` section of study.toml: scores for whole reviews."""

from collections.abc import Mapping

from pydantic import Field

from reviewbench.domain.fields import Name
from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.support.errors import UserError


class Rubric(Settings):
    criteria: dict[Name, str] = Field(min_length=1, max_length=20)
    """Each criterion's name, and the question that a rater answers."""
    scale: int = Field(default=5, ge=2, le=9, strict=True)
    """The best score. The worst is 1."""
    rate_claims: bool | None = None
    """Whether raters also check each claim. By default they do, unless every case is a plain prompt."""

    def check(self, scores: Mapping[str, int]) -> None:
        if scores.keys() != self.criteria.keys() or not all(1 <= score <= self.scale for score in scores.values()):
            raise UserError(f"Give each of {', '.join(self.criteria)} a score from 1 to {self.scale}.")
