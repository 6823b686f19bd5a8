"""A model's answer, which should be our JSON and is often wrapped in something else."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from reviewbench.intake.outputs.bot_comments import add_comment
from reviewbench.intake.outputs.codex_review import is_summary, listed_comments
from reviewbench.intake.outputs.findings_json import is_only_findings, read_findings
from reviewbench.intake.outputs.review import Review
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.json_text import dig, json_values

_LIST_START = re.compile(
    r'"(?:findings|comments)"\s*:\s*(?=\[)|\A\s*(?=\[\s*[{\]])|^```(?:json)?\s*(?=\[)', re.MULTILINE
)
EXAMPLE_TEXT = "what goes wrong, and when"
"""From the prompt. Weak models repeat its example, which is no answer."""

_THINKING = r"(?:\w{1,9}:)?(?:think(?:ing)?|thought|reasoning)"
_THINKING_BEGINS = re.compile(rf"[<\[◁]{_THINKING}[>\]▷]", re.IGNORECASE)
_THINKING_ENDS = re.compile(rf"[<\[◁]/{_THINKING}[>\]▷]", re.IGNORECASE)
_SENTENCE_GOES_ON = re.compile(r"""[ }]*[`'"]?,? +[a-z]""")
_BRIEF_CHARACTERS = 200
_DECODER = json.JSONDecoder(strict=False)


class Prose(Enum):
    """What becomes of an answer that is not our JSON."""

    FAILS = auto()
    SPLIT = auto()
    """It is a review in Markdown, with a finding for each claim."""
    WHOLE = auto()
    """No format was asked for, so all of it is one finding."""
    SUMMARY = auto()
    """The tool lists its findings apart, so prose alone says that it has none."""


def read_answer(text: str, *, prose: Prose = Prose.FAILS) -> Review:
    """Findings that can be recovered count in full. Whether the format was kept is recorded apart."""
    answer = after_thinking(text)
    if prose is Prose.WHOLE and answer.strip():
        return _whole(answer)
    try:
        document = json.loads(answer)
        if document.get("error") and not (document.get("findings") or document.get("comments")):
            return Review(failure=Failure(Cause.REFUSED, f"the answer reports an error: {document['error']}"))
        if not _is_the_example(document["findings"]):
            return read_findings(document["findings"])
    except (ValueError, RecursionError, LookupError, AttributeError):
        pass
    if comments := listed_comments(answer):
        return replace(read_findings(comments), format_compliant=None)
    if lists := _embedded_lists(answer):
        # JSON alone holds no drafts.
        review = read_findings([item for items in lists for item in items]) if _is_json(answer) else _final(lists)
    elif prose is Prose.SPLIT and answer.strip():
        review = Review()
        add_comment(review, answer)
        return review
    elif prose is Prose.SUMMARY and is_summary(answer):
        return Review()
    else:
        problem = 'the answer is not {"findings": [...]}' if answer.strip() else "the answer is empty"
        review = Review(failure=Failure(Cause.UNPARSEABLE, problem))
    review.format_compliant = False
    return review


def after_thinking(text: str) -> str:
    """Some servers leave a model's reasoning in its message. If that never ends, there is no answer."""
    if opening := _THINKING_BEGINS.match(text.lstrip()):
        return text.partition(f"{opening[0][0]}/{opening[0][1:]}")[2]
    # Where the chat template opens the tag, the message only closes it. A finding may also quote the tag.
    if not (closing := _THINKING_ENDS.search(text)):
        return text
    before, after = text[: closing.start()], text[closing.end() :]
    line_start, line_end = before.rpartition("\n")[2], after.partition("\n")[0]
    is_quoted = any(_is_open(mark, line_start) and _is_open(mark, line_end) for mark in '"`')
    return text if is_quoted or _THINKING_BEGINS.search(before) or _is_json(text) else after


def _is_open(mark: str, text: str) -> bool:
    return re.sub(r"\\.", "", text).count(mark) % 2 == 1


def _whole(answer: str) -> Review:
    """Only our JSON, with nothing beside it that would be lost, is taken apart."""
    with suppress(ValueError, RecursionError):
        if is_only_findings(document := json.loads(answer)):
            return read_findings(document["findings"])
    review = read_findings([answer])
    review.format_compliant = None
    return review


def _embedded_lists(answer: str) -> list[list[Any]]:
    """A broken list may have held the real findings, so it spoils the answer."""
    lists: list[list[Any]] = []
    end = 0
    while start := _LIST_START.search(answer, end):
        try:
            items, end = _DECODER.raw_decode(answer, start.end())
        except (ValueError, RecursionError):
            return []
        if not _is_the_example(items) and (items or _says_none(answer, start[0], end)):
            lists.append(items)
    return lists


def _final(lists: list[list[Any]]) -> Review:
    """Among prose, a list is a draft unless the later ones are all about other files."""
    kept: list[Any] = []
    drafts: list[str] = []
    later: set[str | None] = set()
    for items in filter(None, reversed(lists)):
        claims = read_findings(items).claims
        paths = {claim.path for claim in claims} or {None}
        if any(_may_be_one_file(path, other) for path in paths for other in later):
            drafts[:0] = [claim.text for claim in claims]
        else:
            kept[:0] = items
        later |= paths
    review = read_findings(kept)
    final = {claim.text for claim in review.claims}
    for text in dict.fromkeys(drafts):
        if text not in final:
            review.leave_out_passage("draft", text)
    return review


def _may_be_one_file(path: str | None, other: str | None) -> bool:
    return not path or not other or f"/{path}".endswith(f"/{other}") or f"/{other}".endswith(f"/{path}")


def _says_none(answer: str, opening: str, end: int) -> bool:
    """Whether the empty list before `end` is the answer, and not code that a review in prose quotes."""
    if _SENTENCE_GOES_ON.match(answer, end):
        return False
    return "findings" in opening or len(answer) <= _BRIEF_CHARACTERS or _is_json(answer)


@lru_cache(maxsize=1)
def _is_json(answer: str) -> bool:
    try:
        return bool(list(json_values(answer.strip().removeprefix("```json").strip("`"), "the answer", strict=False)))
    except UserError:
        return False


def _is_the_example(items: Any) -> bool:
    return str(dig(items, "0.text")).lower().rstrip(".") == EXAMPLE_TEXT and len(items) == 1
