"""How many cases, repetitions and rater hours a margin needs."""

from collections.abc import Iterator, Mapping
from math import ceil
from typing import Annotated, TypeVar

from pydantic import Field, ValidationError
from scipy.special import chdtri

from reviewbench.analysis.decision.margins import Pairing
from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.ratios import has_references
from reviewbench.analysis.planning.assumptions import Assumptions, imagined_pilot
from reviewbench.analysis.planning.pilots import Pilot, measured_pilot
from reviewbench.analysis.planning.power import Margins
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.adoption_rule import AdoptionRule, Share
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.phrases import counted
from reviewbench.support.units import percent

SECONDS_PER_RATING = 90
_COULD_BE = (0.1, 0.9)

Stated = TypeVar("Stated", bound=Figures)


class Goal(Figures):
    margin: Share | None = None
    gain: float = Field(default=0, gt=-1, lt=1)
    power: Annotated[Share, Field(ge=0.5, le=0.99)] = 0.8
    error_rate: Annotated[Share, Field(ge=0.0001, le=0.2)] | None = None
    seconds_per_rating: float | None = Field(default=None, gt=0, le=86_400)
    minutes_per_matching: float = Field(default=3, ge=0, le=1_440)


class Design(Figures):
    repetitions: int
    families: int
    cases: int
    cases_could_be: tuple[int, int] | None
    """An 80% range, since a pilot measures the noise only roughly."""
    runs: int
    concerns: int
    ratings: int
    rater_hours: int
    hardest: str
    """The margin that is the least likely to be met."""


class StudyPlan(Figures):
    sentence: str
    goal: Goal
    margins: dict[str, float]
    error_rate: float
    """Of the final analysis, for all the challengers together."""
    assumptions: Assumptions | None
    pilot_families: int | None
    designs: list[Design]
    notes: list[str] = []


@collector_paused()
def plan_study(store: Store | None, options: Mapping[str, float]) -> StudyPlan:
    """`options` are fields of Goal and, with no pilot, of Assumptions."""
    goal = _stated(Goal, options)
    if store is None:
        assumed = _stated(Assumptions, options)
        assumed = assumed.model_copy(update={"references": assumed.references_per_case})
        return plan_from(imagined_pilot(assumed), Protocol(), goal, assumed)
    if extra := [name for name in options if name in Assumptions.model_fields]:
        raise UserError(f"{_option(extra[0])} is an assumption, and a pilot measures it. Give one or the other.")
    return plan_from(measured_pilot(read_snapshot(store)), store.protocol, goal)


def plan_from(pilot: Pilot, protocol: Protocol, goal: Goal, assumed: Assumptions | None = None) -> StudyPlan:
    rule, tally = _rule(protocol, goal), pilot.tallies[0]
    goal = goal.model_copy(
        update={"seconds_per_rating": goal.seconds_per_rating or pilot.seconds_per_rating or SECONDS_PER_RATING}
    )
    found = "recall_margin" if has_references(tally) else "supported_margin"
    margins = {name: getattr(rule, name) for name in ("precision_margin", found, "failure_margin")}
    planned = StudyPlan(
        sentence=_promise(goal, margins),
        goal=goal,
        margins=margins,
        error_rate=rule.error_rate,
        assumptions=assumed,
        pilot_families=None if assumed else tally.count_families(tally.chosen),
        designs=[
            _design(pilot, repetitions, rule, protocol.baseline, goal, is_measured=assumed is None)
            for repetitions in range(1, len(pilot.tallies) + 1)
        ],
    )
    return planned.model_copy(update={"notes": list(_notes(planned, pilot, protocol))})


def _stated(kind: type[Stated], options: Mapping[str, float]) -> Stated:
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        raise UserError(f"Cannot plan: {explain(error)}.") from error


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _rule(protocol: Protocol, goal: Goal) -> AdoptionRule:
    rule = protocol.adoption or AdoptionRule()
    left = 1 - protocol.looks.error_share if protocol.looks else 1
    margins = {} if goal.margin is None else dict.fromkeys(("precision_margin", "recall_margin"), goal.margin)
    return rule.model_copy(update=margins | {"error_rate": (goal.error_rate or rule.error_rate) * left})


def _design(
    pilot: Pilot, repetitions: int, rule: AdoptionRule, baseline: str | None, goal: Goal, *, is_measured: bool
) -> Design:
    """Sized for the challenger that needs the most, which goes unnamed."""
    tally = pilot.tallies[repetitions - 1]
    against = tally.arms.index(baseline) if baseline in tally.arms else 0
    pairings = (Pairing(tally, arm, against) for arm in range(len(tally.arms)) if arm != against)
    each_arm = [Margins(pairing, rule, goal.gain, rule.error_rate / (pilot.arms - 1)) for pairing in pairings]
    families, margins = max(((each.families_for(goal.power), each) for each in each_arm), key=lambda pair: pair[0])
    cases = ceil(families * int(tally.chosen.sum()) / margins.pilot_families)
    concerns = pilot.concerns[repetitions - 1] * families / margins.pilot_families
    ratings = concerns * pilot.ratings_per_concern
    freedom = margins.pilot_families - 1
    fewest, most = (ceil(cases * freedom / chdtri(freedom, tail)) for tail in _COULD_BE)
    return Design(
        repetitions=repetitions,
        families=families,
        cases=cases,
        cases_could_be=(fewest, most) if is_measured else None,
        runs=cases * repetitions * pilot.arms,
        concerns=round(concerns),
        ratings=round(ratings),
        rater_hours=ceil(ratings * (goal.seconds_per_rating or 0) / 3600 + cases * goal.minutes_per_matching / 60),
        hardest=margins.hardest(families),
    )


def _promise(goal: Goal, margins: dict[str, float]) -> str:
    level = f"{100 * abs(goal.gain):g} points {'above' if goal.gain > 0 else 'below'}" if goal.gain else "equal to"
    limits = ", ".join(f"{name} {margin:g}" for name, margin in margins.items())
    return f"In each design, a challenger {level} the baseline meets {limits} in {percent(goal.power)} of studies."


def _notes(planned: StudyPlan, pilot: Pilot, protocol: Protocol) -> Iterator[str]:
    goal, design = planned.goal, planned.designs[0]
    if planned.assumptions:
        yield "Assumed: " + " ".join(f"{_option(name)} {value:g}" for name, value in planned.assumptions)
    else:
        yield (
            f"From a pilot of {planned.pilot_families:,} finished case families, which cannot speak for more than its "
            f"{counted(len(planned.designs), 'repetition')}. Nothing here is by arm."
        )
    if design.cases > design.families:
        yield f"Cases come in families as in the pilot: the first design has {design.families:,} families."
    yield (
        f"The error rate is {planned.error_rate:g} for {counted(pilot.arms - 1, 'challenger')}"
        + (", which is what the looks leave. They may end the study sooner." if protocol.looks else ".")
    )
    yield (
        f"Hours allow {goal.seconds_per_rating:.0f} s for each of {pilot.ratings_per_concern:.2f} ratings a concern, "
        f"and {goal.minutes_per_matching:g} min to match a case."
    )
    yield "Adoption also needs a gain and the hard requirements, which this does not size."
