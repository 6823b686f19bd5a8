"""One reviewer's output, whatever its format."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from reviewbench.domain.fields import AnyCase, Flag, Name, Text
from reviewbench.domain.records import Finding, Located, Run
from reviewbench.domain.vocabulary import CostBasis, Side
from reviewbench.intake.batch import LeftOutPassage
from reviewbench.support.failures import Failure
from reviewbench.support.json_text import encodable
from reviewbench.support.writing.phrases import counted

_PASSAGES = ("passage", "passages")


class CamelCased(BaseModel):
    """A part of an outside format. Unknown fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True)


class Claim(Located):
    text: Annotated[Text, Field(min_length=1)]
    side: Annotated[Side, AnyCase] = Side.RIGHT
    published: Flag = True
    arm_severity: Name | None = None
    verifier: Text | None = None

    def as_finding(self, case: str, arm: str, repetition: int, **more: Any) -> Finding:
        return Finding(case=case, arm=arm, repetition=repetition, **self.model_dump(), **more)


@dataclass
class Review:
    claims: list[Claim] = field(default_factory=list)
    failure: Failure | None = None
    """A review that failed may still have published something."""
    model: str | None = None
    format_compliant: bool | None = None
    from_linter: bool = False
    metrics: dict[str, float] = field(default_factory=dict)
    cost_usd: float | None = None
    cost_basis: CostBasis = CostBasis.ESTIMATED
    seconds: float | None = None
    queue_seconds: float | None = None
    treatment_delivered: bool | None = None
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    """What was not a finding, by its name in the singular and the plural."""
    passages: list[tuple[str, str]] = field(default_factory=list)
    """The reason and the text of each passage that was left out."""

    def leave_out(self, noun: str, plural: str | None = None, number: int = 1) -> None:
        self.left_out[noun, plural or f"{noun}s"] += number

    def leave_out_passage(self, reason: str, text: str) -> None:
        self.leave_out(*_PASSAGES)
        self.passages.append((reason, text))

    def left_out_of(self, run: Run) -> list[LeftOutPassage]:
        key = run.model_dump(include={"case", "arm", "repetition"})
        return [LeftOutPassage(**key, reason=reason, text=encodable(text)) for reason, text in self.passages]


def describe_left_out(left_out: Counter[tuple[str, str]]) -> list[str]:
    parts = [counted(number, *nouns) for nouns, number in left_out.items() if number]
    advice = " To read the passages, which reveals arms: reviewbench left-out STUDY" if left_out[_PASSAGES] else ""
    return [f"Left out {', '.join(parts)}.{advice}"] if parts else []


def add_metrics(total: dict[str, float], more: dict[str, float]) -> None:
    for name, value in more.items():
        total[name] = total.get(name, 0) + value
