"""Splits a wording that makes several claims, so that each gets its own verdict."""

import secrets
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select

from reviewbench.blinding.blinder import blind_texts
from reviewbench.concerns.editing.regrouping import log_case_event
from reviewbench.concerns.editing.wordings import case_wordings
from reviewbench.domain.records import wording_key
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine.bulk_rows import AnyRow, Values, insert_rows, rows_where_in
from reviewbench.store.rows.placements import Placement, confirm_a_wording_where_none_is, create_concerns, place
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import findings
from reviewbench.support.errors import UserError


def split_wording(
    connection: Connection, finding_key: str, claims: Sequence[str], actor: str, submission: str | None = None
) -> int:
    """Each claim becomes a concern of the same runs. The original retires, with its ratings, until this is undone."""
    case_id = connection.scalar(select(findings.c.case_id).filter_by(key=finding_key)) or 0
    wordings = case_wordings(connection, case_id).values()
    wording = next((item for item in wordings if any(row.key == finding_key for row in item.findings)), None)
    if wording is None:
        raise UserError("This card has already been split.")
    parts = checked_parts(connection, wording.first, claims)

    event_id = log_case_event(connection, EventKind.CARD_SPLIT, actor, case_id, submission)
    moves = {original.id: Placement(None, confirmed=False, retired=True) for original in wording.findings}
    concern_ids = create_concerns(connection, [(case_id, None)] * len(parts), reviewed=False)
    for text, concern_id in zip(parts, concern_ids, strict=True):
        rows = [_part(original, text) for original in wording.findings]
        moves |= dict.fromkeys(insert_rows(connection, findings, rows), Placement(concern_id))
    place(connection, moves, event_id)
    confirm_a_wording_where_none_is(connection, [case_id], event_id)
    settle_cases(connection, stored_protocol(connection).raters, [case_id])
    return event_id


def checked_parts(connection: Connection, whole: AnyRow, claims: Sequence[str]) -> list[str]:
    """The claims as raters will see them. They must differ from each other, and from the finding that they split."""
    parts = blind_texts(connection, whole.case_id, [claim.strip() for claim in claims if claim.strip()], plain=False)
    if len(parts) < 2 or len({*parts, whole.neutral_text}) <= len(parts):
        raise UserError("Keep one claim in each box, and delete the other claims from it.")
    return parts


def repeat_splits(connection: Connection, case_ids: Collection[int], new_ids: Collection[int], event_id: int) -> None:
    """Split each new finding as its twin was split. The same words must get the same verdicts, whenever they came."""
    retired = select(findings.c.case_id).where(findings.c.retired).distinct()
    for (case_id,) in list(rows_where_in(connection, retired, findings.c.case_id, case_ids)):
        rows = connection.execute(select(findings).filter_by(case_id=case_id).order_by(findings.c.id)).all()
        parts_of = {row.wording: parts for row in rows if row.retired and (parts := _live_parts(row, rows))}
        moves: dict[int, Placement] = {}
        for twin in (row for row in rows if row.id in new_ids and row.wording in parts_of):
            parts = parts_of[twin.wording]
            ids = insert_rows(connection, findings, [_part(twin, part.neutral_text) for part in parts])
            moves |= {new: Placement(part.concern_id, part.confirmed) for new, part in zip(ids, parts, strict=True)}
            moves[twin.id] = Placement(None, confirmed=False, retired=True)
        place(connection, moves, event_id)
        confirm_a_wording_where_none_is(connection, [case_id], event_id)


def _live_parts(original: AnyRow, rows: Sequence[AnyRow]) -> list[AnyRow]:
    parts = [row for row in rows if row.part_of == original.name]
    return [leaf for part in parts for leaf in (_live_parts(part, rows) if part.retired else [part])]


def _part(original: AnyRow, text: str) -> Values:
    return {column.name: getattr(original, column.name) for column in findings.columns} | {
        "name": f"part-{secrets.token_hex(8)}",
        "key": secrets.token_hex(10),
        "part_of": original.name,
        "text": text,
        "neutral_text": text,
        "restated_from": None,
        "wording": wording_key(text, original.path, original.line, original.end_line, original.side),
    }
