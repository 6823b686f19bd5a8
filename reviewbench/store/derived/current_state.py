"""What the append-only history amounts to now."""

from collections import Counter
from collections.abc import Collection

from pydantic_core import from_json
from sqlalchemy import Connection, Text, case, cast, exists, func, select

from reviewbench.domain.vocabulary import Action
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.tables import findings, matches, ratings, references

_later = ratings.alias("later")

IS_LATEST = ~exists().where(_later.c.replaces == ratings.c.id)
"""A row of `ratings` that no edit or undo has replaced."""

IS_RATING = IS_LATEST & (ratings.c.action == Action.RATE)

IS_ANSWER = IS_LATEST & (ratings.c.action != Action.UNDO)
"""A rating or a skip."""

IS_LIVE = findings.c.counted & ~findings.c.retired
"""A finding that can enter the figures."""

NEEDS_DEDUP = ~findings.c.blinded | (IS_LIVE & findings.c.concern_id.is_(None))

IS_OWN = findings.c.run_id.is_not(None)
"""A finding of one of this study's runs, not a wording reused from an earlier study."""

UNIT = case(
    (findings.c.concern_id.is_(None), "f" + cast(findings.c.id, Text)),
    (findings.c.confirmed, "c" + cast(findings.c.concern_id, Text)),
    else_="p" + cast(findings.c.concern_id, Text) + "-" + func.coalesce(findings.c.wording, cast(findings.c.id, Text)),
).label("unit")
"""What a finding counts as. Confirmed members count as their concern. A wording that is only proposed for a concern
may yet be split from it, so it counts by itself, as pending, and shares neither its verdict nor its matches."""


def count_new_findings(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(findings).where(IS_LIVE, NEEDS_DEDUP)).scalar_one()


def reference_counts(connection: Connection, case_ids: Collection[int] | None = None) -> Counter[int]:
    query = select(references.c.case_id)
    return Counter(row.case_id for row in rows_where_in(connection, query, references.c.case_id, case_ids))


def matches_by_finding(
    connection: Connection, case_ids: Collection[int] | None = None, *, lapsed_too: bool = False
) -> dict[int, tuple[str, list[int]]]:
    """Each checked finding's unit, and the references that its newest check named."""
    totals = reference_counts(connection, case_ids)
    # Read as text, because SQLAlchemy takes five times as long to parse each list.
    query = (
        select(findings.c.id, findings.c.case_id, UNIT, cast(matches.c.reference_ids, Text), matches.c.references_seen)
        .join_from(matches, findings)
        .where(~findings.c.retired)
        .order_by(matches.c.id)
    )
    rows = rows_where_in(connection, query, findings.c.case_id, case_ids)
    newest = {finding_id: check for finding_id, *check in rows}
    return {
        finding_id: (unit, from_json(reference_ids))
        for finding_id, (case_id, unit, reference_ids, references_seen) in newest.items()
        if lapsed_too or references_seen == totals[case_id]
    }


def matches_by_unit(
    connection: Connection, case_ids: Collection[int] | None = None, *, lapsed_too: bool = False
) -> dict[str, set[int]]:
    """The references that each checked unit describes. A unit that nobody has checked is absent."""
    by_unit: dict[str, set[int]] = {}
    for unit, reference_ids in matches_by_finding(connection, case_ids, lapsed_too=lapsed_too).values():
        by_unit.setdefault(unit, set()).update(reference_ids)
    return by_unit
