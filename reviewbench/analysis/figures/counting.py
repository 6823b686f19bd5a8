"""Turns a snapshot into a tally. DuckDB does the counting, with the queries beside this file."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import duckdb
import numpy as np

from reviewbench.analysis.figures.tally import (
    AWAITING,
    UNRESOLVED,
    VERDICTS,
    Array,
    CaseSums,
    Columns,
    ConcernTally,
    ReferenceTally,
    Slots,
    Tally,
)
from reviewbench.analysis.snapshot.study_facts import FindingFacts, RunFacts, Snapshot
from reviewbench.domain.verdict import is_serious
from reviewbench.domain.vocabulary import Category, Origin, RunStatus


def count(snapshot: Snapshot) -> Tally:
    arms = snapshot.arms
    runs = _run_columns(snapshot.runs, arms)
    verdict = np.array([VERDICTS.index(concern.verdict) for concern in snapshot.concerns], dtype=int)
    matches = [(at, found) for at, concern in enumerate(snapshot.concerns) for found in concern.references or ()]
    findings = _columns(snapshot.findings, FindingFacts._fields)
    findings |= {flag: findings[flag].astype(bool) for flag in ("published", "original")}
    with _database().cursor() as database:
        database.register("runs", runs)
        database.register("findings", findings)
        database.register("concerns", {"concern": np.arange(len(verdict)), "verdict": verdict})
        database.register("matches", _columns(matches, ("concern", "reference")))
        database.execute(_query("raised"))
        case_sums, concern_runs, reference_runs, run_counts, arm_totals = (
            {name: np.asarray(column) for name, column in database.execute(_query(query)).fetchnumpy().items()}
            for query in ("case_sums", "concern_runs", "reference_runs", "run_counts", "arm_totals")
        )

    cases = len(snapshot.cases)
    concerns, references = _defects(
        snapshot,
        verdict,
        _by_arm(concern_runs, len(arms), len(verdict)),
        _by_arm(reference_runs, len(arms), len(snapshot.references))["caught"],
    )
    reference_count = np.bincount(references.case, minlength=cases)
    unchecked = np.array([concern.references is None for concern in snapshot.concerns], dtype=bool)
    waiting = np.bincount(concerns.case[unchecked & concerns.published.any(axis=0)], minlength=cases)
    families: dict[object, int] = {}
    family = [families.setdefault(case.family or at, len(families)) for at, case in enumerate(snapshot.cases)]
    return Tally(
        snapshot=snapshot,
        arms=arms,
        chosen=np.ones(cases, dtype=bool),
        family=np.array(family, dtype=int),
        reference_count=reference_count,
        checked=(waiting == 0) | (reference_count == 0),
        sums=CaseSums(**_by_arm(case_sums, len(arms), cases)),
        concerns=concerns,
        references=references,
        slots=_slots(runs, len(arms)),
        run_counts=run_counts,
        arm_totals=arm_totals,
    )


@cache
def _database() -> duckdb.DuckDBPyConnection:
    # One thread adds in one order, so the same study always gives the same digits.
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


@cache
def _query(name: str) -> str:
    return (Path(__file__).parent / "queries" / f"{name}.sql").read_text(encoding="utf-8")


def _columns(rows: Sequence[tuple[int, ...]], columns: Sequence[str]) -> Columns:
    flat = np.fromiter(chain.from_iterable(rows), dtype=int, count=len(rows) * len(columns))
    return {name: flat[at :: len(columns)].copy() for at, name in enumerate(columns)}


def _run_columns(runs: list[RunFacts], arms: list[str]) -> Columns:
    arm_at = {arm: at for at, arm in enumerate(arms)}
    return {
        "run": np.arange(len(runs)),
        "arm": np.array([arm_at[run.arm] for run in runs], dtype=int),
        "case_at": np.array([run.case for run in runs], dtype=int),
        "repetition": np.array([run.repetition for run in runs], dtype=int),
        "counted": np.array([run.status != RunStatus.EXCLUDED for run in runs], dtype=bool),
        "completed": np.array([run.status == RunStatus.COMPLETED for run in runs], dtype=bool),
        "seconds": np.array([run.seconds for run in runs], dtype=float),
        # DuckDB reads NaN here as NULL.
        "cost": np.array([run.cost_usd for run in runs], dtype=float),
    }


def _by_arm(columns: Columns, arms: int, width: int) -> Columns:
    places = columns.pop("arm"), columns.pop("position")
    tables = {name: np.zeros((arms, width), dtype=column.dtype) for name, column in columns.items()}
    for name, column in columns.items():
        tables[name][places] = column
    return tables


def _slots(runs: Columns, arms: int) -> Slots:
    counted = {name: column[runs["counted"]] for name, column in runs.items()}
    keys, slot = np.unique(counted["case_at"] << 32 | counted["repetition"], return_inverse=True)
    run = np.full((arms, len(keys)), -1)
    run[counted["arm"], slot] = counted["run"]
    completed, seconds = np.append(runs["completed"], False), np.append(runs["seconds"], np.nan)
    return Slots(keys >> 32, keys & (2**32 - 1), run, completed[run], seconds[run])


@cache
def _is_serious(category: str | None, severity: str | None, origin: str | None = None) -> bool:
    """A label that nobody gave must not hide a grave defect."""
    return is_serious(category or Category.RUNTIME, severity, origin or Origin.INTRODUCED)


def _defects(snapshot: Snapshot, verdict: Array, runs: Columns, caught: Array) -> tuple[ConcernTally, ReferenceTally]:
    concerns, references = snapshot.concerns, snapshot.references
    serious = np.array([_is_serious(each.category, each.severity, each.origin) for each in concerns], dtype=bool)
    described = {found for at in np.flatnonzero(serious) for found in concerns[at].references or ()}
    serious_references = {
        at
        for at, each in enumerate(references)
        if (_is_serious(each.category, each.severity) if each.severity else at in described)
    }
    ratings = snapshot.judgments
    called_serious = np.zeros(len(concerns), dtype=bool)
    called_serious[[each.concern for each in ratings if _is_serious(each.category, each.severity, each.origin)]] = True
    timed = np.array([(each.concern, each.seconds) for each in ratings if each.seconds is not None]).reshape(-1, 2)
    timed_at = timed[:, 0].astype(int)
    seconds = np.bincount(timed_at, timed[:, 1], minlength=len(concerns))
    return (
        ConcernTally(
            case=np.array([each.case for each in concerns], dtype=int),
            verdict=verdict,
            serious=serious,
            might_be_serious=(verdict == AWAITING) | ((verdict == UNRESOLVED) & called_serious),
            minor=np.array(
                [each.category == Category.COSMETIC or each.origin == Origin.PREEXISTING for each in concerns], bool
            ),
            rater_seconds=np.where(np.bincount(timed_at, minlength=len(concerns)), seconds, np.nan),
            in_serious_reference=np.array(
                [not serious_references.isdisjoint(each.references or ()) for each in concerns], dtype=bool
            ),
            **runs,
        ),
        ReferenceTally(
            case=np.array([each.case for each in references], dtype=int),
            caught=caught,
            serious=np.array([at in serious_references for at in range(len(references))], dtype=bool),
            category=np.array([each.category or "" for each in references], dtype=str),
            severity=np.array([each.severity or "" for each in references], dtype=str),
        ),
    )
