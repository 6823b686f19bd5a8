"""The report as HTML: a file that needs nothing else, and the same parts for the app."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reviewbench.analysis.study_report import Report
from reviewbench.report import charts
from reviewbench.report.sections.blocks import in_words, simulation_warning
from reviewbench.report.sections.coverage_matrix import Matrix
from reviewbench.report.sections.outline import sections
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.phrases import counted

TEMPLATES = Path(__file__).parent / "templates"
MATRIX_ROWS = 5000


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "counted": counted, "in_words": in_words}
    environment.globals["charts"] = charts
    return environment


@cache
def asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def fragment(macro: str, *arguments: Any, **options: Any) -> str:
    """One macro of parts.html, drawn."""
    return str(getattr(_environment().get_template("parts.html").module, macro)(*arguments, **options))


@collector_paused()
def html_report(report: Report, *, sanitized: bool = False) -> str:
    script, matrix = asset("filters.js"), Matrix(report)
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            sanitized=sanitized,
            warnings=simulation_warning(report),
            sections=sections(report),
            matrix=matrix,
            rows=[matrix.row(defect) for defect in matrix.defects[:MATRIX_ROWS]],
            style=asset("report.css"),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )
