"""Puts a model's restatements in place of a case's neutral texts, and takes back one that a matcher rejects."""

import secrets
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, func, select

from reviewbench.blinding.blinder import blind_texts, worded
from reviewbench.blinding.neutral_wording import NO_CLAIM
from reviewbench.concerns.editing.case_activity import findings_in_use, is_being_matched
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.current_state import IS_LIVE
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine.bulk_rows import AnyRow, Values, insert_rows, rows_where_in, update_rows
from reviewbench.store.events import log_event
from reviewbench.store.rows.placements import Placement, confirm_a_wording_where_none_is, place
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import concerns, findings
from reviewbench.support.errors import UserError

# A person chose the words of a split's part, and of an original that was restored.
_IN_OWN_WORDS = (
    findings.c.restated_from.is_(None) & findings.c.part_of.is_(None) & (findings.c.neutral_text != NO_CLAIM)
)


def count_unrestated_cases(connection: Connection) -> int:
    return connection.scalar(select(func.count(findings.c.case_id.distinct())).where(IS_LIVE, _IN_OWN_WORDS)) or 0


def awaiting_restatement(connection: Connection, case_id: int) -> list[AnyRow]:
    """All the case's findings that are still in an arm's own words, or none: a lone one would stand out."""
    query = select(findings, _IN_OWN_WORDS.label("in_own_words")).where(findings.c.case_id == case_id, IS_LIVE)
    live = connection.execute(query).all()
    waiting = [row for row in live if row.in_own_words]
    if not waiting or not all(row.blinded and row.concern_id for row in live) or is_being_matched(connection, case_id):
        return []
    return waiting if findings_in_use(connection, case_id).isdisjoint(row.id for row in waiting) else []


def restate_case(connection: Connection, case_id: int, restatements: Mapping[str, str]) -> int:
    """`restatements` are by wording. Unless they cover the case, nothing changes. Returns how many findings did."""
    rows = awaiting_restatement(connection, case_id)
    if not rows or any(row.wording not in restatements for row in rows):
        return 0
    texts = blind_texts(connection, case_id, [restatements[row.wording] for row in rows], plain=True)
    changes = {row.id: worded(row, text, row.neutral_text) for row, text in zip(rows, texts, strict=True)}
    update_rows(connection, findings, changes)
    update_rows(connection, concerns, {row.concern_id: {"reviewed": False} for row in rows})
    event_id = log_event(connection, EventKind.MACHINE, task=Task.RESTATE, findings=len(rows))
    # Placing them where they are makes a matching screen stale if it shows the old words.
    place(connection, {row.id: Placement(row.concern_id, row.confirmed) for row in rows}, event_id)
    settle_cases(connection, stored_protocol(connection).raters, [case_id])
    return len(rows)


def restore_original(connection: Connection, finding_ids: Collection[int], event_id: int) -> None:
    """Reject the restatement of these findings and their twins, in a way that `matching.undo` can reverse.

    Ratings and matches of the restatement were of another claim. So it retires with them, as after a split, and a new
    finding with the original words takes its place. That one is only proposed, if its concern has another card.
    """
    live = select(findings).where(IS_LIVE, findings.c.restated_from.is_not(None), findings.c.concern_id.is_not(None))
    named = list(rows_where_in(connection, live, findings.c.id, finding_ids))
    if len(named) < len(set(finding_ids)):
        raise UserError("This claim is not a restatement, or its original is already back.")
    wordings = {(row.concern_id, row.wording) for row in named}
    case_ids = {row.case_id for row in named}
    on_cases = rows_where_in(connection, live, findings.c.case_id, case_ids)
    rejected = [row for row in on_cases if (row.concern_id, row.wording) in wordings]

    restored = insert_rows(connection, findings, [_original(row) for row in rejected])
    moves = {row.id: Placement(None, confirmed=False, retired=True) for row in rejected}
    moves |= {new: Placement(row.concern_id, confirmed=False) for new, row in zip(restored, rejected, strict=True)}
    place(connection, moves, event_id)
    confirm_a_wording_where_none_is(connection, case_ids, event_id)
    settle_cases(connection, stored_protocol(connection).raters, case_ids)


def _original(restated: AnyRow) -> Values:
    identity = {"name": f"restored-{secrets.token_hex(8)}", "key": secrets.token_hex(10), "part_of": restated.name}
    return restated._asdict() | identity | worded(restated, restated.restated_from, None)
