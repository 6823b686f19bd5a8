"""The text in which `codex review` lists its findings."""

import re
import textwrap
from typing import Any

_NO_REVIEW = "Reviewer failed to output a response."
_HEADING = re.compile(r"^(?:Full review comments|Review comment):\s*\n(?=- )", re.MULTILINE)
_PLACED_TITLE = re.compile(r"(?P<title>.*) — (?P<path>.+):(?P<line>\d+)-(?P<end_line>\d+)")


def is_summary(answer: str) -> bool:
    """Codex passes on a model's broken JSON as if it were the summary."""
    is_a_list = _HEADING.search(answer) or '"findings"' in answer or answer.lstrip().startswith(("{", "[", "```"))
    return not is_a_list and answer.strip() not in ("", _NO_REVIEW)


def listed_comments(answer: str) -> list[dict[str, Any]] | None:
    """None unless all of the list has Codex's form. The words above it only sum it up."""
    heading = _HEADING.search(answer)
    if not heading:
        return None
    comments = []
    for item in re.split(r"^- ", answer[heading.end() :].replace("\r\n", "\n"), flags=re.MULTILINE)[1:]:
        first, _, body = item.partition("\n")
        if not (placed := _PLACED_TITLE.fullmatch(first.rstrip())):
            return None
        comments.append(placed.groupdict() | {"body": textwrap.dedent(body)})
    return comments
