"""Groups one case's wordings into proposed concerns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from reviewbench.concerns.proposing.conflicts import conflicts
from reviewbench.concerns.proposing.similarity import ComparedClaim, Matrix, similarities

THRESHOLD = 0.14
"""Two groups merge when their wordings' mean score reaches this."""

MOST_COMPARED = 1_000
"""A case with more wordings is compared in runs of neighbours, as the cost grows with the square."""

_SPLIT = -1e9
_CAUTION_CLAIMS = 4
_MOST_CAUTION = 0.5


class PlacedWording(NamedTuple):
    claim: ComparedClaim
    key: str
    concern_id: int | None = None
    """The concern that holds it already."""


class ProposedGroup(NamedTuple):
    concern_id: int | None
    """The existing concern that the wordings join, if any."""
    keys: list[str]
    """The new wordings. For a new concern, the most central comes first."""


def match_scores(left: Sequence[ComparedClaim], right: Sequence[ComparedClaim]) -> Matrix:
    """How well each of `left` (a row) matches each of `right` (a column), from 0 to 1. `THRESHOLD` is a match.

    These are the scores by which `propose` groups. Words are weighed by their rarity, so pass a whole case at once.
    """
    claims = [*left, *right]
    scores = _cautious_similarities(claims)
    return np.where(conflicts(claims, scores), 0, scores)[: len(left), len(left) :]


def propose(wordings: Sequence[PlacedWording], threshold: float = THRESHOLD) -> list[ProposedGroup]:
    """Place each wording that has no concern. The order in which they are given makes no difference."""
    ordered = sorted(wordings, key=lambda wording: wording.key)
    runs = runs_of_neighbours([wording.claim for wording in ordered])
    return [group for run in runs for group in _propose([ordered[position] for position in run], threshold)]


def runs_of_neighbours(claims: Sequence[ComparedClaim]) -> list[list[int]]:
    """The claims' positions, sorted by location and cut into runs that are small enough to compare."""
    order = sorted(range(len(claims)), key=lambda n: (claims[n].path or "", claims[n].line or 0, claims[n].text))
    return [order[start : start + MOST_COMPARED] for start in range(0, len(order), MOST_COMPARED)]


def _cautious_similarities(claims: Sequence[ComparedClaim]) -> Matrix:
    """Among a few claims, words that are merely the change's subject look rare, and fewer pairs are duplicates."""
    return similarities(claims) / (1 + min(_MOST_CAUTION, _CAUTION_CLAIMS / max(len(claims), 1)))


def _propose(wordings: list[PlacedWording], threshold: float) -> list[ProposedGroup]:
    if len(wordings) == 1 or all(wording.concern_id for wording in wordings):
        return _each_alone(wordings)
    claims = [wording.claim for wording in wordings]
    scores = _cautious_similarities(claims)
    if np.triu(scores, k=1).max() < threshold:
        return _each_alone(wordings)

    held = np.array([wording.concern_id or 0 for wording in wordings])
    both_held = (held > 0) & (held > 0)[:, None]
    in_conflict = conflicts(claims, scores) & ~both_held
    scores[in_conflict] = 0
    # What people have joined stays together, and what they have split stays apart.
    scores[both_held] = np.where(held == held[:, None], 1, _SPLIT)[both_held]

    groups = []
    unplaced = list(range(len(wordings)))
    while unplaced:
        clusters, unplaced = _clusters(unplaced, scores, threshold), []
        for cluster in clusters:
            # A conflict keeps only its own pair apart: the one farther from the centre is grouped afresh.
            kept: list[int] = []
            for member in _from_the_centre(cluster, wordings, scores):
                if kept and in_conflict[member, kept].any():
                    unplaced.append(member)
                else:
                    kept.append(member)
            if keys := [wordings[member].key for member in kept if not held[member]]:
                groups.append(ProposedGroup(wordings[kept[0]].concern_id, keys))
    return groups


def _each_alone(wordings: list[PlacedWording]) -> list[ProposedGroup]:
    return [ProposedGroup(None, [wording.key]) for wording in wordings if not wording.concern_id]


def _from_the_centre(cluster: list[int], wordings: list[PlacedWording], scores: Matrix) -> list[int]:
    """The most central member, then the others by their likeness to it. Those that have a concern come first."""
    if len(cluster) == 1:
        return cluster
    centrality = dict(zip(cluster, scores[np.ix_(cluster, cluster)].sum(axis=1).round(4), strict=True))
    # A digest breaks ties, such as that between the two members of a pair, without regard to style.
    centre = min(cluster, key=lambda n: (not wordings[n].concern_id, -centrality[n], wordings[n].key))
    return sorted(cluster, key=lambda n: (n != centre, not wordings[n].concern_id, -scores[centre, n]))


def _clusters(members: list[int], scores: Matrix, threshold: float) -> list[list[int]]:
    """Average linkage, down to the threshold."""
    if len(members) == 1:
        return [members]
    distances = 1 - scores[np.ix_(members, members)][~np.tri(len(members), dtype=bool)]
    by_label = defaultdict(list)
    for member, label in zip(members, fcluster(linkage(distances, "average"), 1 - threshold, "distance"), strict=True):
        by_label[label].append(member)
    return list(by_label.values())
