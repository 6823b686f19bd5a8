"""What the matching screen puts first: concerns that look alike, and those that look like a reference."""

from collections.abc import Sequence

import numpy as np

from reviewbench.concerns.proposing.conflicts import conflicts
from reviewbench.concerns.proposing.proposals import runs_of_neighbours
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
    likeliest = []
    for run in runs_of_neighbours(cards):
        claims = [cards[position] for position in run]
        scores = similarities(claims)
        # A linter's one message on many lines would otherwise fill every place.
        pairs = np.argwhere(np.triu((scores > NEAR_MISS) & ~conflicts(claims, scores), k=1))
        for one, other in pairs[np.argsort(-scores[*pairs.T], kind="stable")[:_MOST_NEAR_MISSES]]:
            likeliest.append((-scores[one, other], *sorted((run[one], run[other]))))
    return [(first, second) for _, first, second in sorted(likeliest)[:_MOST_NEAR_MISSES]]
