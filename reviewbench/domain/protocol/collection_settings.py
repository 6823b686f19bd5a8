"""The `[collection]` section of study.toml: rules that hold for every arm."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.support.failures import Cause, Failure, Stop


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


def _not_built_in(code: str) -> str:
    if code in set(Stop):
        raise ValueError(f"'{code}' is the code of a built-in rule")
    return code


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_compiles)]


class ExclusionRule(Settings):
    code: Annotated[str, Field(pattern=r"^[\w.-]{1,40}$"), AfterValidator(_not_built_in)]
    """A short name, which exports show."""
    causes: list[Cause] = Field(min_length=1)
    """The failures that it excludes."""
    matching: Pattern | None = None
    """A regular expression that the error must also match."""
    reruns: int = Field(default=1, ge=1, le=100)
    """How many attempts at one run it may exclude. The next one counts, however it ends."""

    def covers(self, failure: Failure) -> bool:
        return failure.cause in self.causes and bool(re.search(self.matching or "", str(failure)))


class Collection(Settings):
    spending_cap_usd: float | None = Field(default=None, ge=0)
    """What all the study's runs together may cost."""
    withhold_paths: list[Annotated[str, Field(min_length=1)]] = []
    """Files and folders that no arm may see, as patterns such as `*.pem` or `tests/hidden/`."""
    withhold_patterns: list[Pattern] = []
    """Regular expressions for text that no arm may see."""
    exclusions: list[ExclusionRule] = []
    """The failures that allow a rerun."""

    def exclusion_codes(self) -> set[str]:
        return {rule.code for rule in self.exclusions} | {stop.value for stop in Stop}
