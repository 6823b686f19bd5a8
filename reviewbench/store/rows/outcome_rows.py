"""Rows that give a person's one outcome to each of the wordings that it settles."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import Action, Round
from reviewbench.store.derived.current_state import IS_LATEST
from reviewbench.store.engine.bulk_rows import Values, rows_where_in
from reviewbench.store.tables import ratings


def spread_outcome(connection: Connection, outcome: Values, finding_ids: Collection[int]) -> list[Values]:
    """A copy of the row for each finding, which replaces that person's earlier outcome there. Time is counted once."""
    query = select(*ratings.c["finding_id", "id"]).where(IS_LATEST)
    query = query.filter_by(person_id=outcome["person_id"], round=Round.RESOLUTION)
    earlier = {row.finding_id: row.id for row in rows_where_in(connection, query, ratings.c.finding_id, finding_ids)}
    return [
        outcome
        | {"finding_id": finding_id, "replaces": earlier.get(finding_id), "seconds": None}
        | {"submission": f"{outcome['submission']}.{finding_id}"}
        for finding_id in sorted(finding_ids)
        if finding_id in earlier or outcome["action"] == Action.RATE
    ]
