"""The `[smoke]` section of study.toml: quick scores that need no raters."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from reviewbench.domain.fields import Amount, Name
from reviewbench.domain.protocol.arm_settings import Address
from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.domain.protocol.collection_settings import Pattern


def _can_be_found(term: str) -> str:
    if not re.search(r"[^\s`.]", term):
        raise ValueError("a term needs something to look for")
    return term


Term = Annotated[Name, AfterValidator(_can_be_found)]
Share = Annotated[float, Field(ge=0, le=1)]


class Expectations(Settings):
    """What every answer should hold."""

    required_terms: list[Term] = []
    """Words or phrases that must appear."""
    forbidden_terms: list[Term] = []
    """Words or phrases that must not."""
    source_link: Address | None = None
    """An answer must link to this address, or to one beneath it."""
    format_matches: list[Pattern] = []
    """Regular expressions that a well-formed answer matches."""


class Bounds(Settings):
    """A limit for any of an arm's figures."""

    flags: Share | None = None
    required_terms: Share | None = None
    forbidden_terms: Share | None = None
    source_link: Share | None = None
    answer_key: Share | None = None
    format: Share | None = None
    consistency: Share | None = None
    failure_rate: Share | None = None
    findings_per_run: Amount | None = None
    median_seconds: Amount | None = None
    p95_seconds: Amount | None = None
    cost_usd: Amount | None = None
    cost_per_run: Amount | None = None


class SmokeSettings(Expectations):
    synonyms: dict[Name, list[Term]] = {}
    """Other wordings of a flag (by its text or its id), of a term, or of a value in an answer key."""
    kinds: dict[Name, Expectations] = {}
    """More expectations for each kind of case."""
    cases: dict[Name, Expectations] = {}
    """More expectations for single cases."""
    at_least: Bounds = Bounds()
    """`smoke` fails if an arm's figure is lower."""
    at_most: Bounds = Bounds()
    """`smoke` fails if an arm's figure is higher."""
