"""Finds the claims in one comment."""

import re
from itertools import pairwise
from typing import NamedTuple

from reviewbench.intake.markdown.bot_notices import is_notice
from reviewbench.intake.markdown.cited_locations import (
    Location,
    after_location,
    cited_location,
    leading_location,
    without_heading_place,
)
from reviewbench.intake.markdown.claim_boundaries import outline_of
from reviewbench.intake.markdown.code_shield import tidy
from reviewbench.intake.markdown.comment_blocks import Block, BlockKind, parse_blocks
from reviewbench.intake.markdown.house_style import severity_in, split_labels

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
    is_notice: bool = False
    """The bot says that it did not review the change."""
    dropped: int = 0
    """Walkthroughs and summaries that were left out."""


def split_comment(body: str, *, inline: bool) -> SplitComment:
    """`inline` says that the comment is attached to a line or a file, which its claims then do not repeat."""
    source = tidy(body)
    blocks = parse_blocks(source)
    if not blocks:
        return SplitComment([])
    if not inline and any(map(is_notice, blocks[:3])):
        return SplitComment([], is_notice=True)
    if inline or _is_graded(blocks[0]):
        return SplitComment(_graded_claims(source, blocks, locate=not inline))

    outline = outline_of(blocks)
    claims = []
    for section in outline.sections:
        raw = _slice(source, section.blocks[0].start, section.end)
        own = section.location
        cited = cited_location(section.blocks, raw)
        location = cited if cited and not own.line and own.path in (None, cited.path) else own
        text = without_heading_place(raw) if leading_location(section.blocks[0]) else raw
        claims.append(CommentClaim(text, *location, _severity(section.blocks)))
    return SplitComment(claims, dropped=outline.dropped or int(not claims))


def _is_graded(block: Block) -> bool:
    """It is a row of badges or labels that holds a severity, as above a single finding."""
    labels, rest = split_labels(block.text)
    is_row = block.kind == BlockKind.PARAGRAPH and not rest and not labels.startswith("[!")
    return is_row and bool(block.badges or (severity_in(labels, grades_only=True) and not block.bold_lead))


def _graded_claims(source: str, blocks: list[Block], *, locate: bool) -> list[CommentClaim]:
    """One claim, unless a rule and a fresh row of labels begin another."""
    firsts = [
        0,
        *(n for n in range(1, len(blocks) - 1) if blocks[n - 1].kind == BlockKind.RULE and _is_graded(blocks[n])),
    ]
    claims = []
    for first, following in pairwise([*firsts, None]):
        own = blocks[first:following]
        raw = _slice(source, own[0].start if first else 0, following and blocks[following].start)
        location = (cited_location([], raw) if locate else None) or Location()
        claims.append(CommentClaim(raw, *location, _severity(own)))
    return claims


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
