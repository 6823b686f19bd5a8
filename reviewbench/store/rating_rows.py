"""A new row of the ratings table."""

import time

from reviewbench.domain.vocabulary import Action
from reviewbench.store.engine.bulk_rows import Values

_UNLESS_GIVEN = {
    "action": Action.RATE,
    **dict.fromkeys(("verdict", "category", "severity", "origin", "evidence", "seconds", "replaces")),
    **dict.fromkeys(("simulated", "after_matching", "not_blind", "reused"), False),
}


def rating_row(finding_id: int, person_id: int, submission: str, *, after_reveal: bool, **columns: object) -> Values:
    """With every column, so that any rows can be inserted together."""
    identity = {"finding_id": finding_id, "person_id": person_id, "submission": submission}
    return {**_UNLESS_GIVEN, **columns, **identity, "after_reveal": after_reveal, "at": time.time()}
