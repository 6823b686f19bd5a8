"""Cases, their files and their references."""

import secrets

from sqlalchemy import select

from reviewbench.domain.fields import as_it_looks
from reviewbench.domain.protocol.written_keys import refuse_key_in_case_address
from reviewbench.domain.records import Case, Finding, Reference, Run, SourceFile
from reviewbench.domain.vocabulary import EventKind, Split
from reviewbench.intake.batch import Batch
from reviewbench.intake.loading.load_context import (
    CaseName,
    Loading,
    refuse_changes,
    refuse_lookalikes,
    refuse_lookalikes_in_a_case,
)
from reviewbench.store.derived.case_order import position
from reviewbench.store.derived.case_splits import holdout_cases
from reviewbench.store.engine.bulk_rows import Values, insert_rows, rows_where_in, update_rows
from reviewbench.store.events import log_event
from reviewbench.store.reveals import who_has_seen
from reviewbench.store.tables import cases, references, runs, source_files
from reviewbench.support.errors import UserError, suggest


def load_cases(loading: Loading, batch: Batch) -> None:
    """Add the cases that the batch describes or merely names. A known case may gain values, and never change one.

    The exception is the kind of a case that is `no_longer_picked`.
    """
    connection = loading.connection
    loading.from_a_study = batch.provenance is not None or any(finding.reused for finding in batch.findings)
    mentions = {record.case: record.source for record in reversed(_naming_a_case(batch))}
    query = select(cases.c.name, cases.c.id)
    loading.case_ids = {name: case_id for name, case_id in rows_where_in(connection, query, cases.c.name, mentions)}
    new = {name: source for name, source in reversed(mentions.items()) if name not in loading.case_ids}
    if new:
        known = list(connection.scalars(select(cases.c.name)))
        refuse_lookalikes("case", known, new)
        _refuse_unlisted(batch, new, known)

    described = rows_where_in(connection, select(cases), cases.c.name, {record.case for record in batch.cases})
    rows = {row.name: row._asdict() for row in described} | {name: _blank_case(name) for name in new}
    changed = set(new)
    groups = _stored_groups(loading, batch.cases)
    for record in batch.cases:
        # What an earlier study stored must still open.
        if record.url and not loading.from_a_study:
            refuse_key_in_case_address(record.case, record.url)
        if record.case in batch.no_longer_picked and rows[record.case]["kind"] != record.kind:
            rows[record.case]["kind"] = record.kind
            changed.add(record.case)
        if _fill(rows[record.case], record, batch.repositories.get(record.case)):
            changed.add(record.case)
    for name in changed:
        rows[name]["position"] = position(loading.protocol.seed, name, rows[name]["family"])

    may_join_holdout = any(record.family or record.split for record in batch.cases)
    holdout = holdout_cases(connection) if may_join_holdout else set()
    update_rows(connection, cases, {rows[name]["id"]: _without_id(rows[name]) for name in changed - new.keys()})
    loading.case_ids.update(zip(new, insert_rows(connection, cases, [rows[name] for name in new]), strict=True))
    loading.new_cases = set(new)
    loading.amended.update(rows[name]["import_id"] for name in changed - new.keys())
    loading.added["cases"] += len(changed)
    _refuse_spanning_families(loading, batch.cases)
    if may_join_holdout:
        _log_revealed_holdout(loading, holdout_cases(connection) - holdout - new.keys())
    for column, known_names in groups.items():
        named = {name: record.source for record in batch.cases if (name := getattr(record, column))}
        refuse_lookalikes(column, known_names, {name: named[name] for name in named if name not in known_names})
    _load_source_files(loading, batch.source_files)


def load_references(loading: Loading, records: list[Reference]) -> None:
    case_ids = {loading.case_ids[record.case] for record in records}
    stored = rows_where_in(loading.connection, select(references), references.c.case_id, case_ids)
    held = {(row.case_id, row.name): row._asdict() for row in stored}
    known, new = list(held), []
    sources: dict[CaseName, str] = {}
    for record in records:
        case_id = loading.case_ids[record.case]
        values = record.model_dump(exclude={"case", "reference"})
        if (case_id, record.reference) in held:
            what = f"reference '{record.reference}' of case '{record.case}'"
            refuse_changes(what, record.source, held[case_id, record.reference], values)
        else:
            held[case_id, record.reference] = values
            sources[case_id, record.reference] = record.source
            new.append({"case_id": case_id, "name": record.reference, **values})
            loading.touched.add(case_id)
    if not loading.from_a_study:
        refuse_lookalikes_in_a_case("reference", known, sources)
    loading.added["references"] += len(insert_rows(loading.connection, references, new))
    _log_late_references(loading, [row["case_id"] for row in new])


def _log_revealed_holdout(loading: Loading, joined: set[str]) -> None:
    """Results that were seen before their case became holdout reveal the holdout all the same."""
    for lead, seen in who_has_seen(loading.connection, joined).items():
        # The import first, or it would count as a change after this reveal.
        loading.log()
        detail = {"through": "cases that later became holdout", "splits": [Split.HOLDOUT], "cases": sorted(seen)}
        log_event(loading.connection, EventKind.REVEAL, lead, None, **detail)


def _log_late_references(loading: Loading, case_ids: list[int]) -> None:
    """A reference that is written after a case was run may have been taken from an arm's findings."""
    run_on = rows_where_in(loading.connection, select(runs.c.case_id), runs.c.case_id, set(case_ids))
    already_run = {row.case_id for row in run_on}
    if late := sum(case_id in already_run for case_id in case_ids):
        log_event(loading.connection, EventKind.LATE_REFERENCES, loading.actor, references=late)


def _naming_a_case(batch: Batch) -> list[Case | Run | Finding | Reference]:
    return [*batch.cases, *batch.runs, *batch.findings, *batch.references]


def _refuse_unlisted(batch: Batch, new: dict[str, str], known: list[str]) -> None:
    """Where the cases are listed, a name that is not among them is a slip, and would quietly become a case."""
    listed = {record.case for record in batch.cases}
    if not listed:
        listed = {record.case for record in _naming_a_case(Batch(runs=batch.runs, findings=batch.findings))}
    if not listed and not known:
        return
    for name, source in new.items():
        if name not in listed:
            advice = suggest(name, [*listed, *known]) or " Add it to a cases table."
            raise UserError(f"{source}: there is no case '{name}' in this study or import.{advice}")


def _blank_case(name: str) -> Values:
    blank: Values = {column.name: None for column in cases.columns}
    return blank | {"name": name, "key": secrets.token_hex(8), "needs_matching": False}


def _without_id(row: Values) -> Values:
    return {name: value for name, value in row.items() if name != "id"}


def _fill(row: Values, record: Case, repository: str | None) -> bool:
    given = record.model_dump(exclude={"case"}, exclude_none=True)
    restated = {name: value for name, value in given.items() if row[name] is not None}
    advice = "A case is frozen: give a different change a new id."
    refuse_changes(f"case '{record.case}'", record.source, row, restated, advice)
    gained = {name: value for name, value in given.items() if name not in restated}
    if repository and repository != row["repository"]:
        gained["repository"] = repository
    row.update(gained)
    return bool(gained)


def _stored_groups(loading: Loading, records: list[Case]) -> dict[str, set[str]]:
    """The study's families and kinds, where the records' must be checked against them."""
    return {
        column: set(filter(None, loading.connection.scalars(select(cases.c[column]).distinct())))
        for column in ("family", "kind")
        if not loading.from_a_study and any(getattr(record, column) for record in records)
    }


def _refuse_spanning_families(loading: Loading, records: list[Case]) -> None:
    if not any(record.family or record.split for record in records):
        return
    query = select(cases.c.name, cases.c.family, cases.c.split).where(cases.c.family.is_not(None))
    stored = loading.connection.execute(query).all()
    family_of = {row.name: row.family if loading.from_a_study else as_it_looks(row.family) for row in stored}
    holdout = {family_of[row.name] for row in stored if row.split == Split.HOLDOUT}
    spanning = {family_of[row.name] for row in stored if row.split == Split.TUNING} & holdout
    for record in reversed(records):
        if family_of.get(record.case) in spanning:
            raise UserError(
                f"{record.source}: the family '{record.family or family_of[record.case]}' would have both tuning and "
                "holdout cases. A family must be wholly one or the other."
            )


def _load_source_files(loading: Loading, records: list[SourceFile]) -> None:
    for record in records:
        if record.case not in loading.case_ids:
            raise UserError(f"{record.source}: there is no case '{record.case}' in this import.")
    given = {(loading.case_ids[record.case], record.side, record.path): record.content for record in records}
    query = select(source_files.c.case_id, source_files.c.side, source_files.c.path)
    stored = set(rows_where_in(loading.connection, query, source_files.c.case_id, {key[0] for key in given}))
    rows = [
        {"case_id": case_id, "side": side, "path": path, "content": content}
        for (case_id, side, path), content in given.items()
        if (case_id, side, path) not in stored
    ]
    insert_rows(loading.connection, source_files, rows)
