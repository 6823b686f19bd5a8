"""The range of places that the evidence allows each arm. It needs no baseline, rule or rating."""

from enum import StrEnum
from itertools import permutations

import numpy as np

from reviewbench.analysis.by_arm import ArmFigures
from reviewbench.analysis.decision.pairing import Pairing
from reviewbench.analysis.figures import ratios
from reviewbench.analysis.figures.estimates import Estimate, Figures
from reviewbench.analysis.figures.intervals import ERROR_RATE, MIN_FAMILIES
from reviewbench.analysis.figures.tally import Array, Tally

_MOST_DRAWS, _FEWEST_DRAWS, _NUMBERS_DRAWN = 4000, 400, 1_000_000
_LEAST_THRESHOLD = 1.96


class RankedBy(StrEnum):
    RECALL = "recall"
    YIELD = "yield"

    def of(self, figures: ArmFigures) -> Estimate:
        return figures.recall if self is RankedBy.RECALL else figures.yield_


class Entry(Figures):
    arm: str
    place: int | None
    """By the figure alone. Equal arms share one, and an arm with too few cases has none."""
    best_place: int
    worst_place: int
    """The ranges hold for all the arms at once, with 95% confidence."""


def ranked_by(tally: Tally) -> RankedBy:
    run = tally.only(np.asarray(tally.sums.runs.any(axis=0)))
    return RankedBy.RECALL if ratios.has_references(run) else RankedBy.YIELD


def leaderboard(tally: Tally, arms: dict[str, ArmFigures]) -> list[Entry]:
    by = ranked_by(tally)
    figures = [by.of(arms[name]) for name in tally.arms]
    placed = [arm for arm, figure in enumerate(figures) if figure.low is not None]
    pairs = list(permutations(placed, 2))
    leads = {pair: _lead(tally, by, *pair) for pair in pairs}
    beats = _surely_ahead({pair: sure for pair, (_, sure) in leads.items()})
    # Arms that ran different cases are ordered by how they fare on the cases that they share.
    behind = {arm: sum(leads[other, arm][0] > 1e-9 for other in placed if other != arm) for arm in placed}
    entries = [
        Entry(
            arm=name,
            place=behind[arm] + 1 if arm in behind else None,
            best_place=1 + sum(loser == arm for _, loser in beats),
            worst_place=len(tally.arms) - sum(winner == arm for winner, _ in beats),
        )
        for arm, name in enumerate(tally.arms)
    ]
    value = {name: figure.value or 0 for name, figure in zip(tally.arms, figures, strict=True)}
    return sorted(entries, key=lambda entry: (entry.place is None, entry.place, -value[entry.arm]))


def _lead(tally: Tally, by: RankedBy, arm: int, other: int) -> tuple[float, tuple[Array, Array]]:
    """One arm's lead in all. Then, by family, its lead if what is unfinished falls against it, and out of how much."""
    both = tally.ran(arm, other)
    if by is RankedBy.RECALL:
        part, whole = tally.shares["recall"]
        plain, size = part[arm] - part[other], tally.reference_count * both
        least = np.where(whole[arm] > 0, plain, _caught(tally, arm) - _most_caught(tally, other))
    else:
        found = Pairing(tally, arm, other).worthwhile(1)
        plain, least, size = found.plain.ours - found.plain.theirs, found.worst.ours - found.worst.theirs, both * 1
    return float(plain @ both), (np.bincount(tally.family, least * both), np.bincount(tally.family, size))


def _caught(tally: Tally, arm: int) -> Array:
    references = tally.references
    return np.asarray(tally.by_case(references.case, references.caught[arm]) / np.maximum(tally.sums.runs[arm], 1))


def _most_caught(tally: Tally, arm: int) -> Array:
    """A claim that nobody has matched may describe any reference of its case."""
    return np.where(tally.matched(arm), _caught(tally, arm), tally.reference_count)


def _surely_ahead(leads: dict[tuple[int, int], tuple[Array, Array]]) -> list[tuple[int, int]]:
    """A paired max-t bootstrap over families: the pairs whose lead is beyond what chance gives any pair."""
    pairs = [pair for pair, (_, size) in leads.items() if np.count_nonzero(size) >= MIN_FAMILIES]
    if not pairs:
        return []
    lead, size = (np.stack([leads[pair][side] for pair in pairs], axis=1) for side in (0, 1))
    # In an order that no name shapes, so that a sanitized export gets the same places.
    order = np.lexsort([(lead**2).sum(axis=1).round(9), np.abs(lead).sum(axis=1).round(9), size.sum(axis=1).round(9)])
    lead, size = lead[order], size[order]
    residuals = lead - size * (lead.sum(axis=0) / size.sum(axis=0))
    # Families that all differ alike would leave no noise at all, so one more of the typical size is added.
    floor = (lead**2).sum(axis=0) / np.count_nonzero(size, axis=0) + 1e-18
    statistics = lead.sum(axis=0) / np.sqrt((residuals**2).sum(axis=0) + floor)

    families, draws = len(lead), int(np.clip(_NUMBERS_DRAWN // len(lead), _FEWEST_DRAWS, _MOST_DRAWS))
    picks = np.random.default_rng(0).integers(families, size=(draws, families)) + families * np.arange(draws)[:, None]
    drawn = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)
    errs = drawn @ residuals
    shift = errs / np.maximum(drawn @ size, 1e-9)
    squares = drawn @ residuals**2 - 2 * shift * (drawn @ (residuals * size)) + shift**2 * (drawn @ size**2)
    by_chance = (errs / np.sqrt(np.maximum(squares, 0) + floor)).max(axis=1)
    threshold = max(float(np.quantile(by_chance, 1 - ERROR_RATE)), _LEAST_THRESHOLD)
    return [pair for pair, statistic in zip(pairs, statistics, strict=True) if statistic > threshold]
