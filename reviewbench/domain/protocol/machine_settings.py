"""The `[machine]` section of study.toml: what a model may help with."""

from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from reviewbench.domain.protocol.arm_settings import KINDS, ModelArm, PromptedArm
from reviewbench.domain.protocol.base_settings import Settings, UnknownKey


class Task(StrEnum):
    MERGE = "merge"
    REFERENCES = "references"
    RESTATE = "restate"
    JUDGE = "judge"
    RUBRIC = "rubric"


_FOR_ARMS_ONLY = {*PromptedArm.model_fields, "page_characters"} - {"kind", "model", "timeout_seconds", "prices"}
MODEL_KEYS = [key for key in ModelArm.model_fields if key not in _FOR_ARMS_ONLY]


def _served_model(values: object) -> object:
    if not isinstance(values, dict):
        return values
    if values.get("kind") not in ("openai", "anthropic"):
        raise ValueError('give kind = "openai", for any OpenAI-compatible server, or kind = "anthropic"')
    if unknown := [key for key in values if key not in MODEL_KEYS]:
        raise UnknownKey(unknown[0], MODEL_KEYS)
    return KINDS[values["kind"]].model_validate(values)


Model = Annotated[SerializeAsAny[ModelArm], BeforeValidator(_served_model)]


class MachineSettings(Settings):
    assistant: Model | None = None
    """The model that `assist` asks. It is written like an openai or anthropic arm, and is not an arm."""
    judge: Model | None = None
    """The model that `judge` asks."""
    tasks: list[Literal["merge", "references", "restate"]] = ["merge", "references", "restate"]
    """What `assist` does."""
    request_characters: int = Field(default=40_000, ge=1000)
    """The most code, or the most text of listed claims, that one request carries."""
    spending_cap_usd: float | None = Field(default=None, ge=0)
    """What all the study's machine help together may cost."""

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if not (self.assistant or self.judge):
            raise ValueError("add [machine.assistant] or [machine.judge], with a kind and a model")
        return self
