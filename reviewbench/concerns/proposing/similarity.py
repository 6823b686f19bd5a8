"""How alike two claims on one case are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewbench.concerns.proposing.term_vectors import Matrix, products, vectors, words_of

NEAR_MISS = 0.15
"""Two concerns that score above this are worth offering for a join."""

OTHER_FILE = np.inf
"""The gap between claims on different files. It is NaN where a location is unknown."""

_NEARBY_LINES = 10
_FAR_AWAY_WEIGHT = 0.5


class ComparedClaim(NamedTuple):
    text: str
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


def similarities(left: Sequence[ComparedClaim], right: Sequence[ComparedClaim]) -> Matrix:
    """Scores from 0 to 1, with a row for each of `left` and a column for each of `right`.

    Words are weighed by how rare they are among all the claims given, so pass a whole case at once.
    """
    # A list that is compared with itself counts once, or none of its words would seem rare.
    directions = _directions(left if left == right else [*left, *right])
    scores = products(directions[: len(left)], directions[len(directions) - len(right) :])
    if left == right:
        np.fill_diagonal(scores, 1)
    return _clip(scores * nearness(line_gaps(left, right)))


def reference_scores(references: Sequence[ComparedClaim], concerns: Sequence[Sequence[ComparedClaim]]) -> Matrix:
    """How well each concern (a column), given as all its wordings, describes each reference (a row)."""
    wordings = [claim for concern in concerns for claim in concern]
    directions = _directions([*references, *wordings])
    theirs = directions[len(references) :]
    by_wording = products(directions[: len(references)], theirs) * nearness(line_gaps(references, wordings))
    scores = np.zeros((len(references), len(concerns)), np.float32)
    start = 0
    for column, concern in enumerate(concerns):
        members = slice(start, start := start + len(concern))
        # The cosine with the wordings' sum, in which what they have in common counts most.
        overlap = products(theirs[members], theirs[members])
        length = np.sqrt(overlap.sum() - overlap.trace() + len(concern))
        scores[:, column] = by_wording[:, members].sum(axis=1) / max(length, 1)
    return _clip(scores)


def line_gaps(left: Sequence[ComparedClaim], right: Sequence[ComparedClaim]) -> Matrix:
    """How many lines lie between each pair: 0 where they overlap."""
    if not any(claim.path or claim.line for claim in left):
        return np.full((len(left), len(right)), np.nan, np.float32)
    files: dict[str | None, float] = {None: np.nan}
    (file, first, last), (other_file, other_first, other_last) = _places(left, files), _places(right, files)
    gaps = np.maximum(0, np.maximum(first[:, None] - other_last, other_first - last[:, None]))
    return np.where(np.abs(file[:, None] - other_file) > 0, np.float32(OTHER_FILE), gaps)


def nearness(gaps: Matrix) -> Matrix:
    """Distance lowers a score. Closeness never raises one, so that location alone joins nothing."""
    weights = _FAR_AWAY_WEIGHT + (1 - _FAR_AWAY_WEIGHT) * np.exp(-gaps / _NEARBY_LINES)
    return np.where(np.isnan(gaps), np.float32(1), weights)


def _places(claims: Sequence[ComparedClaim], files: dict[str | None, float]) -> NDArray[np.float32]:
    rows = [
        (files.setdefault(claim.path or None, len(files)), claim.line or np.nan, claim.end_line or claim.line or np.nan)
        for claim in claims
    ]
    return np.array(rows, np.float32).reshape(-1, 3).T


def _directions(claims: Sequence[ComparedClaim]) -> Matrix:
    return vectors([words_of(claim.text) for claim in claims])


def _clip(scores: Matrix) -> Matrix:
    return np.clip(scores, 0, 1).astype(np.float32)
