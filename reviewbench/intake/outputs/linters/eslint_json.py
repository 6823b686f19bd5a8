"""What `eslint --format json` prints."""

from typing import Any

from reviewbench.intake.outputs.review import CamelCased, Claim, Review
from reviewbench.support.json_text import dig

_SEVERITIES = {1: "warning", 2: "error"}


class _Message(CamelCased):
    message: str
    rule_id: str | None = None
    fatal: bool = False
    severity: int = 0
    line: int | None = None
    end_line: int | None = None


class _File(CamelCased):
    file_path: str
    messages: list[_Message]


def is_eslint(rows: list[Any]) -> bool:
    return bool(rows) and all(dig(row, "filePath") and "messages" in row for row in rows)


def read_eslint(rows: list[Any]) -> Review:
    review = Review(from_linter=True, format_compliant=True, model="ESLint")
    for file in map(_File.model_validate, rows):
        for message in file.messages:
            if message.rule_id or message.fatal:
                review.claims.append(_claim(file.file_path, message))
            else:
                review.leave_out("remark on the linter's settings", "remarks on the linter's settings")
    return review


def _claim(path: str, message: _Message) -> Claim:
    line, end = message.line or 0, message.end_line or 0
    return Claim(
        text=message.message,
        path=path,
        line=line,
        end_line=end if end > line > 0 else None,
        arm_severity=_SEVERITIES.get(message.severity),
    )
