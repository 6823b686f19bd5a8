"""The `[check]` section of study.toml: what counts as a regression."""

from pydantic import Field

from reviewbench.domain.fields import Amount
from reviewbench.domain.protocol.base_settings import Settings


class CheckSettings(Settings):
    max_loss: float = Field(default=0.15, ge=0, le=1)
    """The share of its true findings that an arm may lose. A greater loss fails, if it is also beyond chance."""
    max_more_false: Amount = 0.25
    """How many more known false claims a review may make. A greater rise fails, if it is also beyond chance."""
    max_serious_lost: int | None = Field(default=None, ge=0)
    """How many serious defects may be lost, by chance or not. Default: a loss of half fails, if beyond chance."""
    max_failed_runs: int | None = Field(default=None, ge=0)
    """How many runs may fail before the check is void. Default: what the stored runs' failure rate explains."""
    error_rate: float = Field(default=0.05, gt=0, le=0.5)
    """How often, at most, chance alone should fail an unchanged arm."""
