"""Reads a snapshot from the store."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, case, func, select

from reviewbench.analysis.figures.judge_audit import judge_audit
from reviewbench.analysis.snapshot.audit_history import history_of
from reviewbench.analysis.snapshot.study_facts import (
    RETIRED,
    CaseFacts,
    ConcernFacts,
    FindingFacts,
    ProtocolFacts,
    RatingFacts,
    ReferenceFacts,
    RunFacts,
    ScoreFacts,
    SettingValues,
    Snapshot,
)
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.domain.protocol.study_toml import Protocol
from reviewbench.domain.vocabulary import PENDING, RunStatus
from reviewbench.rating.rubric.review_scoring import rates_claims
from reviewbench.store.derived.current_scores import current_scores, review_bases
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN, IS_RATING, UNIT, matches_by_unit
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.events import read_events
from reviewbench.store.machine_answers import read_answers
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, findings, people, ratings, references, runs

CLAIM_CHARACTERS = 240
FILE_CONTENTS = "prompt_or_program_text"
"""What the report calls the digests of an arm's files."""
# The store makes up such a name at random, so two studies of the same tables would differ by it.
_MADE_UP_NAME = re.compile(r"concern-[0-9a-f]{10}")
_RECORDED_SETTINGS = ("model", "provider", "reasoning", "concurrency")

_CASES = select(cases.c.id, *cases.c[*CaseFacts._fields])
_REFERENCES = select(references.c.id, references.c.case_id, *references.c[*ReferenceFacts._fields[1:]])
_RUNS = select(runs.c.id, runs.c.configuration, runs.c.case_id, *runs.c[*RunFacts._fields[1:]]).order_by(runs.c.id)
_FINDINGS = select(
    UNIT, findings.c.run_id, findings.c.retired, findings.c.published, findings.c.part_of.is_(None), findings.c.late
).where(findings.c.counted, IS_OWN)
_FIRST_OF_EACH_UNIT = select(func.min(findings.c.name)).where(IS_LIVE, IS_OWN).group_by(UNIT).correlate(None)
# Until a matcher has checked a model's restatement, its verdict may be on another claim than the arm made.
_AWAITS_CHECK = findings.c.restated_from.is_not(None) & ~concerns.c.reviewed
_UNITS = (
    select(
        *findings.c["case_id", "name", "concern_id", "confirmed"],
        UNIT,
        concerns.c.name,
        case((_AWAITS_CHECK, PENDING), else_=concerns.c.verdict),
        *(case((~_AWAITS_CHECK, concerns.c[label])) for label in ("category", "severity", "origin")),
        func.substr(func.coalesce(findings.c.neutral_text, findings.c.text), 1, CLAIM_CHARACTERS),
        *findings.c["path", "line", "end_line", "side"],
    )
    .outerjoin_from(findings, concerns)
    .where(findings.c.name.in_(_FIRST_OF_EACH_UNIT))
)
_SET_ASIDE = select(func.count()).select_from(ratings).join(findings).where(IS_RATING, findings.c.retired)
_RATINGS = (
    select(findings.c.concern_id, people.c.name, *ratings.c[*RatingFacts._fields[2:]])
    .join_from(ratings, findings)
    .join(people)
    .where(IS_RATING, findings.c.confirmed, ~findings.c.retired)
    .order_by(ratings.c.id)
)


def read_snapshot(store: Store) -> Snapshot:
    with store.read_at_length() as connection:
        protocol = stored_protocol(connection)
        case_rows, reference_rows, run_rows, finding_rows, unit_rows, rating_rows = (
            connection.execute(query).all() for query in (_CASES, _REFERENCES, _RUNS, _FINDINGS, _UNITS, _RATINGS)
        )
        matched = matches_by_unit(connection)
        events, set_aside = read_events(connection), connection.execute(_SET_ASIDE).scalar_one()
        plan = _plan(protocol, rates_claims(connection))
        scored, audit = _scored_reviews(connection), judge_audit(connection)

    case_rows = sorted(case_rows, key=lambda row: row[1])
    case_at = _positions(case_rows)
    reference_rows = sorted(reference_rows, key=lambda row: (case_at[row[1]], row[2]))
    reference_at = _positions(reference_rows)
    run_rows = sorted(run_rows, key=lambda row: (case_at[row[2]], *row[3:5]))
    run_at = _positions(run_rows)
    unit_rows = sorted(unit_rows, key=lambda row: (case_at[row[0]], row[1]))
    unit_at = {row[4]: position for position, row in enumerate(unit_rows)}
    concern_at = {row[2]: position for position, row in enumerate(unit_rows) if row[3]}

    references_of = {unit: tuple(sorted(map(reference_at.__getitem__, ids))) for unit, ids in matched.items()}
    return Snapshot(
        plan=plan,
        cases=[CaseFacts(*row[1:]) for row in case_rows],
        references=[ReferenceFacts(case_at[row[1]], *row[2:]) for row in reference_rows],
        runs=[RunFacts(case_at[row[2]], *row[3:]) for row in run_rows],
        concerns=[_concern(row, case_at, references_of) for row in unit_rows],
        findings=[
            FindingFacts(run_at[run_id], RETIRED if retired else unit_at[unit], published, original, late)
            for unit, run_id, retired, published, original, late in finding_rows
        ],
        ratings=[RatingFacts._make((concern_at[at], *rest)) for at, *rest in rating_rows if at in concern_at],
        settings=_settings(run_rows),
        history=history_of(events, set_aside),
        scores=[
            ScoreFacts(run_at[run_id], rater, name, score, by_model, after_reveal)
            for (run_id, rater, by_model), (scores, after_reveal) in scored.items()
            for name, score in scores.items()
        ],
        judges=audit.judges if audit else (),
    )


def _scored_reviews(connection: Connection) -> dict[tuple[int, str, bool], tuple[dict[str, int], bool]]:
    """The newest scores, by run, by who gave them, and by whether that was a model."""
    bases = review_bases(connection)
    by_people = {
        (row.run_id, row.name, False): (row.scores, row.after_reveal) for row in current_scores(connection, bases)
    }
    answers = [row for row in read_answers(connection, Task.RUBRIC) if row.answer["basis"] == bases.get(row.run_id)]
    return by_people | {(row.run_id, row.model, True): (row.answer["scores"], False) for row in answers}


def _positions(rows: Sequence[AnyRow]) -> dict[int, int]:
    return {row[0]: position for position, row in enumerate(rows)}


def _plan(protocol: Protocol, claims_are_rated: bool) -> ProtocolFacts:
    return ProtocolFacts(
        hash=protocol.hash(),
        raters=protocol.raters,
        baseline=protocol.baseline,
        rule=protocol.adoption,
        intended_difference=protocol.intended_difference,
        runs_wanted=protocol.runs_wanted(),
        claims_are_rated=claims_are_rated,
        criteria=tuple(protocol.rubric.criteria) if protocol.rubric else (),
        scale=protocol.rubric.scale if protocol.rubric else 0,
    )


def _concern(row: AnyRow, case_at: dict[int, int], references_of: dict[str, tuple[int, ...]]) -> ConcernFacts:
    case_id, finding, concern_id, confirmed, unit, name, *rest = row
    standing, wording, grouped = rest[:4], rest[4:], concern_id is not None
    if not (grouped and confirmed):
        name, standing = finding, [PENDING, None, None, None]
    elif _MADE_UP_NAME.fullmatch(name):
        name = finding
    proposed = grouped and not confirmed
    return ConcernFacts._make(
        (case_at[case_id], name, *standing, references_of.get(unit), proposed, grouped, finding, *wording)
    )


def _settings(run_rows: Sequence[AnyRow]) -> dict[str, SettingValues]:
    described = itemgetter(1, *(RunFacts._fields.index(name) + 2 for name in ("arm", "status", *_RECORDED_SETTINGS)))
    seen: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for configuration, arm, status, *recorded in set(map(described, run_rows)):
        # A run that failed early may not have learnt which model answers.
        given = dict(zip(_RECORDED_SETTINGS, recorded, strict=True)) if status == RunStatus.COMPLETED else {}
        if status != RunStatus.EXCLUDED:
            for name, value in (_configured(configuration) | {k: v for k, v in given.items() if v}).items():
                if status == RunStatus.COMPLETED or name not in _RECORDED_SETTINGS:
                    seen[arm][name].add(json.dumps(value, sort_keys=True))
    return {arm: {name: frozenset(values) for name, values in found.items()} for arm, found in seen.items()}


def _configured(configuration: str | None) -> dict[str, Any]:
    """An imported configuration may be any text."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(configuration or "{}"), dict):
            return {FILE_CONTENTS if name == "digests" else name: value for name, value in parsed.items()}
    return {"configuration": configuration}
