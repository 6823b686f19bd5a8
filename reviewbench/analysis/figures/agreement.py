"""How far raters agree, from their first, independent ratings. Nothing here depends on an arm."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations
from operator import attrgetter
from statistics import median

import krippendorff
import numpy as np
from scipy.special import bdtrc

from reviewbench.analysis.figures.intervals import ERROR_RATE, Estimate, Figures, Ratio, Scale
from reviewbench.analysis.figures.tally import Array, Tally
from reviewbench.analysis.snapshot.study_facts import Guess, RatingFacts
from reviewbench.domain.vocabulary import Category, Round, Severity, Verdict

ENOUGH_TO_JUDGE_A_RATER = 10
APART_BY = 0.15
TOO_FAST_SECONDS = 3
TOO_FAST_SHARE_OF_OTHERS = 0.25
_ABSENT = -1
_NO_OVERLAP = "no concern has two first-round ratings"


class LabelAgreement(Figures):
    concerns: int
    observed: float | None
    alpha: Estimate
    ac1: Estimate
    labels: dict[str, int]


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
    snapshot = tally.snapshot
    first = [rating for rating in snapshot.ratings if rating.round == Round.FIRST]
    supporting = [rating for rating in first if rating.verdict == Verdict.SUPPORTED]
    names = sorted({rating.rater for rating in snapshot.ratings if rating.round != Round.CLOSED})
    family = tally.family[tally.concerns.case]
    verdicts = _labels(first, "verdict", Verdict, names, len(family))
    pairs = _pairs(verdicts, names)
    return Agreement(
        **vars(label_agreement(verdicts, Verdict, family)),
        category=label_agreement(_labels(supporting, "category", Category, names, len(family)), Category, family),
        severity=label_agreement(_labels(supporting, "severity", Severity, names, len(family)), Severity, family),
        pairs=pairs,
        raters=_raters(snapshot.ratings, verdicts, names, pairs),
        blinding=_blinding(snapshot.history.guesses, snapshot.history.flagged_cards),
    )


def _labels(
    ratings: list[RatingFacts], field: str, vocabulary: type[StrEnum], names: list[str], concerns: int
) -> Array:
    """Each rater's label for each concern, as its place in the vocabulary."""
    rater_at = {name: at for at, name in enumerate(names)}
    code: dict[str, int] = {label: at for at, label in enumerate(vocabulary)}
    label_of = attrgetter(field)
    given = [(rater_at[each.rater], each.concern, code[label]) for each in ratings if (label := label_of(each))]
    table = np.full((len(names), concerns), _ABSENT, dtype=np.int8)
    if given:
        raters, places, labels = np.array(list(zip(*given, strict=True)))
        table[raters, places] = labels
        # As in `verdict_by_rater`, a rater who labelled two joined wordings differently backs neither label.
        differing = table[raters, places] != labels
        table[raters[differing], places[differing]] = _ABSENT
    return table


def _counts(table: Array, labels: int) -> Array:
    return np.stack([(table == label).sum(axis=0) for label in range(labels)], axis=1)


def _alpha(counts: Array, level: str = "nominal") -> float | None:
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    return float(krippendorff.alpha(value_counts=counts, level_of_measurement=level))  # type: ignore[arg-type]


def label_agreement(table: Array, vocabulary: type[StrEnum], family: Array) -> LabelAgreement:
    """From a table of raters by concerns. Severities are ordered, so a near miss there counts for less in alpha."""
    counts = _counts(table, len(vocabulary))
    shared = counts.sum(axis=1) >= 2
    counts, family = counts[shared], family[shared]
    labels = dict(zip(map(str, vocabulary), counts.sum(axis=0).tolist(), strict=True))
    if not len(counts):
        missing = Estimate(reason=_NO_OVERLAP)
        return LabelAgreement(concerns=0, observed=None, alpha=missing, ac1=missing, labels=labels)

    raters = counts.sum(axis=1)
    observed = float(((counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))).mean())
    shares = (counts / raters[:, None]).mean(axis=0)
    by_chance = float(shares @ (1 - shares)) / (len(vocabulary) - 1)
    return LabelAgreement(
        concerns=len(counts),
        observed=observed,
        alpha=alpha_with_interval(counts, family, ordinal=vocabulary is Severity),
        ac1=Estimate(value=(observed - by_chance) / (1 - by_chance)),
        labels=labels,
    )


def alpha_with_interval(counts: Array, family: Array, *, ordinal: bool) -> Estimate:
    """Alpha is 1 - observed / expected disagreement. The observed part is a share, and lends alpha its interval."""
    value = _alpha(counts, "ordinal" if ordinal else "nominal")
    if value is None:
        return Estimate(reason="every rating has the same label")
    totals, raters = counts.sum(axis=0), counts.sum(axis=1)
    ranks = totals.cumsum() - totals / 2
    distance = np.subtract.outer(ranks, ranks) ** 2 if ordinal else 1 - np.eye(len(totals))
    distance = distance / distance[np.ix_(totals > 0, totals > 0)].max()
    expected = totals @ distance @ totals / (totals.sum() * (totals.sum() - 1))
    apart = ((counts @ distance) * counts).sum(axis=1) / (raters - 1)
    # The ratings of one concern make one observation between them, not one each.
    top, bottom = (np.bincount(family, part / raters.mean()) for part in (apart, raters))
    share = Ratio(top, bottom, Scale.SHARE, _NO_OVERLAP).estimate()
    if share.low is None or share.high is None:
        return Estimate(value=value, reason=share.reason)
    return Estimate(value=value, low=min(max(1 - share.high / expected, -1), value), high=1 - share.low / expected)


def _pairs(verdicts: Array, names: list[str]) -> list[RaterPair]:
    pairs = []
    for first, second in combinations(range(len(names)), 2):
        both = verdicts[[first, second]][:, (verdicts[first] != _ABSENT) & (verdicts[second] != _ABSENT)]
        if both.size:
            pairs.append(
                RaterPair(
                    raters=(names[first], names[second]),
                    concerns=both.shape[1],
                    observed=float((both[0] == both[1]).mean()),
                    alpha=_alpha(_counts(both, len(Verdict))),
                )
            )
    return pairs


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


def _raters(ratings: list[RatingFacts], verdicts: Array, names: list[str], pairs: list[RaterPair]) -> list[Rater]:
    given: dict[str, list[RatingFacts]] = defaultdict(list)
    decoys: dict[str, list[RatingFacts]] = defaultdict(list)
    for rating in ratings:
        if rating.round != Round.CLOSED:
            (decoys if rating.round == Round.DECOY else given)[rating.rater].append(rating)
    times = {name: [each.seconds for each in given[name] if each.seconds is not None] for name in names}
    medians = {name: median(seconds) for name, seconds in times.items() if seconds}

    def describe(at: int, name: str) -> Rater:
        own = _pooled([pair for pair in pairs if name in pair.raters])
        others = _pooled([pair for pair in pairs if name not in pair.raters])
        usual = median([seconds for other, seconds in medians.items() if other != name] or [0])
        hasty = max(TOO_FAST_SECONDS, TOO_FAST_SHARE_OF_OTHERS * usual)
        repeats = [(verdicts[at, each.concern], list(Verdict).index(Verdict(each.verdict))) for each in decoys[name]]
        labels = Counter(each.verdict for each in given[name])
        return Rater(
            name=name,
            ratings=len(given[name]),
            labels={str(verdict): labels[verdict] for verdict in Verdict},
            median_seconds=medians.get(name),
            with_others=own[0],
            among_others=others[0],
            stands_apart=_stands_apart(own, others),
            too_fast=len(times[name]) >= ENOUGH_TO_JUDGE_A_RATER and medians[name] < hasty,
            repeats=sum(before != _ABSENT for before, _ in repeats),
            repeats_alike=sum(before == after for before, after in repeats),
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
