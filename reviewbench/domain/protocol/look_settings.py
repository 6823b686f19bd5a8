"""The `[looks]` section of study.toml: when a study may stop early."""

from collections.abc import Callable
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from reviewbench.domain.protocol.adoption_rule import Share
from reviewbench.domain.protocol.base_settings import Settings


class Looks(Settings):
    after: list[Annotated[int, Field(ge=5, strict=True)]] = Field(default=[30, 60], min_length=1, max_length=20)
    """After how many case families, in the seeded order, each look comes."""
    error_share: Annotated[Share, Field(ge=0.01, le=0.9)] | None = None
    """The most that the looks may spend, as a share of what they divide with the final analysis."""

    @field_validator("after")
    @classmethod
    def _rising(cls, after: list[int]) -> list[int]:
        if after != sorted(set(after)):
            raise ValueError("each look must come after more case families than the one before, as in [30, 60]")
        return after


class Analysis(BaseModel):
    """What the audit log keeps of a report that spent some of the error rate. It holds no outcome."""

    model_config = ConfigDict(frozen=True)

    families: int
    share: float = Field(gt=0, le=1)
    """Its intervals' two-sided error rate, as a share of the rule's."""
    error_rate: float
    """The rule's at the time."""
    is_later: bool = False
    """It came after the analysis that the study was planned for."""
    cases: tuple[str, ...]

    def renamed(self, alias: Callable[[str], str]) -> Self:
        """For the sanitized export. Every other field is a number or a flag."""
        return self.model_copy(update={"cases": tuple(sorted(map(alias, self.cases)))})


class TakenLook(Analysis):
    look: int
    """Its number among all that the study has taken."""
    settled: bool
    """What it said when it was taken."""
    holdout: bool
    """Whether it was a look at holdout cases alone."""
