"""reviewdog's rdjson and rdjsonl."""

from typing import Any

from reviewbench.intake.outputs.review import CamelCased, Claim, Review

_SEVERITIES = {"0": None, "UNKNOWN_SEVERITY": None, "1": "ERROR", "2": "WARNING", "3": "INFO"}


class _Position(CamelCased):
    line: int = 0
    column: int = 0


class _Range(CamelCased):
    start: _Position | None = None
    end: _Position | None = None


class _Location(CamelCased):
    path: str | None = None
    range: _Range | None = None


class _Source(CamelCased):
    name: str | None = None


class _Diagnostic(CamelCased):
    message: str
    location: _Location | None = None
    severity: str | None = None
    source: _Source | None = None


class _Result(CamelCased):
    diagnostics: list[_Diagnostic] | None = None
    severity: str | None = None
    source: _Source | None = None


def read_rdjson(document: Any) -> Review:
    result = _Result.model_validate(document)
    diagnostics = result.diagnostics or []
    sources = (result.source, *(diagnostic.source for diagnostic in diagnostics))
    return Review(
        claims=[_claim(diagnostic, result.severity) for diagnostic in diagnostics],
        model=next((source.name for source in sources if source and source.name), None),
        from_linter=True,
        format_compliant=True,
    )


def _claim(diagnostic: _Diagnostic, default_severity: str | None) -> Claim:
    location = diagnostic.location or _Location()
    span = location.range or _Range()
    start, end = span.start or _Position(), span.end or _Position()
    # An end is exclusive, so one at the first column stops on the line before.
    last = end.line - 1 if end.column == 1 else end.line
    labels = (_SEVERITIES.get(label, label) for label in (diagnostic.severity, default_severity) if label)
    return Claim(
        text=diagnostic.message.strip(),
        path=location.path,
        line=start.line,
        end_line=last if last > start.line > 0 else None,
        arm_severity=next(filter(None, labels), None),
    )
