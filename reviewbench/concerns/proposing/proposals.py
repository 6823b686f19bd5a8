"""Groups one case's wordings into proposed concerns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reviewbench.concerns.proposing.conflicts import conflicts
from reviewbench.concerns.proposing.similarity import ComparedClaim, similarities
from reviewbench.concerns.proposing.term_vectors import Matrix, products

THRESHOLD = 0.23
"""Two groups merge when their wordings' mean similarity reaches this."""

MOST_COMPARED = 1_000
"""A case with more wordings is compared in runs of neighbours, as the cost grows with the square."""

_NEVER = 1e9
_CAUTION_CLAIMS = 4
_MOST_CAUTION = 0.5
_NEIGHBOURS = 2
_NEIGHBOUR_WEIGHT = 0.5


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


def propose(wordings: Sequence[PlacedWording], threshold: float = THRESHOLD) -> list[ProposedGroup]:
    """Place each wording that has no concern. The order in which they are given makes no difference."""
    ordered = sorted(wordings, key=lambda w: (w.claim.path or "", w.claim.line or 0, w.claim.text, w.key))
    runs = (ordered[start : start + MOST_COMPARED] for start in range(0, len(ordered), MOST_COMPARED))
    return [group for run in runs for group in _propose(run, threshold)]


def cluster(wordings: Sequence[PlacedWording], thresholds: Sequence[float]) -> tuple[list[NDArray[np.int32]], Matrix]:
    """For each threshold, the number of each wording's group under average linkage. Also their similarities."""
    claims = [wording.claim for wording in wordings]
    scores = similarities(claims, claims)
    # Among a few claims, words that are merely the change's subject look rare, and fewer pairs are duplicates.
    caution = 1 + min(_MOST_CAUTION, _CAUTION_CLAIMS / len(claims))
    closeness = _with_neighbours(scores).astype(np.float64) / caution
    floor = min(thresholds)
    if np.count_nonzero(closeness >= floor) <= np.count_nonzero(closeness.diagonal() >= floor):
        return [np.arange(len(wordings), dtype=np.int32)] * len(thresholds), scores

    # Imported here because it is slow, and `status` loads this module only to count findings.
    from scipy.cluster.hierarchy import fcluster, linkage

    distances = np.where(conflicts(claims, scores), _NEVER, 1 - closeness)
    held = np.array([wording.concern_id or 0 for wording in wordings])
    if held.any():
        # What people have joined stays together, and what they have split stays apart.
        both_held = (held > 0) & (held > 0)[:, None]
        distances[both_held] = np.where(held == held[:, None], 0, _NEVER)[both_held]
    tree = linkage(distances[~np.tri(len(wordings), dtype=bool)], "average")
    return [fcluster(tree, 1 - threshold, "distance") for threshold in thresholds], scores


def _with_neighbours(scores: Matrix) -> Matrix:
    """Each wording borrows some words from its nearest, which links two ways of saying one thing."""
    itself = np.eye(len(scores), dtype=np.float32)
    others = scores - itself
    nearest = others >= np.sort(others, axis=1)[:, -_NEIGHBOURS, None]
    blend = itself + _NEIGHBOUR_WEIGHT * (others * nearest) ** 2
    blended = products(products(blend, scores), blend)
    lengths = np.sqrt(blended.diagonal())
    return np.minimum(blended / lengths / lengths[:, None], np.float32(1))


def _propose(wordings: list[PlacedWording], threshold: float) -> list[ProposedGroup]:
    if len(wordings) == 1 or all(wording.concern_id for wording in wordings):
        return [ProposedGroup(None, [wording.key]) for wording in wordings if not wording.concern_id]
    (labels,), scores = cluster(wordings, [threshold])
    centrality = (scores * (labels == labels[:, None])).sum(axis=1).round(4).tolist()
    by_label = defaultdict(list)
    for position, label in enumerate(labels.tolist()):
        by_label[label].append(position)
    groups = []
    for members in by_label.values():
        # A digest breaks ties, such as that between the two members of a pair, without regard to style.
        members.sort(key=lambda member: (-centrality[member], wordings[member].key))
        held_by = max(wordings[member].concern_id or 0 for member in members)
        if keys := [wordings[member].key for member in members if not wordings[member].concern_id]:
            groups.append(ProposedGroup(held_by or None, keys))
    return groups
