"""Reads a snapshot from the store."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import func, select

from reviewbench.analysis.history import history_of
from reviewbench.analysis.snapshot import (
    RETIRED,
    Case,
    Concern,
    Finding,
    Plan,
    Rating,
    Reference,
    Run,
    Settings,
    Snapshot,
)
from reviewbench.domain.protocol import Protocol
from reviewbench.domain.vocabulary import PENDING, RunStatus
from reviewbench.store.amendments import stored_protocol
from reviewbench.store.current import IS_RATING, UNIT, matches_by_unit
from reviewbench.store.events import read_events
from reviewbench.store.rows import AnyRow
from reviewbench.store.study import Study
from reviewbench.store.tables import cases, concerns, findings, people, ratings, references, runs

CLAIM_CHARACTERS = 240
FILE_CONTENTS = "prompt_or_program_text"
"""What the report calls the digests of an arm's files."""
# The store makes up such a name at random, so two studies of the same tables would differ by it.
_MADE_UP_NAME = re.compile(r"concern-[0-9a-f]{10}")
_RECORDED_SETTINGS = ("model", "provider", "reasoning", "concurrency")

_CASES = select(cases.c.id, *cases.c[*Case._fields])
_REFERENCES = select(references.c.id, references.c.case_id, *references.c[*Reference._fields[1:]])
_RUNS = select(runs.c.id, runs.c.configuration, runs.c.case_id, *runs.c[*Run._fields[1:]]).order_by(runs.c.id)
_FINDINGS = select(
    findings.c.name,
    UNIT,
    *findings.c["id", "run_id", "retired", "published", "part_of", "late", "case_id", "concern_id", "confirmed"],
    func.substr(func.coalesce(findings.c.neutral_text, findings.c.text), 1, CLAIM_CHARACTERS),
    *findings.c["path", "line", "end_line", "side"],
).where(findings.c.counted)
_STANDINGS = select(*concerns.c["id", "name", "verdict", "category", "severity", "origin"])
_RATINGS = (
    select(findings.c.concern_id, people.c.name, *ratings.c[*Rating._fields[2:]])
    .join_from(ratings, findings)
    .join(people)
    .where(IS_RATING, findings.c.confirmed, ~findings.c.retired)
    .order_by(ratings.c.id)
)


def read_snapshot(study: Study) -> Snapshot:
    with study.read() as connection:
        protocol = stored_protocol(connection)
        case_rows, reference_rows, run_rows, finding_rows, standings, rating_rows = (
            connection.execute(query).all() for query in (_CASES, _REFERENCES, _RUNS, _FINDINGS, _STANDINGS, _RATINGS)
        )
        matched = matches_by_unit(connection)
        events = read_events(connection)

    case_rows = sorted(case_rows, key=lambda row: row[1])
    case_at = _positions(case_rows)
    reference_rows = sorted(reference_rows, key=lambda row: (case_at[row[1]], row[2]))
    reference_at = _positions(reference_rows)
    run_rows = sorted(run_rows, key=lambda row: (case_at[row[2]], *row[3:5]))
    run_at = _positions(run_rows)
    finding_rows = sorted(finding_rows, key=lambda row: (case_at[row[8]], row[0]))

    references_of = {unit: tuple(sorted(map(reference_at.__getitem__, ids))) for unit, ids in matched.items()}
    units, unit_at, concern_at = _concerns(finding_rows, standings, case_at, references_of)
    return Snapshot(
        plan=_plan(protocol),
        cases=[Case(*row[1:]) for row in case_rows],
        references=[Reference(case_at[row[1]], *row[2:]) for row in reference_rows],
        runs=[Run(case_at[row[2]], *row[3:]) for row in run_rows],
        concerns=units,
        findings=[
            Finding(run_at[run_id], RETIRED if retired else unit_at[unit], published, part_of is None, late)
            for _, unit, _, run_id, retired, published, part_of, late, *_ in finding_rows
        ],
        ratings=[Rating(concern_at[row[0]], *row[1:]) for row in rating_rows if row[0] in concern_at],
        settings=_settings(run_rows),
        history=history_of(events),
    )


def _positions(rows: Sequence[AnyRow]) -> dict[int, int]:
    return {row[0]: position for position, row in enumerate(rows)}


def _plan(protocol: Protocol) -> Plan:
    return Plan(
        hash=protocol.hash(),
        raters=protocol.raters,
        baseline=protocol.baseline,
        rule=protocol.adoption,
        intended_difference=protocol.intended_difference,
        arms=tuple(protocol.arms),
    )


def _concerns(
    finding_rows: Sequence[AnyRow],
    standings: Sequence[AnyRow],
    case_at: dict[int, int],
    references_of: dict[str, tuple[int, ...]],
) -> tuple[list[Concern], dict[str, int], dict[int, int]]:
    """One record for each unit, and its position by unit and by confirmed concern."""
    standing_of = {row[0]: row[1:] for row in standings}
    units: list[Concern] = []
    unit_at: dict[str, int] = {}
    concern_at: dict[int, int] = {}
    for finding, unit, _, _, retired, _, _, _, case_id, concern_id, confirmed, *wording in finding_rows:
        if retired or unit in unit_at:
            continue
        unit_at[unit] = len(units)
        name, standing = finding, [PENDING, None, None, None]
        grouped = concern_id is not None
        if grouped and confirmed:
            concern_at[concern_id] = len(units)
            given, *standing = standing_of[concern_id]
            name = finding if _MADE_UP_NAME.fullmatch(given) else given
        values = (*standing, references_of.get(unit), grouped and not confirmed, grouped, finding, *wording)
        units.append(Concern._make((case_at[case_id], name, *values)))
    return units, unit_at, concern_at


def _settings(run_rows: Sequence[AnyRow]) -> dict[str, Settings]:
    places = [1, *(Run._fields.index(name) + 2 for name in ("arm", "status", *_RECORDED_SETTINGS))]
    seen: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for configuration, arm, status, *recorded in {tuple([row[place] for place in places]) for row in run_rows}:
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
