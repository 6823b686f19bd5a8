"""Creates concerns and moves findings between them, keeping the history."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from reviewbench.domain.vocabulary import PENDING, Round
from reviewbench.store.derived.current_state import IS_LIVE
from reviewbench.store.engine.bulk_rows import AnyRow, insert_rows, rows_where_in, update_rows
from reviewbench.store.tables import concerns, findings, placements
from reviewbench.support.hashing import digest


class Placement(NamedTuple):
    concern_id: int | None
    confirmed: bool = True
    retired: bool = False


def create_concerns(connection: Connection, wanted: Sequence[tuple[int, str | None]], *, reviewed: bool) -> list[int]:
    """Add a concern for each (case id, name). A missing name is made up so that no user's own can clash with it."""
    rows = [
        {
            "case_id": case_id,
            "name": name or f"concern-{secrets.token_hex(5)}",
            "reviewed": reviewed,
            "wanted": 0,
            "verdict": PENDING,
            "round": Round.FIRST,
        }
        for case_id, name in wanted
    ]
    return insert_rows(connection, concerns, rows)


def place(connection: Connection, moves: dict[int, Placement], event_id: int) -> None:
    """Give findings, by id, their new places. Settle their cases afterwards."""
    values = {finding_id: placement._asdict() for finding_id, placement in moves.items()}
    history = [{"finding_id": finding_id, "event_id": event_id, **row} for finding_id, row in values.items()]
    insert_rows(connection, placements, history)
    update_rows(connection, findings, values)


def confirm_a_wording_where_none_is(connection: Connection, case_ids: Collection[int], event_id: int) -> None:
    """A concern is whatever its card says, so one wording of each needs nobody's confirmation."""
    query = select(*findings.c["id", "name", "concern_id", "confirmed", "wording"]).where(
        IS_LIVE, findings.c.concern_id.is_not(None)
    )
    members: dict[int, list[AnyRow]] = defaultdict(list)
    for row in rows_where_in(connection, query, findings.c.case_id, case_ids):
        members[row.concern_id].append(row)
    moves: dict[int, Placement] = {}
    for concern_id, rows in members.items():
        if not any(row.confirmed for row in rows):
            chosen = min(rows, key=lambda row: digest(row.name))
            twins = [row for row in rows if row is chosen or (row.wording and row.wording == chosen.wording)]
            moves |= {row.id: Placement(concern_id) for row in twins}
    place(connection, moves, event_id)
