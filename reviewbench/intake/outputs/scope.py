"""Limits a review to what the change touched."""

import json
from bisect import bisect_left
from contextlib import suppress

from sqlalchemy import Connection, select

from reviewbench.domain.diff import ADDED, REMOVED, FileDiff
from reviewbench.domain.protocol.arm_settings import DrivenArm
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.store.derived.answered_runs import HAS_ANSWERED
from reviewbench.store.tables import runs
from reviewbench.support.json_text import dig

ALL = "all"


def scope_for(review: Review, stated: str | None) -> str:
    """A linter reports on all that it reads, however little of it the change touched."""
    return stated or ("changed_lines" if review.from_linter else ALL)


def scope_of_arm(connection: Connection, name: str, arm: DrivenArm) -> str | None:
    """An arm that states none keeps that of its earlier runs, so that two scopes never mix in it."""
    query = select(runs.c.configuration).where(runs.c.arm == name, HAS_ANSWERED).distinct()
    earlier = set(map(_recorded_scope, connection.scalars(query)))
    return arm.scope or (earlier.pop() if len(earlier) == 1 else None)


def _recorded_scope(configuration: str) -> str:
    """An imported configuration may be any text."""
    with suppress(ValueError, RecursionError):
        if (scope := dig(json.loads(configuration), "scope")) in ("changed_files", "changed_lines"):
            return str(scope)
    return ALL


def limit_to_scope(review: Review, files: list[FileDiff], stated: str | None) -> None:
    scope = scope_for(review, stated)
    if scope == ALL:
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
