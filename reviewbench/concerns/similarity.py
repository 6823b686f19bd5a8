"""How alike two claims on one case are."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NEAR_MISS = 0.15
"""Two concerns that score above this are worth offering for a join."""


class Claim(NamedTuple):
    text: str
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


def similarities(left: Sequence[Claim], right: Sequence[Claim]) -> NDArray[np.float32]:
    """Scores from 0 to 1, with a row for each of `left` and a column for each of `right`."""
    words = [set(re.findall(r"\w+", claim.text.lower())) for claim in (*left, *right)]
    scores = [len(a & b) / max(1, len(a | b)) for a in words[: len(left)] for b in words[len(left) :]]
    return np.array(scores, dtype=np.float32).reshape(len(left), len(right))


def reference_scores(references: Sequence[Claim], concerns: Sequence[Sequence[Claim]]) -> NDArray[np.float32]:
    """How well each concern (a column), given as all its wordings, describes each reference (a row)."""
    scores = np.zeros((len(references), len(concerns)), dtype=np.float32)
    for column, wordings in enumerate(concerns):
        scores[:, column] = similarities(references, wordings).max(axis=1, initial=0)
    return scores
