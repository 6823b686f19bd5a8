"""Tells the formats apart."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from reviewbench.domain.fields import explain
from reviewbench.intake.outputs.agent_output import is_gemini, read_claude, read_codex, read_gemini
from reviewbench.intake.outputs.findings_json import add_account, is_only_findings, is_own_format, read_findings
from reviewbench.intake.outputs.linters.eslint_json import is_eslint, read_eslint
from reviewbench.intake.outputs.linters.located_lines import read_located_lines
from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.rdjson import read_rdjson
from reviewbench.intake.outputs.review import Review
from reviewbench.intake.outputs.sarif import read_sarif
from reviewbench.intake.tables.run_outcomes import reported_end
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.json_text import dig, json_values
from reviewbench.support.writing.phrases import excerpt

_UNKNOWN = (
    'not a known format: {"findings": [...]}, SARIF, rdjson, lines of path:line: message, '
    "or the JSON of eslint, claude, codex or gemini"
)


def read_output(text: str, *, prose: Prose = Prose.FAILS) -> Review:
    """A program's standard output. What cannot be read is a failed review, never an empty one."""
    try:
        values = [value for _, value in json_values(text, "the output")]
    except UserError as error:
        if prose is not Prose.WHOLE and (report := _after_log_lines(text, prose)):
            return report
        # A model's command line prints the bare answer.
        review = read_answer(text, prose=prose)
        if review.failure and review.failure.cause == Cause.UNPARSEABLE:
            problem = str(error) if looks_like_json(text) else f"the output is {_UNKNOWN}. It begins: {excerpt(text)}"
            return read_located_lines(text) or replace(review, failure=Failure(Cause.UNPARSEABLE, problem, slip=True))
        return review
    if prose is Prose.WHOLE and not _is_a_tools_format(values):
        return read_answer(text, prose=prose)
    review_or_none = read_values(values, prose=prose)
    return review_or_none or _unparseable(f"the output is {_UNKNOWN if values else 'empty'}")


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(?:\{|\[\s*(?:[\[\]{"]|$))', text))


def read_values(values: list[Any], *, prose: Prose = Prose.FAILS) -> Review | None:
    """None if the format is not known."""
    try:
        return _read_document(values[0]) if len(values) == 1 and _is_document(values[0]) else _read_rows(values, prose)
    except ValidationError as error:
        return _unparseable(explain(error))


def _after_log_lines(text: str, prose: Prose) -> Review | None:
    """A tool's report below its warnings. Read as a bare answer, it would lose its status and its cost."""
    start = re.search(r"^\{", text, re.MULTILINE)
    try:
        values = [value for _, value in json_values(text[start.start() :], "the output")] if start else []
    except UserError:
        return None
    only = values[0] if len(values) == 1 else None
    has_failed = isinstance(only, dict) and reported_end(only, has_findings=bool(only.get("findings")))
    is_report = _is_a_tools_format(values) or dig(only, "status") or dig(only, "error") or has_failed
    review = read_values(values, prose=prose) if is_report and not is_only_findings(only) else None
    if review:
        review.format_compliant = False
    return review


def _is_a_tools_format(values: list[Any]) -> bool:
    """Any other JSON may be the very answer that a plain prompt asked for."""
    only = values[0] if len(values) == 1 else None
    is_a_linters = dig(only, "runs.0.tool") or dig(only, "diagnostics.0.message")
    return bool(is_own_format(only) or is_a_linters or _agents_reader(only if isinstance(only, list) else values))


def _agents_reader(rows: list[Any]) -> Callable[..., Review] | None:
    if len(rows) == 1 and is_gemini(rows[0]):
        return read_gemini
    types = {str(dig(row, "type")) for row in rows}
    if types & {"result", "system", "assistant"}:
        return read_claude
    return read_codex if any(kind.startswith(("thread.", "turn.", "item.")) for kind in types) else None


def _is_document(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and not is_gemini(value)
        and (
            bool(value.keys() & {"findings", "runs", "diagnostics"})
            or value.keys() == {"source"}
            or ("type" not in value and bool(value.keys() & {"status", "error"}))
        )
    )


def _read_document(document: dict[str, Any]) -> Review:
    if "findings" not in document:
        if "runs" in document:
            return read_sarif(document)
        if document.keys() & {"diagnostics", "source"}:
            return read_rdjson(document)
    return add_account(read_findings(document.get("findings")), document)


def _read_rows(values: list[Any], prose: Prose) -> Review | None:
    is_array = len(values) == 1 and isinstance(values[0], list)
    rows = values[0] if is_array else values
    if read_agent := _agents_reader(rows):
        return read_agent(rows, prose=prose)
    if is_eslint(rows):
        return read_eslint(rows)
    if rows and not is_array and all(dig(row, "message") for row in rows) and any(dig(row, "location") for row in rows):
        return read_rdjson({"diagnostics": rows})
    if (rows or is_array) and all(dig(row, "text") for row in rows):
        review = read_findings(rows)
        review.format_compliant = False
        return review
    return None


def _unparseable(problem: str) -> Review:
    return Review(failure=Failure(Cause.UNPARSEABLE, problem, slip=True), format_compliant=False)
