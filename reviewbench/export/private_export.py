"""The whole study as files. Importing them into a new study gives the same report."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from reviewbench.domain.records import NO_ARM, TABLE_KINDS, DefectCandidate, columns_of
from reviewbench.domain.vocabulary import EventKind
from reviewbench.export.left_out import LEFT_OUT
from reviewbench.export.pseudonyms import Pseudonyms
from reviewbench.export.spreadsheet import to_csv
from reviewbench.intake.batch import LoggedEvent
from reviewbench.intake.provenance import (
    AUDIT_LOG_FILE,
    CANDIDATES_FILE,
    EXPOSURES_FILE,
    LEFT_OUT_FILE,
    MACHINE_ANSWERS_FILE,
    SCORES_FILE,
    SOURCE_FILES_FILE,
)
from reviewbench.store.derived.current_state import IS_OWN, IS_RATING, matches_by_finding
from reviewbench.store.engine.bulk_rows import AnySelect
from reviewbench.store.events import HANDOVER, read_events
from reviewbench.store.exposure import NAMED_EXPOSURES
from reviewbench.store.stored_protocol import stored_text
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.study_store import Store
from reviewbench.store.tables import (
    cases,
    concerns,
    defect_candidates,
    findings,
    machine_answers,
    people,
    ratings,
    raw_outputs,
    references,
    rubric_scores,
    runs,
    source_files,
)
from reviewbench.support.garbage_collector import collector_paused

HISTORY_FILE = "every-answer.csv"
RAW_OUTPUTS_FILE = "raw-outputs.jsonl"
KEY_FILE = "pseudonyms.csv"
FILES = (
    *(f"{kind}.csv" for kind in TABLE_KINDS),
    PROTOCOL_FILE,
    AUDIT_LOG_FILE,
    HISTORY_FILE,
    RAW_OUTPUTS_FILE,
    SCORES_FILE,
    MACHINE_ANSWERS_FILE,
    SOURCE_FILES_FILE,
    EXPOSURES_FILE,
    LEFT_OUT_FILE,
    CANDIDATES_FILE,
    KEY_FILE,
)

Rows = Sequence[Mapping[Any, Any]]

_CASE = cases.c.name.label("case")
_ANSWERS = (
    select(ratings, findings.c.name.label("finding"), people.c.name.label("rater"))
    .join_from(ratings, findings)
    .join(people)
    .order_by(ratings.c.id)
)
_TABLES: dict[str, AnySelect] = {
    "cases": select(cases, _CASE).order_by(cases.c.id),
    "references": select(references, _CASE, references.c.name.label("reference")).join(cases).order_by(references.c.id),
    "runs": select(runs, _CASE).join(cases).order_by(runs.c.id),
    "findings": (
        select(findings, _CASE, runs.c.repetition, findings.c.name.label("finding"))
        .add_columns(func.coalesce(runs.c.arm, NO_ARM).label("arm"), (~IS_OWN).label("reused"))
        .add_columns(concerns.c.name.label("concern"), concerns.c.reviewed, (~findings.c.counted).label("excluded_run"))
        .outerjoin_from(findings, runs)
        .join(cases, cases.c.id == findings.c.case_id)
        .outerjoin(concerns, concerns.c.id == findings.c.concern_id)
        .order_by(findings.c.id)
    ),
    # A rating of a wording that is only proposed for a concern counts for nothing, and importing it would confirm it.
    "ratings": _ANSWERS.where(IS_RATING, findings.c.confirmed | findings.c.retired),
}
_RUN = (_CASE, runs.c.arm, runs.c.repetition)
_COMPANIONS: dict[str, AnySelect] = {
    RAW_OUTPUTS_FILE: (
        select(*_RUN, runs.c.status, raw_outputs.c.content.label("output"))
        .join_from(raw_outputs, runs)
        .join(cases)
        .order_by(raw_outputs.c.id)
    ),
    SCORES_FILE: (
        select(
            *_RUN, people.c.name.label("rater"), *rubric_scores.c["scores", "basis", "seconds", "after_reveal", "at"]
        )
        .add_columns(*rubric_scores.c["action", "questions"])
        .join_from(rubric_scores, runs)
        .join(cases)
        .join(people)
        .order_by(rubric_scores.c.id)
    ),
    MACHINE_ANSWERS_FILE: (
        select(*_RUN, findings.c.name.label("finding"), *machine_answers.c["task", "model", "answer", "cost_usd", "at"])
        .join_from(machine_answers, cases)
        .outerjoin(runs, runs.c.id == machine_answers.c.run_id)
        .outerjoin(findings, findings.c.id == machine_answers.c.finding_id)
        .order_by(machine_answers.c.id)
    ),
    LEFT_OUT_FILE: LEFT_OUT,
    CANDIDATES_FILE: select(*defect_candidates.c[*columns_of(DefectCandidate)]).order_by(defect_candidates.c.id),
    EXPOSURES_FILE: NAMED_EXPOSURES,
    SOURCE_FILES_FILE: (
        select(_CASE, *source_files.c["side", "path", "content"])
        .join_from(source_files, cases)
        .order_by(source_files.c.id)
    ),
}
_RUN_COLUMNS = columns_of(TABLE_KINDS["runs"])
_HISTORY_COLUMNS = ["id", "replaces", "at", "action", *columns_of(TABLE_KINDS["ratings"])]


@collector_paused()
def private_files(store: Store) -> dict[str, bytes]:
    with store.read_at_length() as connection:
        tables: dict[str, Rows] = {kind: connection.execute(query).mappings().all() for kind, query in _TABLES.items()}
        tables["matches"] = _matches(connection, tables)
        answers = connection.execute(_ANSWERS).mappings().all()
        companions = {name: _json_lines(connection.execute(query).mappings()) for name, query in _COMPANIONS.items()}
        protocol = stored_text(connection)
        log = [{name: getattr(event, name) for name in LoggedEvent.model_fields} for event in read_events(connection)]

    columns = {kind: columns_of(record) for kind, record in TABLE_KINDS.items()}
    columns["runs"] += sorted({name for run in tables["runs"] for name in run["metrics"]} - set(columns["runs"]))
    tables["runs"] = [{**run, **run["metrics"], **{name: run[name] for name in _RUN_COLUMNS}} for run in tables["runs"]]
    end = LoggedEvent(at=time.time(), kind=EventKind.EXPORT, actor=None, after_reveal=True, detail={HANDOVER: True})
    return {f"{kind}.csv": to_csv(columns[kind], tables[kind], reversible=True) for kind in TABLE_KINDS} | {
        PROTOCOL_FILE: protocol.encode(),
        AUDIT_LOG_FILE: _json_lines([*log, end.model_dump()]),
        HISTORY_FILE: to_csv(_HISTORY_COLUMNS, answers, reversible=True),
        **companions,
        KEY_FILE: to_csv(("pseudonym", "name"), _pseudonyms(Pseudonyms(store.secret), tables)),
    }


def _matches(connection: Connection, tables: dict[str, Rows]) -> Rows:
    finding_names, reference_names = (
        {row["id"]: row["name"] for row in tables[kind]} for kind in ("findings", "references")
    )
    return [
        {"finding": finding_names[finding_id], "reference": reference}
        for finding_id, (_, reference_ids) in sorted(matches_by_finding(connection).items())
        for reference in [reference_names[each] for each in reference_ids] or [None]
    ]


def _pseudonyms(alias: Pseudonyms, tables: dict[str, Rows]) -> Rows:
    """The key to the sanitized export."""
    sources = {"arm": "runs", "case": "cases", "family": "cases", "kind": "cases", "rater": "ratings"}
    return [
        {"pseudonym": alias(kind, name), "name": name}
        for kind, table in sources.items()
        for name in sorted({row[kind] for row in tables[table]} - {None})
    ]


def _json_lines(rows: Iterable[Mapping[Any, Any]]) -> bytes:
    return "".join(json.dumps(dict(row)) + "\n" for row in rows).encode()
