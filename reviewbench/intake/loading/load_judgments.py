"""Matches and ratings."""

from collections import defaultdict

from sqlalchemy import select

from reviewbench.domain.records import Match, Rating, columns_of
from reviewbench.domain.vocabulary import Action, rating_slot
from reviewbench.intake.loading.load_concerns import give_own_concerns
from reviewbench.intake.loading.load_context import Loading, refuse_changes
from reviewbench.store.derived.current_state import matches_by_finding
from reviewbench.store.engine.bulk_rows import Values, insert_rows, rows_where_in
from reviewbench.store.events import has_seen_arms
from reviewbench.store.person_names import person_ids
from reviewbench.store.rows.rating_rows import rating_row
from reviewbench.store.tables import matches, people, ratings, references
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.hashing import digest

_JUDGMENT = ("round", "verdict", "category", "severity", "origin")
_RATING_COLUMNS = [name for name in columns_of(Rating) if name not in ("finding", "rater")]


def load_matches(loading: Loading, records: list[Match]) -> None:
    """Rows add to a finding's matches. Ones that the study has seen before never undo a matcher's later work."""
    connection = loading.connection
    found = loading.findings_named_by(records)
    case_ids = {finding.case_id for finding in found.values()}
    reference_ids: dict[int, dict[str, int]] = defaultdict(dict)
    for row in rows_where_in(connection, select(references), references.c.case_id, case_ids):
        reference_ids[row.case_id][row.name] = row.id

    given: dict[str, set[int]] = defaultdict(set)
    for record in records:
        known = reference_ids[found[record.finding].case_id]
        if record.reference and record.reference not in known:
            raise UserError(
                f"{record.source}: the case of finding '{record.finding}' has no reference '{record.reference}'."
                + suggest(record.reference, known)
            )
        given[record.finding].update([known[record.reference]] if record.reference else [])

    history = defaultdict(list)
    for row in rows_where_in(connection, select(matches), matches.c.finding_id, {row.id for row in found.values()}):
        history[row.finding_id, row.references_seen].append(set(row.reference_ids))
    current = matches_by_finding(connection, case_ids, lapsed_too=True)
    rows = []
    for name, matched in given.items():
        finding = found[name]
        total = len(reference_ids[finding.case_id])
        if not any(matched <= earlier for earlier in history[finding.id, total]):
            _, kept = current.get(finding.id, (None, []))
            check = {"reference_ids": sorted(matched.union(kept)), "references_seen": total}
            rows.append({"finding_id": finding.id, "event_id": loading.log(), **check})
            loading.touched.add(finding.case_id)
    loading.added["matches"] += len(insert_rows(connection, matches, rows))


def load_ratings(loading: Loading, records: list[Rating]) -> None:
    """An import adds ratings, and never changes one."""
    connection = loading.connection
    found = loading.findings_named_by(records)
    person_of = person_ids(connection, (record.rater for record in records))
    history: dict[tuple[int, int, str], list[Values]] = defaultdict(list)
    query = select(*ratings.c["finding_id", "person_id", *_JUDGMENT]).where(ratings.c.action == Action.RATE)
    for row in rows_where_in(connection, query, ratings.c.finding_id, {row.id for row in found.values()}):
        history[row.finding_id, row.person_id, rating_slot(row.round)].append(row._asdict())

    names = rows_where_in(connection, select(people.c.id, people.c.name), people.c.id, set(person_of.values()))
    unblinded = {person_id for person_id, name in names if has_seen_arms(connection, name)}
    rows, rated = [], {}
    for record in records:
        finding, person_id = found[record.finding], person_of[record.rater]
        slot = (finding.id, person_id, rating_slot(record.round))
        judgment = {name: getattr(record, name) for name in _JUDGMENT}
        if slot not in history:
            values = {name: getattr(record, name) for name in _RATING_COLUMNS}
            # Nobody can tell when an imported rating was made, unless its table says.
            if "after_reveal" not in record.model_fields_set:
                values["after_reveal"] = person_id in unblinded
            new = rating_row(finding.id, person_id, f"import-{digest(*slot)}", **values)
            history[slot].append(new)
            rows.append(new)
            rated[finding.id] = finding
        elif not any(judgment.items() <= earlier.items() for earlier in history[slot]):
            what = f"{record.rater}'s rating of finding '{record.finding}'"
            refuse_changes(what, record.source, history[slot][-1], judgment, "A person rates a concern once.")

    give_own_concerns(loading, rated.values())
    loading.touched.update(finding.case_id for finding in rated.values())
    loading.added["ratings"] += len(insert_rows(connection, ratings, rows))
