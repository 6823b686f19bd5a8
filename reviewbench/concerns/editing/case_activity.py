"""What people have done on a case, or are doing now. A model's help must leave that alone."""

import time

from sqlalchemy import Connection, exists, select

from reviewbench.store.tables import card_holds, concerns, findings, matches, matching_holds, ratings


def findings_in_use(connection: Connection, case_id: int) -> set[int]:
    """Those that someone has answered or checked against the references, and cards that a rater holds."""
    answered, checked = (
        select(findings.c.id).join(table).where(findings.c.case_id == case_id) for table in (ratings, matches)
    )
    held = select(concerns.c.card_id).join(card_holds)
    held = held.where(concerns.c.case_id == case_id, card_holds.c.expires_at > time.time())
    return set(connection.scalars(answered.union(checked, held)))


def is_being_matched(connection: Connection, case_id: int) -> bool:
    is_open = exists().where(matching_holds.c.case_id == case_id, matching_holds.c.expires_at > time.time())
    return bool(connection.scalar(select(is_open)))
