"""Which known claim each finding repeats, by the matcher that `dedup` uses. `smoke` and `check` both rest on it."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from reviewbench.concerns.proposing.proposals import MOST_COMPARED, THRESHOLD, match_scores
from reviewbench.concerns.proposing.similarity import ComparedClaim


def closest_claims(
    findings: Sequence[ComparedClaim],
    known: Sequence[ComparedClaim],
    threshold: float = THRESHOLD,
    weights: Sequence[float] | None = None,
) -> list[int | None]:
    """For each finding, the position of its best match, or None. Among equals, the first wins.

    A finding gets one match at most, or a long one that touches on everything would catch everything. `weights`
    favour some known claims among those that reach the threshold.
    """
    favour = np.ones(len(known)) if weights is None else np.array(weights)
    best, positions = np.zeros(len(findings)), np.zeros(len(findings), int)
    for row, column in product(range(0, len(findings), MOST_COMPARED), range(0, len(known), MOST_COMPARED)):
        rows, columns = slice(row, row + MOST_COMPARED), slice(column, column + MOST_COMPARED)
        scores = match_scores(findings[rows], known[columns])
        scores = np.where(scores >= threshold, scores * favour[columns], 0)
        highest = scores.max(axis=1)
        positions[rows] = np.where(highest > best[rows], column + scores.argmax(axis=1), positions[rows])
        best[rows] = np.maximum(best[rows], highest)
    return [int(position) if score else None for position, score in zip(positions, best, strict=True)]
