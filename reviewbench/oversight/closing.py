"""Ends the wait for concerns that nobody is left to rate."""

import secrets

from reviewbench.domain.vocabulary import EventKind, Round, Verdict
from reviewbench.rating.eligibility import stuck_concerns
from reviewbench.store.derived.standings import settle_concerns
from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.events import has_seen_arms, log_event
from reviewbench.store.person_names import person_ids
from reviewbench.store.rows.rating_rows import rating_row
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import ratings
from reviewbench.support.errors import UserError

# Stands in the rater's column when the command line closes concerns.
_UNNAMED_LEAD = "(lead)"


def close_stuck_concerns(store: Store, lead: str | None = None) -> int:
    """Close them all as unresolved, so that a lead cannot pick among them."""
    with store.write() as connection:
        stuck = stuck_concerns(connection)
        if not stuck:
            raise UserError("Nothing is stuck: every open concern can still get its ratings.")
        (person_id,) = person_ids(connection, [lead or _UNNAMED_LEAD]).values()
        closure, revealed = {"round": Round.CLOSED, "verdict": Verdict.UNRESOLVED}, has_seen_arms(connection, lead)
        rows = [
            rating_row(concern.card_id, person_id, secrets.token_hex(16), after_reveal=revealed, **closure)
            for concern in stuck
        ]
        insert_rows(connection, ratings, rows)
        settle_concerns(connection, stored_protocol(connection).raters, [concern.id for concern in stuck])
        log_event(connection, EventKind.CLOSE, lead, concerns=len(stuck))
    return len(stuck)
