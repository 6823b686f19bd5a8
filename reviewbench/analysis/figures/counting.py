"""Turns a snapshot into a tally. DuckDB does the counting, with the queries in queries/."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from reviewbench.analysis.figures.gravity import concern_tally, reference_classes, reference_tally
from reviewbench.analysis.figures.sql import rows_of, workspace
from reviewbench.analysis.figures.tally import (
    ALL_CASES,
    PRECISIONS,
    VERDICTS,
    Array,
    CaseSums,
    Columns,
    ConcernTally,
    Grouping,
    Share,
    Slots,
    Tally,
)
from reviewbench.analysis.snapshot.study_facts import CaseFacts, FindingFacts, RunFacts, Snapshot
from reviewbench.domain.vocabulary import KNOWN_DEFECT, RunStatus, Split


def count(snapshot: Snapshot) -> Tally:
    arms, cases = len(snapshot.arms), len(snapshot.cases)
    runs = _run_columns(snapshot.runs, snapshot.arms)
    verdict = np.array([VERDICTS.index(concern.verdict) for concern in snapshot.concerns], dtype=int)
    pairs = [(at, found) for at, concern in enumerate(snapshot.concerns) for found in concern.references or ()]
    matches = _whole_numbers(pairs, ("concern", "reference"))
    groups = _groups(snapshot.cases)
    with workspace() as database:
        counts = database.run(
            "run_counts",
            runs=pd.DataFrame(runs, copy=False),
            findings=_whole_numbers(snapshot.findings, FindingFacts._fields),
            concerns=pd.DataFrame({"concern": np.arange(len(verdict)), "verdict": _named(verdict, VERDICTS)}),
            matches=matches,
        )
        sums = CaseSums(**_by_arm(counts["by_case"], arms, cases))
        references = reference_tally(
            snapshot, matches.to_numpy(), **_by_arm(counts["by_reference"], arms, len(snapshot.references))
        )
        concerns = concern_tally(snapshot, verdict, references, **_by_arm(counts["by_concern"], arms, len(verdict)))
        reference_count = np.bincount(references.case, minlength=cases)
        waiting = np.bincount(concerns.case[~concerns.matched & concerns.published.any(axis=0)], minlength=cases)
        checked = (waiting == 0) | (reference_count == 0)

        recalls = {"recall": np.ones(len(references.case), dtype=bool)}
        recalls |= {f"recall.{name}": among for name, among in reference_classes(references).items()}
        kind, reference = np.nonzero(list(recalls.values()))
        group, member = np.nonzero(list(groups.values()))
        shares = database.run(
            "precision_and_recall",
            cases=pd.DataFrame(
                {"case_at": np.arange(cases), "matched": _for_recall(checked, reference_count, concerns, sums.runs)}
            ),
            case_groups=pd.DataFrame({"group_at": group, "case_at": member}),
            recalled=pd.DataFrame(
                {"figure": _named(kind, list(recalls)), "reference": reference, "case_at": references.case[reference]}
            ),
        )

    families: dict[object, int] = {}
    family = [families.setdefault(case.family or at, len(families)) for at, case in enumerate(snapshot.cases)]
    grouping = list(groups)
    return Tally(
        snapshot=snapshot,
        arms=snapshot.arms,
        chosen=groups[ALL_CASES],
        groups=groups,
        family=np.array(family, dtype=int),
        reference_count=reference_count,
        checked=checked,
        sums=sums,
        concerns=concerns,
        references=references,
        slots=_slots(runs, sums),
        run_counts=counts["by_run"],
        arm_totals=counts["by_arm"],
        shares=_shares(shares["by_case"], [*PRECISIONS, "matched_share", *recalls], (arms, cases)),
        in_group={(name, arm, grouping[at]): value for (name, arm, at), value in _values(shares["by_group"]).items()},
        in_repetition=_values(shares["by_repetition"]),
    )


def _for_recall(checked: Array, reference_count: Array, concerns: ConcernTally, runs: Array) -> Array:
    """Silence needs no matching, so an arm's cases wait until one on which it spoke is done. Else its recall is 0."""
    has_begun = concerns.published[:, (checked & (reference_count > 0))[concerns.case]].any(axis=1)
    is_waiting = concerns.published[:, ~concerns.matched & ~checked[concerns.case]].any(axis=1)
    return np.asarray(checked & ~runs[is_waiting & ~has_begun].any(axis=0))


def _groups(cases: list[CaseFacts]) -> dict[Grouping, Array]:
    masks = {Grouping("split", str(split)): [case.split == split for case in cases] for split in Split}
    if any(case.clean for case in cases):
        masks[Grouping("clean", "clean")] = [bool(case.clean) for case in cases]
        masks[Grouping("clean", "not clean")] = [not case.clean for case in cases]
    for kind in sorted({case.kind for case in cases if case.kind}):
        masks[Grouping("kind", kind)] = [case.kind == kind for case in cases]
    if Grouping("kind", KNOWN_DEFECT) in masks:
        masks[Grouping("kind", "everyday")] = [case.kind != KNOWN_DEFECT for case in cases]
    present = {group: np.array(mask) for group, mask in masks.items() if any(mask)}
    return {ALL_CASES: np.ones(len(cases), dtype=bool)} | present


def _named(codes: Array, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index([str(name) for name in names], dtype=object))


def _whole_numbers(rows: Sequence[tuple[int, ...]], columns: Sequence[str]) -> pd.DataFrame:
    flat = np.fromiter(chain.from_iterable(rows), dtype=int, count=len(rows) * len(columns))
    return pd.DataFrame(flat.reshape(-1, len(columns)), columns=list(columns))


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


def _shares(by_case: Columns, figures: list[str], shape: tuple[int, int]) -> dict[str, Share]:
    shares = {figure: Share(np.zeros(shape), np.zeros(shape)) for figure in figures}
    for figure, arm, cases, part, whole in rows_of(by_case, "figure", "arm", "cases", "part", "whole"):
        shares[figure].part[arm, cases], shares[figure].whole[arm, cases] = part, whole
    return shares


def _values(columns: Columns) -> dict[tuple[str, int, int], float]:
    rows = rows_of(columns, "figure", "arm", "position", "value")
    return {(figure, arm, position): value for figure, arm, position, value in rows}


def _slots(runs: Columns, sums: CaseSums) -> Slots:
    counted = {name: column[runs["counted"]] for name, column in runs.items()}
    keys, slot = np.unique(counted["case_at"] << 32 | counted["repetition"], return_inverse=True)
    run = np.full((len(sums.runs), len(keys)), -1)
    run[counted["arm"], slot] = counted["run"]
    completed, case = np.append(runs["completed"], False)[run], keys >> 32
    seconds, cost = (np.append(runs[name], np.nan)[run] for name in ("seconds", "cost"))
    retries = sums.excluded_cost / np.maximum(sums.runs, 1)
    return Slots(case, keys & (2**32 - 1), run, completed, seconds, cost + retries[:, case])
