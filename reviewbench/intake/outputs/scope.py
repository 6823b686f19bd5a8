"""Limits a review to what the change touched."""

from bisect import bisect_left

from reviewbench.domain.diff import ADDED, REMOVED, FileDiff
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.outputs.review import Claim, Review


def limit_to_scope(review: Review, files: list[FileDiff], scope: str) -> None:
    if scope == "all":
        return
    changed: dict[tuple[Side, str | None], list[int]] = {}
    for file in files:
        changed[Side.RIGHT, file.path] = [line.new or 0 for line in file.lines if line.kind == ADDED]
        changed[Side.LEFT, file.old_path or file.path] = [line.old or 0 for line in file.lines if line.kind == REMOVED]
    kept = [claim for claim in review.claims if _touches(claim, changed.get((claim.side, claim.path)), scope)]
    review.metrics["findings_outside_scope"] = len(review.claims) - len(kept)
    review.leave_out("finding outside the change", "findings outside the change", len(review.claims) - len(kept))
    review.claims = kept


def _touches(claim: Claim, lines: list[int] | None, scope: str) -> bool:
    if lines is None:
        return claim.path is None
    if scope == "changed_files" or claim.line is None:
        return True
    first = bisect_left(lines, claim.line)
    return first < len(lines) and lines[first] <= (claim.end_line or claim.line)
