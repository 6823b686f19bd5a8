"""Applies a matcher's grouping of a case, and undoes it."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection, Table, select

from reviewbench.concerns.editing.own_ties import withdraw_choices
from reviewbench.concerns.editing.wordings import Wording, case_changes, wordings_to_match
from reviewbench.domain.vocabulary import EventKind
from reviewbench.store.derived.current_state import IS_RATING, matches_by_finding
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.engine.bulk_rows import AnyRow, insert_rows, update_rows
from reviewbench.store.events import log_event
from reviewbench.store.rows.placements import Placement, create_concerns, place
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, concerns, events, findings, matches, people, placements, ratings, references
from reviewbench.support.errors import UserError

# No case has this many references, so a check that says so counts as not made.
_UNCHECKED = {"reference_ids": [], "references_seen": -1}
_UNDOABLE = (EventKind.MATCHING, EventKind.CARD_SPLIT, EventKind.RESTATEMENT_REJECTED)


class MatchedGroup(BaseModel):
    """Wordings that make one claim, and the references that it describes."""

    wordings: list[str]
    references: list[int] = []


def regroup(
    connection: Connection, case_id: int, groups: Sequence[MatchedGroup], actor: str, submission: str | None
) -> int:
    """Make each group one confirmed concern, checked against the references. Returns the event, for undoing."""
    wordings = wordings_to_match(connection, case_id)
    reference_ids = set(connection.scalars(select(references.c.id).filter_by(case_id=case_id)))
    complete = sorted(key for group in groups for key in group.wordings) == sorted(wordings)
    if not complete or not all(group.wordings and reference_ids.issuperset(group.references) for group in groups):
        raise UserError("The groups must hold each of the case's wordings once, and only its own references.")

    shown = {wording.first.concern_id for wording in wordings.values()}
    unreviewed = sorted(
        shown.intersection(connection.scalars(select(concerns.c.id).filter_by(case_id=case_id, reviewed=False)))
    )
    event_id = log_case_event(connection, EventKind.MATCHING, actor, case_id, submission, reviewed=unreviewed)
    members = [[wordings[key] for key in group.wordings] for group in groups]
    checked = matches_by_finding(connection, [case_id])
    moves, checks = {}, []
    for group, held, concern_id in zip(groups, members, _concern_ids(connection, case_id, members), strict=True):
        check = {"reference_ids": sorted(set(group.references)), "references_seen": len(reference_ids)}
        for finding in (finding for wording in held for finding in wording.findings):
            if (finding.concern_id, finding.confirmed) != (concern_id, True):
                moves[finding.id] = Placement(concern_id)
            if reference_ids and (finding.id not in checked or checked[finding.id][1] != check["reference_ids"]):
                checks.append({"finding_id": finding.id, "event_id": event_id, **check})
    place(connection, moves, event_id)
    insert_rows(connection, matches, checks)
    update_rows(connection, concerns, {concern_id: {"reviewed": True} for concern_id in unreviewed})
    settle_cases(connection, stored_protocol(connection).raters, [case_id])
    return event_id


def undo(connection: Connection, event_id: int, actor: str) -> None:
    """Put back what one of this person's matchings or splits changed. Ratings stay with their wordings."""
    event = connection.execute(select(events).filter_by(id=event_id, actor=actor)).first()
    if event is None or event.kind not in _UNDOABLE or "undoes" in event.detail:
        raise UserError("There is nothing of yours to undo.")
    case_id = connection.execute(select(cases.c.id).filter_by(name=event.detail["case"])).scalar_one()
    undone = _undone_since(connection, event_id)
    if event_id in undone:
        return
    if max(case_changes(connection, case_id) - undone, default=0) > event_id:
        raise UserError("This case's concerns have changed since. Open the case in Match to regroup them.")

    before = _before(connection, placements, case_id, event_id)
    made = [finding_id for finding_id, row in before.items() if row is None]
    raters = select(people.c.name).join(ratings).where(IS_RATING, ratings.c.finding_id.in_(made))
    if set(connection.scalars(raters)) - {actor}:
        raise UserError("Others have already rated the cards that this made, so it cannot be undone.")

    undoing = log_case_event(connection, EventKind(event.kind), actor, case_id, undoes=event_id)
    moves = {
        finding_id: Placement(row.concern_id, row.confirmed, row.retired) if row else Placement(None, False, True)
        for finding_id, row in before.items()
    }
    place(connection, moves, undoing)
    checks = [
        {"finding_id": finding_id, "event_id": undoing}
        | ({name: getattr(row, name) for name in _UNCHECKED} if row else _UNCHECKED)
        for finding_id, row in _before(connection, matches, case_id, event_id).items()
    ]
    insert_rows(connection, matches, checks)
    withdraw_choices(connection, event_id, case_id, undoing)
    update_rows(connection, concerns, {concern: {"reviewed": False} for concern in event.detail.get("reviewed", [])})
    settle_cases(connection, stored_protocol(connection).raters, [case_id])


def log_case_event(
    connection: Connection, kind: EventKind, actor: str, case_id: int, submission: str | None = None, **detail: object
) -> int:
    name = connection.scalar(select(cases.c.name).filter_by(id=case_id))
    return log_event(connection, kind, actor, submission, case=name, **detail)


def _undone_since(connection: Connection, event_id: int) -> set[int]:
    """Events that later ones undid, and those later ones. Together they changed nothing."""
    later = select(events.c.id, events.c.detail).where(events.c.id > event_id, events.c.kind.in_(_UNDOABLE))
    return {
        each for row in connection.execute(later) if "undoes" in row.detail for each in (row.id, row.detail["undoes"])
    }


def _concern_ids(connection: Connection, case_id: int, groups: list[list[Wording]]) -> list[int]:
    """A group keeps the concern whose card it holds. A group with no card becomes a new concern."""
    kept = [next((wording.first.concern_id for wording in group if wording.is_card), None) for group in groups]
    new = iter(create_concerns(connection, [(case_id, None)] * kept.count(None), reviewed=True))
    return [concern_id or next(new) for concern_id in kept]


def _before(connection: Connection, history: Table, case_id: int, event_id: int) -> dict[int, AnyRow | None]:
    """For each finding that the event changed, the row that it replaced. A part made by a split has none."""
    query = select(history).join(findings).where(findings.c.case_id == case_id).order_by(history.c.id)
    rows = connection.execute(query).all()
    earlier = {row.finding_id: row for row in rows if row.event_id < event_id}
    return {row.finding_id: earlier.get(row.finding_id) for row in rows if row.event_id == event_id}
