"""Finds the claims in one comment."""

import re
from itertools import pairwise
from typing import NamedTuple

from reviewbench.intake.markdown.bot_notices import is_notice
from reviewbench.intake.markdown.cited_locations import ReviewedCode, after_location, without_heading_place
from reviewbench.intake.markdown.code_shield import tidy
from reviewbench.intake.markdown.comment_blocks import Block, BlockKind, parse_blocks
from reviewbench.intake.markdown.comment_parts import is_graded
from reviewbench.intake.markdown.house_style import severity_in, split_labels
from reviewbench.intake.markdown.review_body import BodyReader, Reading

_QUOTE_MARKS = re.compile(r"(?:> ?)+")
_WRAPPERS = ("blockquote", "details", "div", "li", "ol", "table", "tbody", "td", "tr", "ul")
_LOOSE_END = re.compile(rf"(?:</(?P<closed>{'|'.join(_WRAPPERS)})>|<tr>|<td>|\s|\n---)\Z")
_LIST_MARK = re.compile(r"(?:[-*+]|\d{1,9}[.)]) +")


class CommentClaim(NamedTuple):
    text: str
    """The claim's own part of the raw Markdown or HTML."""
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    severity: str | None = None


class SplitComment(NamedTuple):
    claims: list[CommentClaim]
    left_out: list[tuple[Reading, str]]
    is_notice: bool = False
    """The bot says that it did not review the change."""


def split_inline(body: str) -> list[CommentClaim]:
    """A comment on a line or a file is one claim, unless a rule and a fresh row of labels begin another."""
    source = tidy(body)
    blocks = parse_blocks(source)
    later = [n for n in range(1, len(blocks) - 1) if blocks[n - 1].kind == BlockKind.RULE and is_graded(blocks[n])]
    claims = []
    for first, following in pairwise([0, *later, None] if blocks else []):
        own = blocks[first:following]
        raw = _slice(source, own[0].start if first else 0, following and blocks[following].start)
        claims.append(CommentClaim(raw, severity=_severity(own)))
    return claims


def split_body(body: str, code: ReviewedCode, *, is_answer: bool = False) -> SplitComment:
    """A review's body, or a comment in the conversation.

    A model's answer has no page around it, so what it calls a finding is one. So is the rest, if it cites no code.
    """
    source = tidy(body)
    blocks = parse_blocks(source)
    if any(is_notice(block, is_first=block is blocks[0]) for block in blocks[:3]):
        return SplitComment([], [], is_notice=True)
    passages = BodyReader(source, blocks, code).passages()
    is_structured = any(passage.reading == Reading.CLAIM or passage.is_announced for passage in passages)
    split = SplitComment([], [])
    for passage in passages:
        part, place = passage.part, passage.location
        raw = _slice(source, part.head.start, part.end)
        is_meant = is_answer and passage.reading == Reading.NO_CODE and (passage.is_announced or not is_structured)
        if passage.reading == Reading.CLAIM or is_meant:
            text = without_heading_place(raw) if place.path or place.line else raw
            split.claims.append(CommentClaim(text, *place, _severity(part.blocks)))
        else:
            split.left_out.append((passage.reading, raw))
    return split


def _slice(source: str, start: int, end: int | None) -> str:
    """Part of the body, freed from the quotation, list item or collapsed section around it."""
    raw = source[start:end].strip() or source[start:].partition("\n")[0]
    if quoted := _QUOTE_MARKS.match(raw):
        raw = re.sub(rf"(?m)^(?:> ?){{1,{quoted[0].count('>')}}}", "", raw) if start else raw
    if start and (mark := _LIST_MARK.match(raw)):
        raw = re.sub(rf"(?m)^ {{1,{mark.end()}}}", "", raw[mark.end() :])
    length = len(raw)
    surplus = {tag: raw.count(f"</{tag}>") - raw.count(f"<{tag}") for tag in _WRAPPERS}
    while found := _LOOSE_END.search(raw, max(0, length - 14), length):
        if tag := found["closed"]:
            if surplus[tag] <= 0:
                break
            surplus[tag] -= 1
        length = found.start()
    return raw[:length]


def _severity(blocks: list[Block]) -> str | None:
    opening = [part for block in blocks[:2] for part in (*block.badges, split_labels(block.text)[0])]
    return severity_in(" ".join([*opening, split_labels(after_location(blocks[0].text))[0]]))
