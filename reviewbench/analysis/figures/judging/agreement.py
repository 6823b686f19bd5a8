"""How far raters agree, from their first, independent ratings. Nothing here depends on an arm."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from operator import attrgetter
from statistics import median

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from reviewbench.analysis.figures.estimates import Figures
from reviewbench.analysis.figures.intervals import ERROR_RATE
from reviewbench.analysis.figures.judging.label_agreement import LabelAgreement, count_labels, label_agreement
from reviewbench.analysis.figures.sql import workspace
from reviewbench.analysis.figures.tally import Columns, Tally
from reviewbench.analysis.snapshot.study_facts import Guess, RatingFacts, Snapshot
from reviewbench.domain.vocabulary import CLAIM_VERDICTS, Category, Round, Severity, Verdict

ENOUGH_TO_JUDGE_A_RATER = 10
APART_BY = 0.15
TOO_FAST_SECONDS = 3
TOO_FAST_SHARE_OF_OTHERS = 0.25
_QUESTIONS: dict[str, list[str]] = {
    "verdict": list(CLAIM_VERDICTS),
    "category": list(Category),
    "severity": list(Severity),
}
_PLACES = {label: at for labels in _QUESTIONS.values() for at, label in enumerate(labels)}


class RaterPair(Figures):
    raters: tuple[str, str]
    concerns: int
    observed: float
    alpha: float | None


class Rater(Figures):
    name: str
    ratings: int
    labels: dict[str, int]
    median_seconds: float | None
    with_others: float | None
    """How often another rater of the same concern gave the same verdict."""
    among_others: float | None
    stands_apart: bool
    too_fast: bool
    repeats: int
    """Concerns that they had rated and saw again as decoys."""
    repeats_alike: int
    simulated: bool


class Blinding(Figures):
    guesses: int
    correct: int
    chance: float | None
    """The share that the same answers, given at random, would get right."""
    better_than_chance: bool
    flagged_cards: int


class Agreement(LabelAgreement):
    category: LabelAgreement
    severity: LabelAgreement
    pairs: list[RaterPair]
    raters: list[Rater]
    blinding: Blinding


def agreement(tally: Tally) -> Agreement:
    snapshot, family = tally.snapshot, tally.family[tally.concerns.case]
    names = sorted({rating.rater for rating in snapshot.ratings if rating.round != Round.CLOSED})
    pairs = {f"{one} {other}": (names[one], names[other]) for one, other in combinations(range(len(names)), 2)}
    choices = {question: len(labels) for question, labels in _QUESTIONS.items()} | dict.fromkeys(
        pairs, len(CLAIM_VERDICTS)
    )
    with workspace() as database:
        first = database.run("first_labels", first_ratings=_first_ratings(snapshot.ratings, names))["verdicts"]
        counted = count_labels(database, choices)

    verdict, category, severity = (
        label_agreement(counted.get(question), labels, family, ordinal=question == "severity")
        for question, labels in _QUESTIONS.items()
    )
    by_pair = [
        RaterPair(raters=raters, concerns=len(found.units), observed=found.observed, alpha=found.alpha())
        for question, raters in pairs.items()
        if (found := counted.get(question))
    ]
    return Agreement(
        **vars(verdict),
        category=category,
        severity=severity,
        pairs=by_pair,
        raters=_raters(snapshot, first, names, by_pair),
        blinding=_blinding(snapshot.history.guesses, snapshot.history.flagged_cards),
    )


def _first_ratings(ratings: list[RatingFacts], names: list[str]) -> pd.DataFrame:
    """Raters are numbered, and each label is its place in its vocabulary."""
    first, rater_at = (
        [each for each in ratings if each.round == Round.FIRST],
        {name: at for at, name in enumerate(names)},
    )
    return pd.DataFrame(
        {
            "concern": np.array([each.concern for each in first], dtype=int),
            "rater": np.array([rater_at[each.rater] for each in first], dtype=int),
            "supports": np.array([each.verdict == Verdict.SUPPORTED for each in first], dtype=bool),
        }
        | {name: np.array([*map(_PLACES.get, map(attrgetter(name), first))], dtype=float) for name in _QUESTIONS}
    )


def _pooled(pairs: list[RaterPair]) -> tuple[float | None, int]:
    concerns = sum(pair.concerns for pair in pairs)
    return sum(pair.observed * pair.concerns for pair in pairs) / concerns if concerns else None, concerns


def _stands_apart(own: tuple[float | None, int], others: tuple[float | None, int]) -> bool:
    """By a wide gap, and by more than chance."""
    (ours, our_count), (theirs, their_count) = own, others
    if ours is None or theirs is None or min(our_count, their_count) < ENOUGH_TO_JUDGE_A_RATER:
        return False
    error = (ours * (1 - ours) / our_count + theirs * (1 - theirs) / their_count) ** 0.5
    return theirs - ours > max(APART_BY, 2 * error)


def _time_on_each_message(ratings: list[RatingFacts], snapshot: Snapshot) -> list[float]:
    """Repeats of a message share the time of one answer, and each share alone would look hasty."""
    spent: dict[int, float] = defaultdict(float)
    for rating in ratings:
        if rating.seconds is not None:
            spent[snapshot.concerns[rating.concern].message] += rating.seconds
    return list(spent.values())


def _raters(snapshot: Snapshot, first: Columns, names: list[str], pairs: list[RaterPair]) -> list[Rater]:
    given: dict[str, list[RatingFacts]] = defaultdict(list)
    decoys: dict[str, list[RatingFacts]] = defaultdict(list)
    for rating in snapshot.ratings:
        if rating.round != Round.CLOSED:
            (decoys if rating.round == Round.DECOY else given)[rating.rater].append(rating)
    times = {name: _time_on_each_message(given[name], snapshot) for name in names}
    medians = {name: median(seconds) for name, seconds in times.items() if seconds}

    def describe(at: int, name: str) -> Rater:
        own = _pooled([pair for pair in pairs if name in pair.raters])
        others = _pooled([pair for pair in pairs if name not in pair.raters])
        usual = median([seconds for other, seconds in medians.items() if other != name] or [0])
        hasty = max(TOO_FAST_SECONDS, TOO_FAST_SHARE_OF_OTHERS * usual)
        own_first = first["rater"] == at
        before = dict(zip(first["concern"][own_first].tolist(), first["label"][own_first].tolist(), strict=True))
        repeats = [before[each.concern] == _PLACES.get(each.verdict) for each in decoys[name] if each.concern in before]
        labels = Counter(each.verdict for each in given[name])
        return Rater(
            name=name,
            ratings=len(given[name]),
            labels={str(verdict): labels[verdict] for verdict in CLAIM_VERDICTS},
            median_seconds=medians.get(name),
            with_others=own[0],
            among_others=others[0],
            stands_apart=_stands_apart(own, others),
            too_fast=len(times[name]) >= ENOUGH_TO_JUDGE_A_RATER and medians[name] < hasty,
            repeats=len(repeats),
            repeats_alike=sum(repeats),
            simulated=any(each.simulated for each in given[name]),
        )

    return [describe(at, name) for at, name in enumerate(names)]


def _blinding(guesses: Sequence[Guess], flagged_cards: int) -> Blinding:
    if not guesses:
        return Blinding(guesses=0, correct=0, chance=None, better_than_chance=False, flagged_cards=flagged_cards)
    same, said_same = np.mean(guesses, axis=0)
    chance = float(same * said_same + (1 - same) * (1 - said_same))
    correct = sum(each.same == each.guess for each in guesses)
    return Blinding(
        guesses=len(guesses),
        correct=correct,
        chance=chance,
        better_than_chance=bool(correct and bdtrc(correct - 1, len(guesses), chance) < ERROR_RATE),
        flagged_cards=flagged_cards,
    )
