"""The export that can be published. Everything in it, the reports too, is made from the sanitized study alone."""

import json
from hashlib import sha256
from typing import Any

from pydantic_core import to_json

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.snapshot.snapshot_reading import read_snapshot
from reviewbench.analysis.study_report import Report, choose_baseline, report_of
from reviewbench.export import table_rows
from reviewbench.export.delivery import MANIFEST_FILE, WORKSHEET_FILE
from reviewbench.export.pseudonyms import Pseudonyms
from reviewbench.export.sanitizing import METRICS, sanitize
from reviewbench.export.spreadsheet import to_csv
from reviewbench.export.table_rows import COLUMNS, DICTIONARY
from reviewbench.report.html_report import html_report
from reviewbench.store.study_store import Store
from reviewbench.support.garbage_collector import collector_paused

_REPORTS = {"report.html": "The report, to read in a browser.", "report.json": "The same report, for scripts."}
FILES = (*DICTIONARY["tables"], *_REPORTS, MANIFEST_FILE)


@collector_paused()
def sanitized_files(
    store: Store, baseline: str | None = None, *, hide_arms: bool = False
) -> tuple[dict[str, bytes], Report]:
    """The files, and their report with what it spends of the ledger under the cases' real names."""
    snapshot, alias = read_snapshot(store), Pseudonyms(store.secret)
    baseline = choose_baseline(snapshot, baseline)
    tally = count(sanitize(snapshot, store.secret, store.protocol.collection.exclusion_codes(), hide_arms=hide_arms))
    report = report_of(tally, alias("arm", baseline) if baseline and hide_arms else baseline)

    rows = {name: table(tally) for name, table in table_rows.FROM_THE_TALLY.items()}
    rows |= {
        WORKSHEET_FILE: table_rows.worksheet(tally, alias("study")),
        "summary.csv": table_rows.summary(report),
    }
    columns = {name: list(names) for name, names in COLUMNS.items()}
    columns["runs.csv"] += [name for name in METRICS if any(name in run.metrics for run in tally.snapshot.runs)]
    files = {name: to_csv(names, rows[name]) for name, names in columns.items()}
    files["report.html"] = html_report(report, alias("study"), sanitized=True).encode()
    files["report.json"] = to_json(report, indent=2)
    manifest = {"study": alias("study"), "arms_have_pseudonyms": hide_arms} | _manifest(report, files, columns)
    if report.rule and report.rule.spends:
        real_names = {alias("case", case.name): case.name for case in snapshot.cases}
        rule = report.rule.model_copy(update={"spends": report.rule.spends.renamed(real_names.__getitem__)})
        report = report.model_copy(update={"rule": rule})
    return files | {MANIFEST_FILE: json.dumps(manifest, indent=2).encode()}, report


def _manifest(report: Report, files: dict[str, bytes], columns: dict[str, list[str]]) -> dict[str, Any]:
    about = _REPORTS | {name: table["about"] for name, table in DICTIONARY["tables"].items()}
    meanings = dict.fromkeys(METRICS, "A named metric that the run reported.") | DICTIONARY["meanings"]
    return {
        "protocol_hash": report.protocol_hash,
        "baseline": report.baseline,
        "adoption_rule": report.rule and report.rule.settings.model_dump(mode="json"),
        "size": report.size.model_dump(),
        "validity": [caveat.sentence for caveat in report.validity],
        "an_outside_reader_can_verify": DICTIONARY["verifiable"]["can"],
        "an_outside_reader_cannot_verify": DICTIONARY["verifiable"]["cannot"],
        "files": {
            name: {"about": about[name], "sha256": sha256(content).hexdigest()} for name, content in files.items()
        },
        "data_dictionary": {name: {column: meanings[column] for column in names} for name, names in columns.items()},
    }
