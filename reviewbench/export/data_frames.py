"""The study as pandas DataFrames, with real names and texts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
from sqlalchemy import Connection, select

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.snapshot.snapshot_reading import snapshot_from
from reviewbench.analysis.study_report import Report, report_of
from reviewbench.domain.vocabulary import Round, RunStatus, Verdict
from reviewbench.export import table_rows
from reviewbench.export.left_out import LEFT_OUT
from reviewbench.export.table_rows import COLUMNS, Row
from reviewbench.store.derived.current_state import IS_LIVE, IS_OWN, IS_RATING, UNIT
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, concerns, findings, people, ratings, runs
from reviewbench.support.garbage_collector import collector_paused

_PLACE = ("path", "line", "end_line")
_STANDING = ("concern", "verdict", "category", "own_category", "severity", "origin")
_RUN_DETAILS = ("model", "provider", "reasoning")
_RUN_COUNTS = ("supported", "unsupported", "unresolved", "pending", "references_caught")
_WHOLE_NUMBERS = {"line", "end_line", "published_findings", "withheld_findings", *_RUN_COUNTS}
_IS_NO_CLAIM = findings.c.confirmed & concerns.c.verdict.is_not_distinct_from(Verdict.NOT_A_CLAIM)
_FINDINGS = (
    select(findings.c.name.label("finding"), cases.c.name.label("case"), runs.c.arm, runs.c.repetition)
    .add_columns(*findings.c["text", "neutral_text", *_PLACE, "side", "published", "arm_severity", "part_of"])
    .add_columns((IS_LIVE & ~_IS_NO_CLAIM).label("counted"), _IS_NO_CLAIM.label("not_a_claim"), UNIT)
    .join_from(findings, runs)
    .join(cases, cases.c.id == findings.c.case_id)
    .outerjoin(concerns, concerns.c.id == findings.c.concern_id)
    .where(IS_OWN)
    .order_by(findings.c.id)
)
# The snapshot leaves these out, since the sanitized export is made from it.
_OWN_CATEGORIES = (
    select(UNIT, people.c.name.label("rater"), *ratings.c["round", "category", "own_category"])
    .join_from(ratings, findings)
    .join(people)
    .where(IS_RATING, ratings.c.own_category.is_not(None), ~findings.c.retired)
)
_RATED = ["case", "concern", "rater", "round", "category"]


@dataclass(frozen=True, repr=False)
class Frames:
    findings: pd.DataFrame
    concerns: pd.DataFrame
    runs: pd.DataFrame
    ratings: pd.DataFrame
    references: pd.DataFrame
    summary: pd.DataFrame
    left_out: pd.DataFrame

    def __repr__(self) -> str:
        return f"Frames({', '.join(f'{name}: {len(frame):,} rows' for name, frame in vars(self).items())})"


@collector_paused()
def read_frames(store: Store) -> tuple[Frames, Report]:
    """With the report that the summary comes from."""
    with store.read_at_length() as connection:
        snapshot, arrived = snapshot_from(connection), _read_findings(connection)
        left_out = _frame(connection.execute(LEFT_OUT).all(), LEFT_OUT.selected_columns.keys())
        own = _frame(connection.execute(_OWN_CATEGORIES).all(), _OWN_CATEGORIES.selected_columns.keys())
    tally = count(snapshot)

    claims = _frame(table_rows.concerns(tally), [*COLUMNS["concerns.csv"], "finding", *_PLACE])
    first = claims.merge(arrived[["finding", "unit", "text", "neutral_text"]], on="finding", how="left")
    claims["text"] = first["neutral_text"].fillna(first["text"])
    own = own.merge(first[["unit", "case", "concern"]], on="unit")
    deciding = own[own["round"] != Round.DECOY]
    claims["own_category"] = first["own_category"] = _own_categories(first, deciding, ["unit", "category"])
    rated = _frame(table_rows.ratings(tally), COLUMNS["ratings.csv"])
    standings = first[["unit", *_STANDING]].assign(counted=True)

    metrics = sorted({name for run in snapshot.runs for name in run.metrics} - {*COLUMNS["runs.csv"], *_RUN_COUNTS})
    made = _frame(table_rows.runs(tally), [*COLUMNS["runs.csv"], *_RUN_DETAILS, *metrics])
    counts = pd.DataFrame(tally.run_counts, dtype="Int64").where(made["status"] != RunStatus.EXCLUDED)
    report = report_of(tally)
    frames = Frames(
        findings=arrived.merge(standings, on=["unit", "counted"], how="left").drop(columns="unit"),
        concerns=claims.drop(columns="finding"),
        runs=made.join(counts),
        ratings=rated.assign(own_category=_own_categories(rated, own, _RATED)),
        references=_frame(table_rows.references(tally), [*COLUMNS["references.csv"], "text", *_PLACE]),
        summary=_frame(table_rows.summary(report), COLUMNS["summary.csv"]),
        left_out=left_out,
    )
    return frames, report


def _own_categories(rows: pd.DataFrame, given: pd.DataFrame, keys: list[str]) -> pd.Series:
    """For each row, the own category most often given under its keys; of equals, the first in the alphabet."""
    counts = given.groupby([*keys, "own_category"]).size().sort_values(ascending=False, kind="stable")
    commonest = counts.reset_index().drop_duplicates(keys)[[*keys, "own_category"]]
    return rows[keys].astype(object).merge(commonest.astype(object), on=keys, how="left")["own_category"]


def _read_findings(connection: Connection) -> pd.DataFrame:
    found = connection.execute(_FINDINGS)
    return _frame(found.all(), list(found.keys())).astype({"counted": bool})


def _frame(rows: Iterable[Row] | Iterable[Sequence[object]], columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=list(columns))
    return frame.astype(dict.fromkeys(_WHOLE_NUMBERS.intersection(columns), "Int64"))
