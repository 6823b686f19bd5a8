"""Brings a kept snapshot up to date."""

from dataclasses import replace

from sqlalchemy import Connection, select

from reviewbench.analysis.snapshot.snapshot_reading import (
    LABEL_NAMES,
    OTHER_REVISIONS,
    KeptSnapshot,
    read_ratings,
    read_whole,
    with_judgments,
)
from reviewbench.domain.vocabulary import Verdict
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.study_store import Store
from reviewbench.store.tables import concerns, findings, ratings

_LABELS = select(concerns.c.id, *concerns.c[*LABEL_NAMES])
_CONCERN_OF_RATING = select(findings.c.concern_id).join_from(ratings, findings)


def read_again(store: Store, earlier: KeptSnapshot | None) -> KeptSnapshot:
    """While people only rate, most of a large study stays as it was, and is taken from the earlier reading."""
    with store.read() as connection:
        if earlier and (updated := _with_new_answers(connection, earlier)):
            return updated
    # It may take hundreds of megabytes.
    del earlier
    with store.read_at_length() as connection:
        return read_whole(connection)


def _with_new_answers(connection: Connection, earlier: KeptSnapshot) -> KeptSnapshot | None:
    """None if more has changed. That includes a text that became no claim, or ceased to be one."""
    if connection.scalar(OTHER_REVISIONS) != earlier.other_revisions:
        return None
    rated = set(connection.scalars(_CONCERN_OF_RATING.where(ratings.c.id > earlier.last_rating)))
    labelled = list(rows_where_in(connection, _LABELS, concerns.c.id, rated))
    if not rated <= earlier.concern_at.keys() or any(row.verdict == Verdict.NOT_A_CLAIM for row in labelled):
        return None
    facts = list(earlier.snapshot.concerns)
    for concern_id, *labels in labelled:
        at = earlier.concern_at[concern_id]
        facts[at] = facts[at]._replace(**dict(zip(LABEL_NAMES, labels, strict=True)))
    stale = {earlier.concern_at[concern_id] for concern_id in rated}
    given = {rating_id: each for rating_id, each in earlier.ratings.items() if each.concern not in stale}
    given |= read_ratings(connection, earlier.concern_at, rated)
    snapshot = replace(earlier.snapshot, concerns=facts)
    return with_judgments(connection, snapshot, dict(sorted(given.items())), earlier.concern_at, earlier.run_at)
