"""The rows of the tables that a study gives out. The sanitized export hands it a sanitized study, and nothing else."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reviewbench.analysis.figures.tally import Tally
from reviewbench.analysis.snapshot.study_facts import RETIRED, RunFacts
from reviewbench.analysis.study_report import Report
from reviewbench.domain.vocabulary import CLAIM_VERDICTS, RunStatus

DICTIONARY = tomllib.loads((Path(__file__).parent / "dictionary.toml").read_text(encoding="utf-8"))
COLUMNS: dict[str, list[str]] = {name: table["columns"] for name, table in DICTIONARY["tables"].items()}

Row = dict[str, Any]
Rows = Iterator[Row]


def _key(tally: Tally, run: RunFacts) -> Row:
    return {"case": tally.snapshot.cases[run.case].name, "arm": run.arm, "repetition": run.repetition}


def _records(tally: Tally, records: list[Any], name: str) -> Rows:
    for record in records:
        yield record._asdict() | {"case": tally.snapshot.cases[record.case].name, name: record.name}


def worksheet(tally: Tally, store: str) -> Rows:
    counts = {name: column.tolist() for name, column in tally.run_counts.items()}
    for at, (run, row) in enumerate(zip(tally.snapshot.runs, runs(tally), strict=True)):
        row |= {
            "study": store,
            "pair": run.repetition,
            "review_seconds": run.seconds,
            "estimated_cost_usd": run.cost_usd,
        }
        if run.status != RunStatus.EXCLUDED:
            # While all that a run published is pending, a zero would read as a verdict.
            if not counts["pending"][at] or any(counts[verdict][at] for verdict in CLAIM_VERDICTS):
                row |= {f"{verdict}_published_concerns": counts[verdict][at] for verdict in CLAIM_VERDICTS}
            row["reference_concerns_total"] = int(tally.reference_count[run.case])
            row["reference_concerns_detected"] = counts["references_caught"][at] if tally.checked[run.case] else None
        yield row


def cases(tally: Tally) -> Rows:
    for case, checked in zip(tally.snapshot.cases, tally.checked.tolist(), strict=True):
        yield case._asdict() | {"case": case.name, "matched": checked}


def runs(tally: Tally) -> Rows:
    arrived = Counter((each.run, each.published) for each in tally.snapshot.findings if each.original)
    for at, run in enumerate(tally.snapshot.runs):
        findings = {"published_findings": arrived[at, True], "withheld_findings": arrived[at, False]}
        yield run.metrics | run._asdict() | _key(tally, run) | (findings if run.status != RunStatus.EXCLUDED else {})


def references(tally: Tally) -> Rows:
    for row, serious in zip(
        _records(tally, tally.snapshot.references, "reference"), tally.references.serious.tolist(), strict=True
    ):
        yield row | {"serious": serious}


def concerns(tally: Tally) -> Rows:
    names = [reference.name for reference in tally.snapshot.references]
    for row, serious in zip(
        _records(tally, tally.snapshot.concerns, "concern"), tally.concerns.serious.tolist(), strict=True
    ):
        yield row | {"serious": serious, "references": " ".join(names[at] for at in row["references"] or ())}


def raised(tally: Tally) -> Rows:
    snapshot = tally.snapshot
    published = {(each.run, each.concern) for each in snapshot.findings if each.published}
    for run, concern in sorted({(each.run, each.concern) for each in snapshot.findings if each.concern != RETIRED}):
        yield _key(tally, snapshot.runs[run]) | {
            "concern": snapshot.concerns[concern].name,
            "published": (run, concern) in published,
        }


def coverage(tally: Tally) -> Rows:
    snapshot, published, withheld = tally.snapshot, tally.concerns.published, tally.concerns.withheld
    for at, arm in np.argwhere((published + withheld).T).tolist():
        concern = snapshot.concerns[at]
        yield {
            "case": snapshot.cases[concern.case].name,
            "concern": concern.name,
            "verdict": concern.verdict,
            "arm": tally.arms[arm],
            "published_runs": int(published[arm, at]),
            "withheld_runs": int(withheld[arm, at]),
            "runs": int(tally.sums.runs[arm, concern.case]),
        }


def ratings(tally: Tally) -> Rows:
    snapshot = tally.snapshot
    for rating in snapshot.ratings:
        concern = snapshot.concerns[rating.concern]
        yield rating._asdict() | {"case": snapshot.cases[concern.case].name, "concern": concern.name}


def scores(tally: Tally) -> Rows:
    for score in tally.snapshot.scores:
        yield score._asdict() | _key(tally, tally.snapshot.runs[score.run])


def summary(report: Report) -> Rows:
    for arm, figures in report.arms.items():
        row: Row = {"arm": arm, "baseline": arm == report.baseline, "simulated_ratings": report.size.simulated_ratings}
        if report.rule and arm in report.decision:
            early = " (interim look)" if report.rule.settled_early else ""
            row |= {"outcome": report.decision[arm].outcome, "decided_on": f"{report.rule.cases}{early}"}
        row |= {f"{name}_runs": count for name, count in figures.runs} | dict(figures.published)
        for name in ("precision", "recall", "unsupported_per_case"):
            row |= {name if part == "value" else f"{name}_{part}": value for part, value in getattr(figures, name)}
        row |= {"not_a_claim": figures.not_a_claim}
        row |= {"yield": figures.yield_.value, "minor_per_case": figures.minor_per_case.value}
        row |= {"median_seconds": figures.median_seconds, "total_cost_usd": figures.cost_usd}
        if comparison := report.comparisons.get(arm):
            row |= comparison.model_dump(include={"shared", "lost", "gained"})
            row |= comparison.seconds.model_dump(include={"ratio_of_medians", "median_paired_change"})
        yield row


FROM_THE_TALLY: dict[str, Callable[[Tally], Rows]] = {
    f"{table.__name__}.csv": table for table in (cases, runs, references, concerns, raised, coverage, ratings, scores)
}
