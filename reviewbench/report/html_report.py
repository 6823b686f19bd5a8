"""The report as HTML: a file that needs nothing else, and the same parts for the app."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from reviewbench.analysis.study_report import Report
from reviewbench.report import charts
from reviewbench.report.sections.coverage_matrix import Matrix
from reviewbench.report.sections.outline import sections
from reviewbench.report.summary.one_page import summary_section
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.writing.phrases import counted

TEMPLATES = Path(__file__).parent / "templates"
MATRIX_ROWS = 5000
_CODE = re.compile(r"```[^\n`]*\n([^`]+?)\n?```|`([^`\n]+)`")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "counted": counted, "code": _with_code}
    environment.globals["charts"] = charts
    return environment


def _with_code(text: str) -> Markup:
    """Escaped, with what stands between backticks set as code."""
    return Markup(_CODE.sub(lambda found: f"<code>{found[1] or found[2]}</code>", str(escape(text))))


@cache
def asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def fragment(macro: str, *arguments: Any, **options: Any) -> str:
    """One macro of parts.html, drawn."""
    return str(getattr(_environment().get_template("parts.html").module, macro)(*arguments, **options))


@collector_paused()
def html_report(report: Report, study: str, *, sanitized: bool = False) -> str:
    script, matrix = asset("filters.js"), Matrix(report)
    return (
        _environment()
        .get_template("report.html")
        .render(
            report=report,
            sanitized=sanitized,
            summary=summary_section(report, study),
            sections=sections(report),
            matrix=matrix,
            rows=[matrix.row(defect) for defect in matrix.defects[:MATRIX_ROWS]],
            style=asset("report.css"),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
    )
