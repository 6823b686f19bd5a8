"""The `[adoption]` section of study.toml: the rule that turns figures into a decision."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from reviewbench.domain.fields import AnyCase
from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.domain.vocabulary import Category, Severity
from reviewbench.support.errors import suggest

SERIOUS = "serious"
DEFECT_CLASSES = (SERIOUS, *map(str, Category), *map(str, Severity))


def _a_share(value: object) -> object:
    if isinstance(value, int | float) and 1 < value <= 100:
        raise ValueError(f"write a share between 0 and 1, such as {value / 100:g} for {value:g}%")
    return value


def _known_classes(values: object) -> object:
    for name in values if isinstance(values, dict) else ():
        if name not in DEFECT_CLASSES:
            advice = suggest(name, DEFECT_CLASSES) or f" The classes are: {', '.join(DEFECT_CLASSES)}."
            raise ValueError(f"unknown class of defect '{name}'.{advice}")
    return values


def _an_increase(value: object) -> object:
    if value != "any" and (type(value) not in (int, float) or not 0 <= value < float("inf")):  # type: ignore[operator]
        raise ValueError('give a number such as 0.25 for a quarter more, or "any"')
    return value


Share = Annotated[float, Field(ge=0, le=1, strict=True), BeforeValidator(_a_share)]
Limit = Annotated[float, Field(ge=0, strict=True)]
Increase = Annotated[float | Literal["any"], BeforeValidator(_an_increase)]


class AdoptionRule(Settings):
    min_precision: Share | None = None
    """Hard requirement: the least precision."""
    min_recall: Share | None = None
    """Hard requirement: the least reference recall."""
    min_recall_for: Annotated[dict[str, Share], BeforeValidator(_known_classes)] = {}
    """Hard requirement: the least recall of serious references, or of one category or severity."""
    max_lost_serious: int | None = Field(default=None, ge=0, strict=True)
    """Hard requirement: how many serious defects may be lost against the baseline."""
    recall_margin: Share | None = None
    """Hard requirement: how far below the baseline's recall still counts as the same."""
    max_unsupported_per_case: Limit | None = None
    """Hard requirement: the most unsupported concerns in a review."""
    max_rater_seconds_per_case: Limit | None = None
    """Hard requirement: the most raters' time that a review's unsupported concerns take."""
    max_median_seconds: Limit | None = None
    """Hard requirement: the time within which half of all reviews end."""
    max_p90_seconds: Limit | None = None
    """Hard requirement: the time within which nine reviews in ten end."""
    max_failure_rate: Share | None = None
    """Hard requirement: the share of runs that may fail, time out or be incomplete."""
    max_cost_per_1000_reviews: Limit | None = None
    """Hard requirement, in US dollars."""

    precision_margin: Share = 0.1
    """How far below the baseline's precision still counts as the same."""
    yield_margin: Share = 0.2
    """The share of the baseline's worthwhile concerns by which an arm may fall short."""
    serious_margin: Share = 0.3
    """The same for serious defects."""
    failure_margin: Share = 0.2
    """How far above the baseline's failure rate still counts as the same."""
    minor_severities: list[Annotated[Severity, AnyCase]] = [Severity.LOW]
    """The severities that make a supported concern minor."""

    max_time_increase: Increase = 0.25
    """How much longer a review may take, as a share of the baseline's time."""
    max_cost_increase: Increase = 0.25
    """How much more it may cost."""
    max_minor_increase: Increase = 0.25
    """How many more minor concerns it may raise."""
    time_tolerance: Limit = 10
    """Seconds that do not matter: a review may always take this much longer, and a gain must save more."""
    cost_tolerance: Limit = 0.01
    """The same in US dollars."""
    minor_tolerance: Limit = 0.5
    """The same in minor concerns."""
    min_time_saving: Share = 0
    """The share of the baseline's time that an arm must also save, for speed to be a gain."""

    error_rate: float = Field(default=0.05, ge=0.0001, le=0.2, strict=True)
    """The accepted chance of a wrong decision. The challengers share it."""
    decide_on: Literal["holdout", "all"] = "holdout"
    """Whether holdout cases, once any has been run, decide by themselves."""
    rank_by: Literal["recall", "precision", "seconds", "cost"] = "recall"
    """What orders the arms that miss no hard requirement. Ties go by yield, recall, precision, cost and time."""

    @model_validator(mode="before")
    @classmethod
    def _name_the_successor(cls, values: object) -> object:
        if isinstance(values, dict) and "supported_margin" in values:
            raise ValueError("yield_margin has replaced supported_margin. It is a share, such as 0.2, and not a count")
        return values
