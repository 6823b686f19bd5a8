"""How many cases, repetitions and rater hours a decision needs."""

from collections.abc import Iterator, Mapping
from math import ceil
from typing import Annotated, TypeVar

from pydantic import Field, ValidationError
from scipy.special import chdtri

from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.ledger.error_budget import final_share
from reviewbench.analysis.planning.assumptions import Assumptions, imagined_pilot
from reviewbench.analysis.planning.pilots import Pilot, measured_pilot
from reviewbench.analysis.planning.power import Power, Prospect
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.adoption_rule import AdoptionRule, Share
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import Split
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.units import percent

SECONDS_PER_RATING = 90
_COULD_BE = (0.1, 0.9)
_OF_THE_HOLDOUT = " The holdout alone decides, so all of a design's cases must be holdout cases."

Stated = TypeVar("Stated", bound=Figures)


class Goal(Figures):
    margin: Share | None = None
    gain: float = Field(default=0, gt=-1, lt=1)
    same_price: bool = False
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
    """The clause that is the least likely to be met."""


class StudyPlan(Figures):
    sentence: str
    goal: Goal
    margins: dict[str, float]
    error_rate: float
    """For all the challengers together."""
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
    names = ("precision_margin", "yield_margin", "serious_margin", "failure_margin", "recall_margin")
    margins = {name: margin for name in names if (margin := getattr(rule, name)) is not None}
    has_holdout = any(case.split == Split.HOLDOUT for case in tally.snapshot.cases)
    planned = StudyPlan(
        sentence=_promise(goal) + (_OF_THE_HOLDOUT if has_holdout and rule.decide_on == "holdout" else ""),
        goal=goal,
        margins=margins,
        error_rate=rule.error_rate,
        assumptions=assumed,
        pilot_families=None if assumed else tally.count_families(tally.chosen),
        designs=[
            _design(pilot, repetitions, rule, protocol, goal, is_measured=assumed is None)
            for repetitions in range(1, len(pilot.tallies) + 1)
        ],
    )
    return planned.model_copy(update={"notes": list(_notes(planned, pilot, protocol, rule))})


def _stated(kind: type[Stated], options: Mapping[str, float]) -> Stated:
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        raise UserError(f"Cannot plan: {explain(error)}.") from error


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _rule(protocol: Protocol, goal: Goal) -> AdoptionRule:
    rule = protocol.adoption or AdoptionRule()
    changes = {"error_rate": goal.error_rate or rule.error_rate}
    if goal.margin is not None:
        # The margins keep the proportions that they have by default.
        usual = AdoptionRule()
        for name in ("precision_margin", "yield_margin", "serious_margin"):
            changes[name] = min(round(goal.margin * getattr(usual, name) / usual.precision_margin, 9), 1)
        if rule.recall_margin is not None:
            changes["recall_margin"] = goal.margin
    return rule.model_copy(update=changes)


def _design(
    pilot: Pilot, repetitions: int, rule: AdoptionRule, protocol: Protocol, goal: Goal, *, is_measured: bool
) -> Design:
    """Sized for the challenger that needs the most, which goes unnamed."""
    tally = pilot.tallies[repetitions - 1]
    against = tally.arms.index(protocol.baseline) if protocol.baseline in tally.arms else 0
    prospect = Prospect(goal.gain, pilot.recall, goal.same_price)

    def rate_at(families: int) -> float:
        return rule.error_rate * final_share(protocol.looks, families, rule.error_rate) / (pilot.arms - 1)

    each_arm = [
        Power(tally, (arm, against), rule, prospect, rate_at) for arm in range(len(tally.arms)) if arm != against
    ]
    families, power = max(((each.families_for(goal.power), each) for each in each_arm), key=lambda pair: pair[0])
    cases = ceil(families * int(tally.chosen.sum()) / power.pilot_families)
    concerns = pilot.concerns[repetitions - 1] * families / power.pilot_families
    ratings = concerns * pilot.ratings_per_concern
    freedom = power.pilot_families - 1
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
        hardest=power.hardest(families),
    )


def _promise(goal: Goal) -> str:
    quality = "of the baseline's quality"
    if goal.gain:
        quality = f"{100 * abs(goal.gain):g} points {'above' if goal.gain > 0 else 'below'} the baseline"
    price = "at the same price" if goal.same_price else "that is plainly faster or cheaper"
    return f"In each design, a challenger {quality} {price} is adopted in {percent(goal.power)} of studies."


def _notes(planned: StudyPlan, pilot: Pilot, protocol: Protocol, rule: AdoptionRule) -> Iterator[str]:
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
    limits = ", ".join(f"{name} {margin:g}" for name, margin in planned.margins.items())
    challengers = counted(pilot.arms - 1, "challenger")
    yield f"The rule has {limits}, and an error rate of {planned.error_rate:g} for {challengers}."
    if protocol.looks:
        yield "The sizes allow for what the looks spend. They may end the study sooner."
    yield (
        f"Hours allow {goal.seconds_per_rating:.0f} s for each of {pilot.ratings_per_concern:.2f} ratings a concern, "
        f"and {goal.minutes_per_matching:g} min to match a case."
    )
    if rule.max_lost_serious is not None:
        yield "max_lost_serious is a count, which more cases make harder to meet, and it is not sized."
