"""How long the report and the exports take, in a process that has already made one.

python -m tests.benchmarks.report
"""

import tempfile
import time
from pathlib import Path
from statistics import median

from reviewbench.analysis.study_report import build_report
from reviewbench.export.private_export import private_files
from reviewbench.export.sanitized_export import sanitized_files
from reviewbench.report.html_report import fragment, html_report
from reviewbench.report.sections.outline import sections
from reviewbench.store.study_store import Store
from tests.analysis.studies import generated_tables
from tests.support import cli, write_tables

PROTOCOL = 'baseline = "reviewer-01"\n[adoption]\nmin_precision = 0.6\nmax_cost_per_1000_reviews = 500\n'
SHAPES = (
    {"arms": 3, "cases": 200, "concerns": 19, "repetitions": 1},
    {"arms": 3, "cases": 200, "concerns": 16, "repetitions": 3},
    {"arms": 3, "cases": 2000, "concerns": 16, "repetitions": 3},
    {"arms": 12, "cases": 200, "concerns": 15, "repetitions": 1},
    {"arms": 12, "cases": 200, "concerns": 15, "repetitions": 3},
)


def generated_study(folder, **shape):
    folder.mkdir()
    (folder / "study.toml").write_text(PROTOCOL)
    tables = generated_tables(**shape)
    cli("import", folder, write_tables(folder / "tables", **tables))
    return Store.open(folder), len(tables["findings"]), len(tables["ratings"])


def seconds(work, *arguments, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return f"{median(times):.3f}"


def draw_sections(report):
    return [fragment("draw", section.blocks) for section in sections(report)]


def main():
    print("arms, cases, findings, ratings | report | every section drawn | HTML file | sanitized | private")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            study, findings, ratings = generated_study(Path(folder) / "study", **shape)
            report = build_report(study)
            times = [seconds(build_report, study), seconds(draw_sections, report)]
            once = ((html_report, report, "study"), (sanitized_files, study), (private_files, study))
            times += [seconds(*work, repeats=1) for work in once]
            print(f"{shape['arms']}, {shape['cases']}, {findings}, {ratings} | {' | '.join(times)}", flush=True)
            study.engine.dispose()


if __name__ == "__main__":
    main()
