"""The concerns that a findings table names, and those that imported ratings need."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import select

from reviewbench.domain.records import Finding, wording_key
from reviewbench.intake.loading.load_context import Loading, refuse_lookalikes_in_a_case
from reviewbench.store.engine.bulk_rows import AnyRow, rows_where_in
from reviewbench.store.rows.placements import Placement, confirm_a_wording_where_none_is, create_concerns, place
from reviewbench.store.tables import concerns, findings, placements
from reviewbench.support.errors import UserError

_WORDED = select(
    *findings.c["id", "case_id", "concern_id", "confirmed", "wording", "text", "path", "line", "end_line", "side"]
).where(~findings.c.retired)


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
    """A rating holds for the wording that was rated: for every copy of it, and for no merge that nobody confirmed."""
    connection = loading.connection
    loose = {finding.id: finding.case_id for finding in rated if not finding.confirmed and not finding.retired}
    members = list(rows_where_in(connection, _WORDED, findings.c.case_id, set(loose.values())))
    arrived = {
        row.id: (row.case_id, wording_key(row.text, row.path, row.line, row.end_line, row.side)) for row in members
    }
    # Neutral wording makes copies of more findings, where dedup has run.
    neutral = {arrived[row.id]: (row.case_id, row.wording) for row in members if row.wording}
    copies: dict[tuple[int, str], list[AnyRow]] = defaultdict(list)
    for row in members:
        copies[neutral.get(arrived[row.id], arrived[row.id])].append(row)

    groups = [group for group in copies.values() if any(row.id in loose for row in group)]
    homes = [{row.concern_id for row in group if row.confirmed} for group in groups]
    homeless = [(group[0].case_id, None) for group, home in zip(groups, homes, strict=True) if len(home) != 1]
    new = iter(create_concerns(connection, homeless, reviewed=True))
    moves: dict[int, Placement] = {}
    for group, home in zip(groups, homes, strict=True):
        placement = Placement(home.pop() if len(home) == 1 else next(new))
        moves |= {row.id: placement for row in group if not row.confirmed}
    if moves:
        place(connection, moves, loading.log())


def _concern_ids(loading: Loading, records: Collection[Finding]) -> dict[tuple[int, str | None], int]:
    named = {
        (loading.case_ids[record.case], record.concern): record.reviewed for record in records if not record.retired
    }
    query = select(concerns.c.case_id, concerns.c.name, concerns.c.id)
    stored = rows_where_in(loading.connection, query, concerns.c.case_id, {case_id for case_id, _ in named})
    ids = {(case_id, name): concern_id for case_id, name, concern_id in stored}
    new = [key for key in named if key not in ids]
    if not loading.from_a_study:
        sources = {(loading.case_ids[record.case], record.concern): record.source for record in records}
        refuse_lookalikes_in_a_case(
            "concern", ids, {(case_id, name): sources[case_id, name] for case_id, name in new if name}
        )
    for reviewed in (True, False):
        some = [key for key in new if named[key] == reviewed]
        ids.update(zip(some, create_concerns(loading.connection, some, reviewed=reviewed), strict=True))
    return ids
