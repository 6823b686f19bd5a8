"""A model's answer, which should be our JSON and is often wrapped in something else."""

import json
import re
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from reviewbench.domain.failures import Cause, Failure
from reviewbench.intake.outputs.comments import add_comment
from reviewbench.intake.outputs.findings_json import is_only_findings, read_findings
from reviewbench.intake.outputs.review import Review, dig

_LIST_START = re.compile(
    r'"(?:findings|comments)"\s*:\s*(?=\[)|\A\s*(?=\[\s*[{\]])|^```(?:json)?\s*(?=\[)', re.MULTILINE
)
EXAMPLE_TEXT = "what goes wrong, and when"
"""From the prompt. Weak models repeat its example, which is no answer."""

_DECODER = json.JSONDecoder(strict=False)


class Prose(Enum):
    """What becomes of an answer that is not our JSON."""

    FAILS = auto()
    SPLIT = auto()
    """It is a review in Markdown, with a finding for each claim."""
    WHOLE = auto()
    """No format was asked for, so all of it is one finding."""


def read_answer(text: str, *, prose: Prose = Prose.FAILS) -> Review:
    """Findings that can be recovered count in full. Whether the format was kept is recorded apart."""
    answer = text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text
    if prose is Prose.WHOLE and answer.strip():
        return _whole(answer)
    try:
        if not _is_the_example(exact := json.loads(answer)["findings"]):
            return read_findings(exact)
    except (ValueError, RecursionError, LookupError, TypeError):
        pass
    items = _embedded_list(answer)
    if items is not None:
        review = read_findings(items)
    elif prose is Prose.SPLIT and answer.strip():
        review = Review()
        add_comment(review, answer)
        return review
    else:
        problem = 'the answer is not {"findings": [...]}' if answer.strip() else "the answer is empty"
        review = Review(failure=Failure(Cause.UNPARSEABLE, problem))
    review.format_compliant = False
    return review


def _whole(answer: str) -> Review:
    """Only our JSON, with nothing beside it that would be lost, is taken apart."""
    with suppress(ValueError, RecursionError):
        if is_only_findings(document := json.loads(answer)):
            return read_findings(document["findings"])
    review = read_findings([answer])
    review.format_compliant = None
    return review


def _embedded_list(answer: str) -> list[Any] | None:
    """The last list that holds findings, for an earlier one is a draft. A broken list may have held the real ones."""
    found: list[Any] | None = None
    end = 0
    while start := _LIST_START.search(answer, end):
        try:
            items, end = _DECODER.raw_decode(answer, start.end())
        except (ValueError, RecursionError):
            return None
        if not _is_the_example(items):
            found = items or found or []
    return found


def _is_the_example(items: Any) -> bool:
    return str(dig(items, "0.text")).lower().rstrip(".") == EXAMPLE_TEXT and len(items) == 1
