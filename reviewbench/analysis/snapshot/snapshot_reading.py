"""Reads a snapshot from the store."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, func, select

from reviewbench.analysis.snapshot.audit_history import history_of
from reviewbench.analysis.snapshot.judges_and_scores import read_judges, read_scores
from reviewbench.analysis.snapshot.recorded_settings import read_settings
from reviewbench.analysis.snapshot.study_facts import (
    RETIRED,
    CaseFacts,
    ConcernFacts,
    FindingFacts,
    ProtocolFacts,
    RatingFacts,
    ReferenceFacts,
    RunFacts,
    Snapshot,
)
from reviewbench.domain.vocabulary import PENDING, Verdict
from reviewbench.store.derived.answered_runs import TOOK_PART
from reviewbench.store.derived.case_splits import SPLIT
from reviewbench.store.derived.current_scores import rates_claims
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN, IS_RATING, UNIT, matches_by_unit
from reviewbench.store.engine.bulk_rows import AnyRow, AnySelect, rows_where_in
from reviewbench.store.events import read_events
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, findings, people, ratings, references, runs, study

# The store makes up such a name at random, so two studies of the same tables would differ by it.
_MADE_UP_NAME = re.compile(r"concern-[0-9a-f]{10}")

Facts = TypeVar("Facts", ReferenceFacts, RunFacts)


class _Unit(NamedTuple):
    """What findings count as, with the wording of the first of them."""

    unit: str
    case_id: int
    finding: str
    confirmed: bool
    concern_id: int | None
    concern: str
    verdict: str
    category: str | None
    severity: str | None
    origin: str | None
    text: str
    path: str | None
    line: int | None
    end_line: int | None
    side: str


class KeptSnapshot(NamedTuple):
    """A snapshot, with what it takes to bring it up to date. Each dict is by database id."""

    snapshot: Snapshot
    ratings: dict[int, RatingFacts]
    concern_at: dict[int, int]
    run_at: dict[int, int]
    last_rating: int
    other_revisions: int


OTHER_REVISIONS = select(study.c.revision - study.c.answer_revisions)
LABEL_NAMES = ("verdict", "category", "severity", "origin")
_CASES = select(cases.c.id, *cases.c["name", "family", "kind"], SPLIT, cases.c.clean, cases.c.needs_matching)
_REFERENCES = select(references.c.id, references.c.case_id, *references.c[*ReferenceFacts._fields[1:]])
_RUNS = select(runs.c.id, runs.c.case_id, *runs.c[*RunFacts._fields[1:]]).where(TOOK_PART).order_by(runs.c.id)
_FINDINGS = select(
    UNIT, findings.c.run_id, findings.c.retired, findings.c.published, findings.c.part_of.is_(None), findings.c.late
).where(findings.c.counted, IS_OWN)
_FIRST_OF_EACH_UNIT = select(func.min(findings.c.name)).where(IS_LIVE, IS_OWN).group_by(UNIT).correlate(None)
_UNITS = (
    select(
        UNIT,
        *findings.c["case_id", "name", "confirmed", "concern_id"],
        *concerns.c["name", *LABEL_NAMES],
        func.coalesce(findings.c.neutral_text, findings.c.text),
        *findings.c["path", "line", "end_line", "side"],
    )
    .outerjoin_from(findings, concerns)
    .where(findings.c.name.in_(_FIRST_OF_EACH_UNIT))
)
_RETIRED = select(findings.c.id).where(findings.c.retired)
_SET_ASIDE = select(func.count()).select_from(ratings).where(IS_RATING, ratings.c.finding_id.in_(_RETIRED))
_RATINGS = (
    select(ratings.c.id, findings.c.concern_id, people.c.name, *ratings.c[*RatingFacts._fields[2:]])
    .join_from(ratings, findings)
    .join(people)
    .where(IS_RATING, findings.c.confirmed, ~findings.c.retired)
    .order_by(ratings.c.id)
)


def read_snapshot(store: Store) -> Snapshot:
    with store.read_at_length() as connection:
        return snapshot_from(connection)


def snapshot_from(connection: Connection) -> Snapshot:
    return read_whole(connection).snapshot


def read_whole(connection: Connection) -> KeptSnapshot:
    stored = {case_id: CaseFacts._make(facts) for case_id, *facts in connection.execute(_CASES).all()}
    case_at = _positions(sorted(stored, key=lambda case_id: stored[case_id].name))
    known = _on_cases(connection, _REFERENCES, ReferenceFacts, case_at)
    reference_at = _positions(sorted(known, key=lambda each: (known[each].case, known[each].name)))
    made = _on_cases(connection, _RUNS, RunFacts, case_at)
    run_at = _positions(sorted(made, key=lambda each: (made[each].case, made[each].arm, made[each].repetition)))

    units = list(map(_Unit._make, connection.execute(_UNITS).all()))
    non_claims = {each.unit for each in units if each.confirmed and each.verdict == Verdict.NOT_A_CLAIM}
    units = [each for each in units if each.unit not in non_claims]
    arrived = connection.execute(_FINDINGS).all()
    ordered = sorted(units, key=lambda each: (case_at[each.case_id], each.finding))
    unit_at = {each.unit: at for at, each in enumerate(ordered)}
    concern_at = {each.concern_id: at for at, each in enumerate(ordered) if each.concern_id and each.confirmed}
    matched = {
        unit: tuple(sorted(reference_at[each] for each in ids)) for unit, ids in matches_by_unit(connection).items()
    }
    messages = {(each.case_id, each.text): at for at, each in enumerate(ordered)}
    snapshot = Snapshot(
        plan=_protocol_facts(connection),
        cases=[stored[case_id] for case_id in case_at],
        references=[known[reference_id] for reference_id in reference_at],
        runs=[made[run_id] for run_id in run_at],
        concerns=[
            _concern(each, case_at[each.case_id], matched.get(each.unit), messages[each.case_id, each.text])
            for each in ordered
        ],
        findings=[
            FindingFacts(run_at[run_id], RETIRED if retired else unit_at[unit], published, original, late)
            for unit, run_id, retired, published, original, late in arrived
            if unit not in non_claims
        ],
        ratings=[],
        settings=read_settings(connection),
        non_claims=_runs_raising(arrived, non_claims, run_at),
    )
    return with_judgments(connection, snapshot, read_ratings(connection, concern_at), concern_at, run_at)


def read_ratings(
    connection: Connection, concern_at: dict[int, int], concern_ids: set[int] | None = None
) -> dict[int, RatingFacts]:
    return {
        rating_id: RatingFacts._make((concern_at[concern_id], *facts))
        for rating_id, concern_id, *facts in rows_where_in(connection, _RATINGS, findings.c.concern_id, concern_ids)
        if concern_id in concern_at
    }


def with_judgments(
    connection: Connection,
    snapshot: Snapshot,
    given: dict[int, RatingFacts],
    concern_at: dict[int, int],
    run_at: dict[int, int],
) -> KeptSnapshot:
    """Adds all else that an answer can change."""
    snapshot = replace(
        snapshot,
        ratings=list(given.values()),
        history=history_of(read_events(connection), connection.execute(_SET_ASIDE).scalar_one()),
        scores=read_scores(connection, run_at),
        judges=read_judges(connection, concern_at),
    )
    last_rating = connection.scalar(select(func.max(ratings.c.id))) or 0
    return KeptSnapshot(
        snapshot, given, concern_at, run_at, last_rating, connection.execute(OTHER_REVISIONS).scalar_one()
    )


def _on_cases(connection: Connection, query: AnySelect, kind: type[Facts], case_at: dict[int, int]) -> dict[int, Facts]:
    rows = connection.execute(query).all()
    return {row_id: kind._make((case_at[case_id], *facts)) for row_id, case_id, *facts in rows}


def _runs_raising(arrived: Sequence[AnyRow], units: set[str], run_at: dict[int, int]) -> list[int]:
    raised = {(row.run_id, row.unit) for row in arrived if row.unit in units and row.published} if units else ()
    return sorted(run_at[run_id] for run_id, _ in raised)


def _positions(ids: Iterable[int]) -> dict[int, int]:
    return {row_id: position for position, row_id in enumerate(ids)}


def _protocol_facts(connection: Connection) -> ProtocolFacts:
    protocol = stored_protocol(connection)
    intended = protocol.intended_difference
    return ProtocolFacts(
        hash=protocol.hash(),
        raters=protocol.raters,
        baseline=protocol.baseline,
        rule=protocol.adoption,
        intended_difference=intended if isinstance(intended, str) else ", ".join(intended),
        intended_settings=() if isinstance(intended, str) else tuple(intended),
        runs_wanted=protocol.runs_wanted(),
        claims_are_rated=rates_claims(connection),
        criteria=tuple(protocol.rubric.criteria) if protocol.rubric else (),
        scale=protocol.rubric.scale if protocol.rubric else 0,
    )


def _concern(unit: _Unit, case: int, matched: tuple[int, ...] | None, message: int) -> ConcernFacts:
    grouped = unit.concern_id is not None
    wording = (unit.finding, unit.text, unit.path, unit.line, unit.end_line, unit.side, message)
    if not (grouped and unit.confirmed):
        return ConcernFacts(case, unit.finding, PENDING, None, None, None, matched, grouped, grouped, *wording)
    name = unit.finding if _MADE_UP_NAME.fullmatch(unit.concern) else unit.concern
    return ConcernFacts(
        case, name, unit.verdict, unit.category, unit.severity, unit.origin, matched, False, True, *wording
    )
