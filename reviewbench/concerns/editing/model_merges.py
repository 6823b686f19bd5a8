"""Turns a model's groups into proposed merges, which a matcher must still confirm."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select

from reviewbench.concerns.editing.case_activity import findings_in_use, is_being_matched
from reviewbench.concerns.editing.wordings import Wording, case_wordings
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.vocabulary import EventKind, Exposure
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.events import log_event
from reviewbench.store.rows.placements import Placement, confirm_a_wording_where_none_is, place
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import concerns, exposures


def movable(connection: Connection, case_id: int, wordings: Collection[Wording]) -> set[str]:
    """The keys of the wordings whose place no person has rated, confirmed or taken up."""
    if is_being_matched(connection, case_id):
        return set()
    in_use = findings_in_use(connection, case_id)
    used = {wording.first.key for wording in wordings if any(row.id in in_use for row in wording.findings)}
    confirmed = Counter(wording.first.concern_id for wording in wordings if wording.first.confirmed)
    # Restating makes a concern unreviewed again, so that flag alone does not show that no matcher has decided.
    was_matched = connection.scalar(select(exposures.c.id).filter_by(case_id=case_id, kind=Exposure.MATCHING).limit(1))
    fixed = {
        *connection.scalars(select(concerns.c.id).filter_by(case_id=case_id, reviewed=True)),
        *(concern_id for concern_id, number in confirmed.items() if number > 1),
        *(wording.first.concern_id for wording in wordings if was_matched and wording.first.restated_from),
    }
    firsts = [wording.first for wording in wordings]
    return {row.key for row in firsts if not (row.confirmed and row.concern_id in fixed)} - used


def propose_joins(connection: Connection, case_id: int, groups: Sequence[Sequence[str]]) -> int:
    """Each group lists findings by name, and no two share one. Returns how many findings moved."""
    wordings = case_wordings(connection, case_id).values()
    free = movable(connection, case_id, wordings)
    by_name = {row.name: wording for wording in wordings for row in wording.findings}
    moves: dict[int, Placement] = {}
    for names in groups:
        members = [by_name[name] for name in names if name in by_name]
        # The group gathers around a card, and if it can, around one that has to stay where it is.
        cards = [member.first for member in members if member.first.confirmed]
        home = min(cards, key=lambda row: (row.key in free, row.wording), default=None)
        for member in members:
            if home and member.first.key in free and member.first.concern_id != home.concern_id:
                moves |= {row.id: Placement(home.concern_id, confirmed=False) for row in member.findings}
    if moves:
        event_id = log_event(connection, EventKind.MACHINE, task=Task.MERGE, findings=len(moves))
        place(connection, moves, event_id)
        confirm_a_wording_where_none_is(connection, [case_id], event_id)
        settle_cases(connection, stored_protocol(connection).raters, [case_id])
    return len(moves)
