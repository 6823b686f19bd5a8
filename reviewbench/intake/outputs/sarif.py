"""SARIF 2.1.0."""

import re
from typing import Any
from urllib.parse import unquote

from pydantic import Field

from reviewbench.intake.outputs.review import CamelCased, Claim, Review
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.json_text import dig

_NOT_PROBLEMS = ("pass", "notApplicable", "informational")


class _Message(CamelCased):
    text: str | None = None
    markdown: str | None = None
    id: str | None = None
    arguments: list[str] | None = None


class _Reference(CamelCased):
    id: str | None = None
    index: int = -1
    tool_component: dict[str, Any] = {}


class _Rule(CamelCased):
    id: str | None = None
    message_strings: dict[str, _Message] = {}
    default_configuration: dict[str, Any] | None = None


class _Component(CamelCased):
    name: str | None = None
    rules: list[_Rule] | None = None
    global_message_strings: dict[str, _Message] = {}


class _Tool(CamelCased):
    driver: _Component = _Component()
    extensions: list[_Component] = []


class _ArtifactLocation(CamelCased):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int = -1


class _Artifact(CamelCased):
    location: _ArtifactLocation = _ArtifactLocation()


class _Region(CamelCased):
    start_line: int | None = None
    end_line: int | None = None


class _PhysicalLocation(CamelCased):
    artifact_location: _ArtifactLocation = _ArtifactLocation()
    region: _Region | None = None


class _Location(CamelCased):
    physical_location: _PhysicalLocation | None = None


class _Result(CamelCased):
    message: _Message
    rule_id: str | None = None
    rule_index: int = -1
    rule: _Reference = _Reference()
    kind: str = "fail"
    level: str | None = None
    locations: list[_Location] | None = None
    suppressions: list[dict[str, Any]] | None = None
    baseline_state: str | None = None


class _Invocation(CamelCased):
    execution_successful: bool = True
    tool_execution_notifications: list[Any] | None = None
    rule_configuration_overrides: list[Any] | None = None


class _Run(CamelCased):
    tool: _Tool = _Tool()
    invocations: list[_Invocation] | None = None
    original_uri_base_ids: dict[str, _ArtifactLocation] = {}
    artifacts: list[_Artifact] | None = None
    results: list[_Result] | None = None


class _Log(CamelCased):
    version: str = Field(default="2.1.0", pattern=r"^2\.")
    runs: list[_Run] | None


def read_sarif(document: Any) -> Review:
    runs = _Log.model_validate(document).runs or []
    review = Review(from_linter=True, format_compliant=True, model=runs[0].tool.driver.name if runs else None)
    if not runs:
        review.failure = Failure(Cause.CRASHED, "the SARIF log holds no run", slip=True)
    for run in runs:
        review.failure = review.failure or _failure(run)
        for result in run.results or []:
            if result.kind in _NOT_PROBLEMS or result.baseline_state == "absent":
                review.leave_out("result that is not a problem", "results that are not problems")
            elif any(entry.get("status") in (None, "accepted") for entry in result.suppressions or []):
                review.leave_out("suppressed result")
            else:
                review.claims.append(_claim(run, result))
    return review


def _failure(run: _Run) -> Failure | None:
    for invocation in run.invocations or []:
        if not invocation.execution_successful:
            said = dig(invocation.tool_execution_notifications, "0.message.text")
            return Failure(Cause.CRASHED, f"the tool says that it failed{f': {said}' if said else ''}", slip=True)
    return (
        Failure(Cause.CRASHED, "the SARIF run has no results, so nothing was analysed", slip=True)
        if run.results is None
        else None
    )


def _claim(run: _Run, result: _Result) -> Claim:
    component = _at(run.tool.extensions, result.rule.tool_component.get("index")) or run.tool.driver
    rule = _rule(component, result)
    physical = next((entry.physical_location for entry in result.locations or [] if entry.physical_location), None)
    region = (physical and physical.region) or _Region()
    line, end_line = max(region.start_line or 0, 0), region.end_line or 0
    return Claim(
        text=_text(result.message, rule, component),
        path=_path(run, physical.artifact_location) if physical else None,
        line=line,
        end_line=end_line if end_line > line > 0 else None,
        arm_severity=result.level or _default_level(run, result, rule),
    )


def _at(items: list[Any] | None, index: Any) -> Any:
    return items[index] if items and isinstance(index, int) and 0 <= index < len(items) else None


def _rule(component: _Component, result: _Result) -> _Rule:
    name = result.rule_id or result.rule.id or ""
    # A result's id may add one level to its rule's: `CA2101/1`.
    named = (rule for rule in component.rules or [] if rule.id in (name, name.rpartition("/")[0]))
    return _at(component.rules, max(result.rule_index, result.rule.index)) or next(named, _Rule(id=name))


def _text(message: _Message, rule: _Rule, component: _Component) -> str:
    stored = rule.message_strings.get(message.id or "") or component.global_message_strings.get(message.id or "")
    text = message.text or (stored and stored.text) or message.markdown or ""
    arguments = message.arguments or []
    # Tools that use no placeholders leave the braces of quoted code unescaped.
    if arguments or not message.text:
        text = re.sub(r"\{\{|\}\}|\{(\d{1,9})\}", lambda found: _filled(found, arguments), text)
    # A link to one of the result's related locations: `[the source](1)`.
    return re.sub(r"(?<![\w\])])\[([^\[\]]+)\]\(\d+\)", r"\1", text).strip()


def _filled(found: re.Match[str], arguments: list[str]) -> str:
    if found[1] is None:
        return found[0][0]
    return arguments[int(found[1])] if int(found[1]) < len(arguments) else found[0]


def _default_level(run: _Run, result: _Result, rule: _Rule) -> str:
    if result.kind != "fail":
        return "none"
    for invocation in run.invocations or []:
        for override in invocation.rule_configuration_overrides or []:
            indexed = _at(run.tool.driver.rules, dig(override, "descriptor.index"))
            named = indexed.id if indexed else dig(override, "descriptor.id")
            if named == rule.id and (level := dig(override, "configuration.level")):
                return str(level)
    return str(dig(rule.default_configuration, "level") or "warning")


def _path(run: _Run, location: _ArtifactLocation) -> str | None:
    if location.uri is None and (artifact := _at(run.artifacts, location.index)):
        location = artifact.location
    if location.uri is None:
        return None
    uri, bases = location.uri, dict(run.original_uri_base_ids)
    while not re.match(r"/|[A-Za-z][\w+.-]*:", uri) and (base := bases.pop(location.uri_base_id or "", None)):
        uri, location = f"{base.uri.removesuffix('/')}/{uri}" if base.uri else uri, base
    return unquote(re.sub(r"^file:(//(localhost)?(?=/|[A-Za-z]:))?", "", uri))
