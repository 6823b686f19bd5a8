"""The concerns that a findings table names, and those that imported ratings need."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select

from reviewbench.domain.records import Finding
from reviewbench.intake.loading.load_context import Loading
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.placements import Placement, confirm_a_wording_where_none_is, create_concerns, place
from reviewbench.store.tables import concerns, findings, placements
from reviewbench.support.errors import UserError


def load_concerns(loading: Loading, records: list[Finding], finding_ids: list[int]) -> None:
    """Place findings as the table says, unless they were placed so before: a matcher may have moved them since."""
    connection = loading.connection
    given: dict[int, Finding] = {}
    for finding_id, record in zip(finding_ids, records, strict=True):
        if (record.concern or record.retired) and given.setdefault(finding_id, record).concern != record.concern:
            raise UserError(f"{record.source}: an earlier row puts finding '{record.finding}' in another concern.")

    concern_ids = _concern_ids(loading, given.values())
    query = select(placements.c.finding_id, *placements.c[*Placement._fields])
    history = {tuple(row) for row in rows_where_in(connection, query, placements.c.finding_id, given)}
    moves = {}
    for finding_id, record in given.items():
        case_id = loading.case_ids[record.case]
        if record.retired:
            placement = Placement(None, confirmed=False, retired=True)
        else:
            placement = Placement(concern_ids[case_id, record.concern], record.confirmed)
        if (finding_id, *placement) not in history:
            moves[finding_id] = placement
            loading.touched.add(case_id)
    if moves:
        place(connection, moves, loading.log())
        confirm_a_wording_where_none_is(connection, loading.touched, loading.log())
    loading.added["concerns"] += len({placement.concern_id for placement in moves.values()} - {None})


def give_own_concerns(loading: Loading, rated: Iterable[AnyRow]) -> None:
    """A rating holds for the wording that was rated, so it must not reach others through a merge nobody confirmed."""
    connection = loading.connection
    groups: dict[object, list[AnyRow]] = defaultdict(list)
    for finding in rated:
        if not finding.confirmed and not finding.retired:
            is_proposed = finding.concern_id and finding.wording
            groups[(finding.concern_id, finding.wording) if is_proposed else finding.id].append(finding)
    if not groups:
        return

    proposals = {group[0].concern_id for group in groups.values()} - {None}
    query = select(*findings.c["id", "case_id", "concern_id", "wording"]).where(~findings.c.confirmed)
    for twin in rows_where_in(connection, query, findings.c.concern_id, proposals):
        if (twin.concern_id, twin.wording) in groups:
            groups[twin.concern_id, twin.wording].append(twin)
    ids = create_concerns(connection, [(group[0].case_id, None) for group in groups.values()], reviewed=True)
    moves = {row.id: Placement(concern) for concern, group in zip(ids, groups.values(), strict=True) for row in group}
    place(connection, moves, loading.log())


def _concern_ids(loading: Loading, records: Iterable[Finding]) -> dict[tuple[int, str | None], int]:
    named = {
        (loading.case_ids[record.case], record.concern): record.reviewed for record in records if not record.retired
    }
    query = select(concerns.c.case_id, concerns.c.name, concerns.c.id)
    stored = rows_where_in(loading.connection, query, concerns.c.case_id, {case_id for case_id, _ in named})
    ids = {(case_id, name): concern_id for case_id, name, concern_id in stored}
    new = [key for key in named if key not in ids]
    for reviewed in (True, False):
        some = [key for key in new if named[key] == reviewed]
        ids.update(zip(some, create_concerns(loading.connection, some, reviewed=reviewed), strict=True))
    return ids
