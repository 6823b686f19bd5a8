"""The study.toml schema."""

import json
import re
import tomllib
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from reviewbench.domain.fields import AnyCase, Name, explain
from reviewbench.domain.protocol.adoption_rule import AdoptionRule
from reviewbench.domain.protocol.arm_settings import Arm, with_variants
from reviewbench.domain.protocol.base_settings import Settings, UnknownKey
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.domain.protocol.collection_settings import Collection
from reviewbench.domain.protocol.look_settings import Looks
from reviewbench.domain.protocol.machine_settings import MachineSettings
from reviewbench.domain.protocol.rubric_settings import Rubric
from reviewbench.domain.protocol.smoke_settings import SmokeSettings
from reviewbench.domain.vocabulary import Category, Verdict
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import excerpt


class CalibrationCard(Settings):
    """A practice card with the lead's answer. It is kept out of the figures."""

    claim: str
    """The claim that the rater checks."""
    verdict: Annotated[Verdict, AnyCase]
    """The lead's answer."""
    feedback: str = ""
    """Shown after the rater answers."""
    case: str | None = None
    """The case whose code is shown."""
    path: str | None = None
    """The file that the claim cites."""
    line: int | None = Field(default=None, ge=1)
    """The line that the claim cites."""


class RatingSettings(Settings):
    guidelines: str = ""
    """The lead's guidance, one key away on every card."""
    require_evidence: bool = False
    """Whether first ratings need a note or cited lines. Tie-breaks and resolutions always do."""
    hold_minutes: float = Field(default=10, gt=0, le=10_000)
    """How long an absent rater keeps their cards before others get them."""
    blinding_checks: int = Field(default=5, ge=0, le=1000)
    """How many pairs of claims each rater is asked about once their rating is done."""
    decoys: bool = True
    """Whether to hide a late arm's cards among rated ones. Otherwise their ratings are marked as not blind."""
    calibration: list[CalibrationCard] = []
    """Practice cards that every rater sees first."""
    categories: dict[Name, Annotated[Category, AnyCase]] = Field(default={}, max_length=20)
    """The study's own categories, each with the standard one that it counts as, such as { security = "runtime" }."""

    @field_validator("categories")
    @classmethod
    def _refuse_standard_names(cls, categories: dict[str, Category]) -> dict[str, Category]:
        if taken := [name for name in categories if name.casefold() in set(Category)]:
            raise ValueError(f"'{taken[0]}' is a standard category, which raters are always offered")
        return categories


class Protocol(Settings):
    raters: int = Field(default=2, ge=1, le=100, strict=True)
    """How many ratings each concern needs."""
    repetitions: int = Field(default=3, ge=1, le=1000, strict=True)
    """How often `run` runs each arm on each case."""
    baseline: Name | None = None
    """The arm that the others are compared with."""
    intended_difference: str | list[Name] = ""
    """What is meant to differ between the arms: a list of settings, such as ["model"], or a sentence for readers."""
    seed: int = Field(default=0, strict=True)
    """Fixes the random order in which cases are rated."""
    arms: dict[Name, Arm] = {}
    """The reviewers that `run` drives. Imported arms need no entry."""
    collection: Collection = Collection()
    """Rules that hold for every arm's runs."""
    rating: RatingSettings = RatingSettings()
    """What raters see and must give."""
    adoption: AdoptionRule | None = None
    """The rule that decides. Without one, the report describes and does not decide."""
    looks: Looks | None = None
    """Interim looks, at which the study may stop early."""
    rubric: Rubric | None = None
    """Has raters score whole reviews, apart from checking their claims."""
    machine: MachineSettings | None = None
    """Lets a model help. Its opinions never count as a person's."""
    smoke: SmokeSettings = SmokeSettings()
    """What `smoke` checks."""
    check: CheckSettings = CheckSettings()
    """What `check` takes for a regression."""

    @field_validator("arms", mode="before")
    @classmethod
    def _refuse_lookalike_arms(cls, arms: object) -> object:
        if isinstance(arms, dict) and len({name.strip().casefold() for name in arms}) < len(arms):
            raise ValueError("two arms have names that differ only in letter case or spaces")
        return arms

    def runs_wanted(self) -> dict[str, int]:
        """For each arm, how many runs on each case. Reading a review made elsewhere again is no second run."""
        arms = with_variants(self.arms)
        return {name: 1 if arm.kind in ("imported", "github") else self.repetitions for name, arm in arms.items()}

    def stated(self) -> dict[str, Any]:
        """What differs from the defaults, so that neither a comment nor a later release's new key is a change."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def hash(self) -> str:
        return sha256(json.dumps(self.stated(), sort_keys=True).encode()).hexdigest()


@lru_cache(maxsize=16)
def parse_protocol(text: str, source: str = "study.toml") -> Protocol:
    try:
        return Protocol.model_validate(tomllib.loads(text))
    except RecursionError as error:
        raise UserError(f"{source}: its values are nested too deeply.") from error
    except ValidationError as error:
        raise UserError(f"{source}{_line_of(error, text)}: {explain(error)}") from error
    except ValueError as error:
        advice = " Write a Windows path in 'single quotes'." if re.search(r'"[^"\n]*\\', text) else ""
        raise UserError(f"{source}: not valid TOML: {excerpt(error, 200)}.{advice}") from error


def _line_of(error: ValidationError, text: str) -> str:
    """The line of the offending key, found by following its path down the file."""
    problem = error.errors()[0]
    cause = problem.get("ctx", {}).get("error")
    path = [*problem["loc"], cause.key] if isinstance(cause, UnknownKey) else problem["loc"]
    position = None
    for key in path:
        pattern = re.compile(rf"""^[^#\n]*?(?<![\w-]){re.escape(str(key))}["']?\s*[=.\]]""", re.MULTILINE)
        if found := pattern.search(text, position or 0):
            position = found.start()
    return "" if position is None else f", line {text.count(chr(10), 0, position) + 1}"
