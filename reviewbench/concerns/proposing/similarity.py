"""How alike two claims on one case are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from reviewbench.concerns.proposing.term_vectors import vectors

Matrix = NDArray[np.float64]

NEAR_MISS = 0.1
"""Claims that score no more than this have little in common."""

_NEARBY_LINES = 10
_FAR_AWAY_WEIGHT = 1 / 3


class ComparedClaim(NamedTuple):
    text: str
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


def similarities(claims: Sequence[ComparedClaim]) -> Matrix:
    """A score from 0 to 1 for each pair. Words are weighed by their rarity among these claims, so pass a whole case."""
    directions = vectors([claim.text for claim in claims])
    return _weigh_by_distance((directions @ directions.T).toarray(), line_gaps(claims, claims))


def reference_scores(references: Sequence[ComparedClaim], concerns: Sequence[Sequence[ComparedClaim]]) -> Matrix:
    """How well each concern (a column), given as all its wordings, describes each reference (a row)."""
    wordings = [claim for concern in concerns for claim in concern]
    directions = vectors([claim.text for claim in (*references, *wordings)])
    known, found = directions[: len(references)], directions[len(references) :]
    by_wording = _weigh_by_distance((known @ found.T).toarray(), line_gaps(references, wordings))
    # The cosine with the sum of a concern's wordings, in which what they have in common counts most.
    starts = np.cumsum([0, *map(len, concerns)])
    members = csr_array((np.ones(len(wordings)), np.arange(len(wordings)), starts), (len(concerns), len(wordings)))
    lengths = np.sqrt(((members @ found) ** 2).sum(axis=1))
    return np.asarray(np.minimum(by_wording @ members.T / np.maximum(lengths, 1), 1))


def line_gaps(left: Sequence[ComparedClaim], right: Sequence[ComparedClaim]) -> Matrix:
    """How many lines lie between each pair: 0 where they overlap, infinity across files, and NaN if it is unknown."""
    files: dict[str | None, float] = {None: np.nan}
    (file, first, last), (other_file, other_first, other_last) = _places(left, files), _places(right, files)
    gaps = np.maximum(0, np.maximum(first[:, None] - other_last, other_first - last[:, None]))
    return np.where(np.abs(file[:, None] - other_file) > 0, np.inf, gaps)


def _weigh_by_distance(cosines: Matrix, gaps: Matrix) -> Matrix:
    """Distance lowers a score. Closeness never raises one, so that location alone joins nothing."""
    weights = _FAR_AWAY_WEIGHT + (1 - _FAR_AWAY_WEIGHT) * np.exp(-gaps / _NEARBY_LINES)
    return np.asarray(np.minimum(cosines, 1) * np.where(np.isnan(gaps), 1, weights))


def _places(claims: Sequence[ComparedClaim], files: dict[str | None, float]) -> Matrix:
    rows = [
        (files.setdefault(claim.path or None, len(files)), claim.line or np.nan, claim.end_line or claim.line or np.nan)
        for claim in claims
    ]
    return np.array(rows, float).reshape(-1, 3).T
