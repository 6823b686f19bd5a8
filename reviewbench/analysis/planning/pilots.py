"""What a pilot study tells of the noise and the work in a larger one."""

from collections import Counter
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.figures.intervals import MIN_FAMILIES
from reviewbench.analysis.figures.tally import Tally
from reviewbench.analysis.snapshot.study_facts import Snapshot
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.support.errors import UserError

MOST_REPETITIONS = 10


@dataclass(frozen=True)
class Pilot:
    tallies: list[Tally]
    """With one repetition, with two, and so on."""
    concerns: list[float]
    """How many there are to rate in all, likewise."""
    arms: int
    recall: float
    """Of one review, on average over the arms."""
    ratings_per_concern: float
    seconds_per_rating: float | None = None


def measured_pilot(snapshot: Snapshot) -> Pilot:
    if len(snapshot.arms) < 2:
        raise UserError("A pilot needs runs of two arms. To plan from assumptions, leave the study out.")
    whole = count(snapshot)
    finished = whole.finished(*range(len(whole.arms)))
    if (families := whole.count_families(finished)) < MIN_FAMILIES:
        raise UserError(
            f"A pilot needs {MIN_FAMILIES} case families that every arm ran and that are fully rated and matched. "
            f"This one has {families}. `reviewbench status` says what is left."
        )
    repetitions = min(int(np.median(whole.sums.runs.max(axis=0)[finished])), MOST_REPETITIONS)
    tallies = [tally.only(finished) for tally in by_repetitions(snapshot, repetitions)]
    ratings = [rating for rating in snapshot.judgments if finished[snapshot.concerns[rating.concern].case]]
    seconds = [rating.seconds for rating in ratings if rating.seconds]
    return Pilot(
        tallies,
        concerns=[_concerns_to_rate(tally) for tally in tallies],
        arms=len(snapshot.arms),
        recall=_mean_recall(whole.only(finished)),
        ratings_per_concern=len(ratings) / max(len({rating.concern for rating in ratings}), 1),
        seconds_per_rating=fmean(seconds) if seconds else None,
    )


def by_repetitions(snapshot: Snapshot, most: int) -> list[Tally]:
    """The study as it would be if each arm had run once on each case, then twice, and so on."""
    made: Counter[tuple[int, str]] = Counter()
    turns = []
    for run in snapshot.runs:
        made[run.case, run.arm] += run.status != RunStatus.EXCLUDED
        turns.append(made[run.case, run.arm])

    def thinned(kept: int) -> Snapshot:
        runs = [
            run if turn <= kept else run._replace(status=RunStatus.EXCLUDED)
            for run, turn in zip(snapshot.runs, turns, strict=True)
        ]
        return replace(snapshot, runs=runs, findings=[each for each in snapshot.findings if turns[each.run] <= kept])

    return [count(thinned(kept)) for kept in range(1, most + 1)]


def _mean_recall(tally: Tally) -> float:
    """Of the worthwhile concerns that any arm raised, which flatters them a little."""
    found = tally.concerns.worthwhile & tally.chosen[tally.concerns.case]
    return fmean(float(tally.weights(arm)[found].mean()) for arm in range(len(tally.arms))) if found.any() else 1


def _concerns_to_rate(tally: Tally) -> float:
    concerns = tally.concerns
    return int(np.count_nonzero((concerns.published + concerns.withheld).any(axis=0) & tally.chosen[concerns.case]))
