"""What the matching screen puts first: concerns that look alike, and those that look like a reference."""

from collections.abc import Sequence

import numpy as np

from reviewbench.concerns.proposing.conflicts import conflicts
from reviewbench.concerns.proposing.similarity import NEAR_MISS, ComparedClaim, reference_scores, similarities
from reviewbench.store.engine.bulk_rows import AnyRow

_MOST_NEAR_MISSES = 8

Groups = Sequence[Sequence[AnyRow]]
"""Each concern's findings, its card first."""


def likeness_to_references(references: Sequence[AnyRow], groups: Groups) -> list[list[float]]:
    known = [ComparedClaim(row.text, row.path, row.line, row.end_line) for row in references]
    scores: list[list[float]] = reference_scores(known, [list(map(_claim, group)) for group in groups]).tolist()
    return scores


def _claim(finding: AnyRow) -> ComparedClaim:
    return ComparedClaim(finding.neutral_text, finding.path, finding.line, finding.end_line)


def near_misses(groups: Groups) -> list[tuple[int, int]]:
    cards = [_claim(group[0]) for group in groups]
    if len(cards) < 2:
        return []
    scores = similarities(cards, cards)
    # A linter's one message on many lines would otherwise fill every place.
    pairs = np.argwhere(np.triu((scores > NEAR_MISS) & ~conflicts(cards, scores), k=1))
    likeliest = np.argsort(-scores[pairs[:, 0], pairs[:, 1]], kind="stable")[:_MOST_NEAR_MISSES]
    return [(int(first), int(second)) for first, second in pairs[likeliest]]
