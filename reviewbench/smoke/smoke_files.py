"""The scores as JSON and as tables. The label is on every row, so that no copied figure loses it."""

from typing import Any

from pydantic_core import to_json

from reviewbench.smoke.matching.checklist import RunScore
from reviewbench.smoke.smoke_figures import CHECKS, Summary, summarize
from reviewbench.smoke.smoke_scoring import SmokeScores

LABEL = "unadjudicated"
CAUTION = "Words were matched by machine, and no person checked a finding."
JSON_FILE = "smoke.json"
TABLE_FILES = ("smoke-arms.csv", "smoke-cases.csv", "smoke-runs.csv", "smoke-wording.csv")

Row = dict[str, Any]
_RUN_COLUMNS = ("repetition", "status", "seconds", "cost_usd")
_RUN_LISTS = ("flags_caught", "flags_missed", "terms_missing", "terms_forbidden", "fields_wrong")
_WORDING_COLUMNS = ("arm", "check", "variant", "score", "range", "between_variants", "between_repetitions", "reasons")


def as_json(scores: SmokeScores) -> bytes:
    arms = {
        arm: _summary(scores.arms[arm])
        | {
            "cases": {
                name: _summary(summarize([own])) | {"runs": [*map(_run, own.runs)]} for name, own in cases.items()
            }
        }
        for arm, cases in scores.results.items()
    }
    document = {"label": LABEL, "caution": CAUTION, "split": scores.split, "passed": scores.passed}
    document_body = {"notes": scores.notes, "thresholds": scores.thresholds, "wording": scores.wording, "arms": arms}
    return to_json(document | document_body, indent=2) + b"\n"


def as_tables(scores: SmokeScores) -> dict[str, tuple[list[str], list[Row]]]:
    """Columns and rows, by file."""
    pairs = [(arm, case, own) for arm, cases in scores.results.items() for case, own in cases.items()]
    arms = [{"arm": arm} | _summary_row(summary) for arm, summary in scores.arms.items()]
    cases = [{"arm": arm, "case": case} | _summary_row(summarize([own])) for arm, case, own in pairs]
    runs = [{"arm": arm, "case": case} | _cells(_run(run)) for arm, case, own in pairs for run in own.runs]
    tables = (
        (arms[0], arms),
        (cases[0], cases),
        (("arm", "case", *_RUN_COLUMNS, *CHECKS, *_RUN_LISTS, "severities"), runs),
        (_WORDING_COLUMNS, _wording_rows(scores)),
    )
    label = {"label": LABEL, "split": scores.split}
    return {
        name: ([*label, *columns], [label | row for row in rows])
        for name, (columns, rows) in zip(TABLE_FILES, tables, strict=True)
    }


def _summary(summary: Summary) -> Row:
    return {name: value for name, value in vars(summary).items() if name != "figures"} | summary.figures


def _summary_row(summary: Summary) -> Row:
    values = {name: figure.value for name, figure in summary.figures.items()}
    reasons = {name: figure.reason for name, figure in summary.figures.items() if figure.reason}
    return _cells(_summary(summary) | values | {"reasons": reasons})


def _run(run: RunScore) -> Row:
    shares = dict.fromkeys(CHECKS) | {check: count.met / count.of for check, count in run.counts.items()}
    return {name: getattr(run, name) for name in (*_RUN_COLUMNS, *_RUN_LISTS, "severities")} | shares


def _cells(row: Row) -> Row:
    def cell(value: Any) -> Any:
        if isinstance(value, dict):
            return "; ".join(f"{name}: {item}" for name, item in value.items())
        return "; ".join(value) if isinstance(value, list) else value

    return {name: cell(value) for name, value in row.items()}


def _wording_rows(scores: SmokeScores) -> list[Row]:
    rows = []
    for arm, effect in scores.wording.items():
        for check, moved in effect.checks.items():
            noise = moved.between_repetitions
            shared = (moved.range, moved.between_variants.value, noise.value, noise.reason)
            rows += [
                dict(zip(_WORDING_COLUMNS, (arm, check, *own, *shared), strict=True)) for own in moved.scores.items()
            ]
    return rows
