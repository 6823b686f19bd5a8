"""Our own format: `{"findings": [{"text": ..., "path": ..., "line": ...}]}`."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ValidationError

from reviewbench.domain.fields import Amount, AnyCase, Name, Number, explain
from reviewbench.domain.vocabulary import CostBasis
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.intake.tables.run_outcomes import reported_end
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.json_text import dig, encodable

_SPELLINGS = {
    "text": ("text", "body", "message", "comment", "description", "content"),
    "path": (
        "path",
        "file",
        "file_path",
        "filePath",
        "filename",
        "code_location.absolute_file_path",
        "location.path",
        "location.file",
    ),
    "line": (
        "line",
        "start_line",
        "line_number",
        "line_start",
        "startLine",
        "lineNumber",
        "code_location.line_range.start",
        "location.line",
    ),
    "end_line": ("end_line", "line_end", "endLine", "code_location.line_range.end"),
    "side": ("side",),
    "severity": ("severity",),
    "published": ("published",),
    "verifier": ("verifier",),
}
_LINES = re.compile(r"L?(\d{1,9})(?:\.0)?(?:\s*[-–:]\s*L?(\d{1,9}))?")
_PRIORITY = re.compile(r"\[(P\d)\]\s*")
_CAUSES = {"failed": Cause.CRASHED, "timeout": Cause.TIMEOUT, "incomplete": Cause.NOT_REVIEWED}


class _Account(BaseModel):
    """What a tool may say of its own run."""

    status: Annotated[Literal["completed", "failed", "timeout", "incomplete"], AnyCase] | None = None
    error: Any = None
    model: Name | None = None
    cost_usd: Amount | None = None
    cost_basis: CostBasis | None = None
    seconds: Amount | None = None
    queue_seconds: Amount | None = None
    treatment_delivered: bool | None = None
    metrics: dict[Name, Number] = {}
    phases: dict[Name, Amount] = {}


def read_findings(items: Any, fields: Mapping[Any, str] | None = None) -> Review:
    """Read what can be read. An item that cannot fails the review, because a claim may have been lost."""
    if not isinstance(items, list):
        return Review(failure=Failure(Cause.UNPARSEABLE, "the output has no list of findings"), format_compliant=False)
    review = Review(format_compliant=True)
    for number, item in enumerate(items, 1):
        try:
            review.claims.append(_claim(item, fields or {}))
        except ValidationError as error:
            review.failure = review.failure or Failure(Cause.UNPARSEABLE, f"finding {number}: {explain(error)}")
    review.format_compliant = not review.failure and all(map(_is_exact, items))
    return review


def is_only_findings(document: Any) -> bool:
    """Whether it is our format and no more. A plain prompt may ask for JSON of its own, with a list of that name."""
    if not (isinstance(items := dig(document, "findings"), list) and len(document) == 1):
        return False
    return all(isinstance(item, str) or (dig(item, "text") and item.keys() <= _SPELLINGS.keys()) for item in items)


def is_own_format(document: Any) -> bool:
    """The same for a program, which may add an account of its run, or say only that it failed."""
    if not isinstance(document, dict):
        return False
    rest = {name: value for name, value in document.items() if name not in _Account.model_fields}
    return is_only_findings(rest) if rest else bool(document.get("error") or str(document.get("status")) in _CAUSES)


def add_account(review: Review, document: dict[str, Any]) -> Review:
    """Only for a program's output: a model is no witness to its own cost."""
    # `error` has a rule of its own below: a stated status overrides it.
    end = reported_end(document | {"error": None}, has_findings=bool(review.claims))
    try:
        account = _Account.model_validate(document | ({"status": end[0].value} if end else {}))
    except ValidationError as error:
        review.failure, review.format_compliant = Failure(Cause.UNPARSEABLE, explain(error)), False
        return review
    status = account.status or ("failed" if account.error else "completed")
    if status != "completed":
        review.failure = Failure(_CAUSES[status], str(account.error or (end and end[1])))
    review.model, review.treatment_delivered = account.model, account.treatment_delivered
    review.cost_usd, review.cost_basis = account.cost_usd, account.cost_basis or CostBasis.ESTIMATED
    review.seconds, review.queue_seconds = account.seconds, account.queue_seconds
    review.metrics = account.metrics | {f"{phase}_seconds": seconds for phase, seconds in account.phases.items()}
    return review


def _claim(item: Any, fields: Mapping[Any, str]) -> Claim:
    given: dict[str, Any] = {"text": _stripped(item)} if isinstance(item, str) else {}
    for name, spellings in _SPELLINGS.items():
        for spelling in (fields[name],) if name in fields else spellings:
            if (value := dig(item, spelling)) is not None and (value := _stripped(value)) != "":
                given.setdefault(name, value)
    title, text = _stripped(dig(item, "title")), given.get("text", "")
    if isinstance(title, str) and (priority := _PRIORITY.match(title)):
        title = title[priority.end() :]
        given.setdefault("severity", priority[1])
    if "text" not in fields and isinstance(title, str) and isinstance(text, str) and title not in text:
        given["text"] = f"{title}\n\n{text}".rstrip()
    lines = _lines(given.pop("line", None)) + _lines(given.pop("end_line", None)) + _lines(dig(item, "start_line"))
    if lines:
        given |= {"line": min(lines), "end_line": max(lines) if max(lines) > min(lines) else None}
    if "severity" in given:
        given["arm_severity"] = " ".join(str(given.pop("severity")).split())[:100]
    if "verifier" in given:
        given["verifier"] = str(given["verifier"])
    return Claim.model_validate(given)


def _stripped(value: Any) -> Any:
    return encodable(value).strip() if isinstance(value, str) else value


def _lines(value: Any) -> list[int]:
    found = _LINES.fullmatch(str(value))
    return [int(number) for number in found.groups() if number and int(number)] if found else []


def _is_exact(item: Any) -> bool:
    return (
        isinstance(dig(item, "text"), str)
        and not item.keys() & {*_SPELLINGS["path"][1:], *_SPELLINGS["line"][1:]}
        and (item.get("line") is None or (type(item["line"]) is int and item["line"] >= 0))
    )
