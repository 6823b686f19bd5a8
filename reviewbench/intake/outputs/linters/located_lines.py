"""`path:line: message`, as flake8, mypy, pylint and compilers print it."""

import re

from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.support import limits
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.writing.phrases import excerpt

_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]|\x1b\(B")
_LOCATED = re.compile(
    r"(?P<path>(?:[A-Za-z]:)?[^:|\"<>]{1,500}?)(?::cell[ _]\d{1,9})?"
    r"(?::(?P<line>\d{1,9})(?::\d{1,9}(?::(?P<end>\d{1,9}):\d{1,9})?)?(?::| -)|\((?P<row>\d{1,9})(?:,\d{1,9})?\) ?:)"
    r"\s*(?P<message>\S.*)"
)
_FILE_NAME = re.compile(r"(?:\.[A-Za-z]\w*|[/\\]\.?[A-Za-z][\w-]*|^[A-Z][a-z]+file)$")
_FOLLOWS_WORDS = re.compile(r"[^/\\]*\s")
_LEVEL = re.compile(r"(?:fatal )?(error|warning|note|info)(?: [A-Z]+\d+)?: ", re.IGNORECASE)
# It follows a place, or the name of a program such as `cc1`.
_FATAL = re.compile(r"(?:[\w.+-]+ ?: )?fatal error(?: [A-Z]+\d+)?: ")
# A rule's code would tell a rater which tool spoke.
_LEADING_CODE = re.compile(r"^[A-Z]{1,5}\d{3,4}:? (?:\[\*\] )?")
_TRAILING_CODE = re.compile(r"(?:  \[[a-z-]+\]| \[-W[^\] ]+\]| \([a-z]+(?:-[a-z0-9]+)+\)| \[SC\d+\])$")
_FURNITURE = re.compile(
    r"\*{5,} Module |-{5,}$|Your code has been rated|Success: no issues|All checks passed|No fixes available|\[\*\] \d"
    r"|(?:Found )?\d+(?: (?:error|warning)s?\b|$)|# \S+$|In file included from |compilation terminated"
    r"|cc1\w*: (?:all|some) warnings|\S+: (?:note: )?(?:In|At) "
)


def read_located_lines(text: str, *, is_expected: bool = False) -> Review | None:
    """None if it is another format. Unless this one `is_expected`, any strange line says so, as in a crash or prose."""
    review = Review(from_linter=True, format_compliant=True)
    furniture = strange = 0
    for line in _COLOUR.sub("", text).replace("\N{NO-BREAK SPACE}", " ").splitlines():
        found = _located(line.strip(), is_expected)
        if not review.failure and _FATAL.match(found["message"] if found else line):
            review.failure = Failure(Cause.CRASHED, f"the tool stopped early: {excerpt(line, 500)}", slip=True)
        if found:
            _add(review, found)
        elif _FURNITURE.match(line.strip()):
            furniture += 1
        elif line.strip() and not (line[0].isspace() and (review.claims or furniture)):
            strange += 1
    if is_expected:
        return review if review.claims or not strange else None
    return review if review.claims and not strange else None


def _located(line: str, is_expected: bool) -> re.Match[str] | None:
    found = _LOCATED.fullmatch(line)
    if not found or not _FILE_NAME.search(found["path"]):
        return None
    # `See app.py:3: ...` is a sentence, and `my app.py` a rare name.
    return found if is_expected or not _FOLLOWS_WORDS.match(found["path"]) else None


def _add(review: Review, found: re.Match[str]) -> None:
    path, line, message = found["path"], int(found["line"] or found["row"]), found["message"]
    level = _LEVEL.match(message)
    severity = level[1].lower() if level else None
    text = _TRAILING_CODE.sub("", _LEADING_CODE.sub("", message[level.end() if level else 0 :])).strip() or message
    if severity == "note":
        review.leave_out("note")
        return
    end = int(found["end"] or 0)
    review.claims.append(
        Claim(
            text=text[: limits.TEXT_CHARACTERS],
            path=path,
            line=line,
            end_line=end if end > line > 0 else None,
            arm_severity=severity,
        )
    )
