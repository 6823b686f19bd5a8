"""Sorts the passages of a review body. A passage is left out unless it points at code, or is in a list that does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from itertools import groupby, takewhile
from typing import NamedTuple

from reviewbench.intake.markdown import house_style as style
from reviewbench.intake.markdown.cited_locations import (
    Location,
    ReviewedCode,
    after_location,
    bare_lines,
    is_only_a_place,
    leading_location,
)
from reviewbench.intake.markdown.comment_blocks import Block, BlockKind
from reviewbench.intake.markdown.comment_parts import COUNT, CommentPart, Lead, PartCutter, grade_of, is_section
from reviewbench.intake.markdown.house_style import SectionRole, is_chatter, role_of, severity_in, split_labels

_CLAIM_COLUMN = re.compile(r"\b(?:issue|finding|problem|suggestion|bug|severity|observation|comment)s?\b", re.I)
_VALUE = re.compile(r"\w+[:：](?:\W*?`[^`]+`)++\W*")
_DEEPEST = 12
_NOWHERE = Location()


class Reading(Enum):
    CLAIM = "claim"
    NO_CODE = "points at no code"
    SUMMARY = "summary or approval"
    FURNITURE = "page furniture"


@dataclass
class BodyPassage:
    part: CommentPart
    reading: Reading
    location: Location = _NOWHERE
    is_announced: bool = False
    """The review lists it among its findings."""


class _Setting(NamedTuple):
    """What the enclosing sections say of a passage."""

    role: SectionRole = SectionRole.REVIEW
    place: Location = _NOWHERE
    depth: int = 0
    is_sealed: bool = False
    """It is inside a folded summary, such as a bot's notes on its own run."""


class BodyReader:
    def __init__(self, source: str, blocks: list[Block], code: ReviewedCode) -> None:
        self._source, self._blocks, self._code = source, blocks, code
        self._cutter = PartCutter(blocks, code)

    def passages(self) -> list[BodyPassage]:
        return list(self._read(self._blocks, len(self._source), _Setting()))

    def _read(self, blocks: list[Block], end: int, setting: _Setting) -> Iterator[BodyPassage]:
        parts = self._cutter.cut(blocks, end)
        headings = [part for part in parts if part.lead == Lead.HEADING]
        page_title = headings[0] if len(headings) == 1 and not setting.depth else None
        table_head = None
        for _, alike in groupby(parts, key=lambda part: (part.lead, part.is_numbered)):
            found: list[BodyPassage] = []
            siblings: list[BodyPassage] = []
            for part in alike:
                if part.head.kind == BlockKind.TABLE_HEAD:
                    table_head = part.head
                if part.title is not None and setting.depth < _DEEPEST:
                    read = list(self._read_titled(part, setting, is_page_title=part is page_title))
                else:
                    read = [self._judge(part, setting, table_head)]
                found += read
                siblings += [passage for passage in read[:1] if passage.part.head is part.head]
                if part.title is None and style.introduces_findings(part.blocks[-1].text) and not setting.is_sealed:
                    setting = setting._replace(role=SectionRole.FINDINGS)
            _share_standing(siblings)
            yield from found

    def _read_titled(self, part: CommentPart, setting: _Setting, *, is_page_title: bool) -> Iterator[BodyPassage]:
        title, is_fold = part.head.text, part.lead == Lead.FOLD
        role = role_of(title) if is_page_title else _role_of(part)
        inner = setting._replace(depth=setting.depth + 1)
        if role == SectionRole.FINDINGS and not (setting.is_sealed and "additional" in title.lower()):
            yield from self._read(part.body, part.end, inner._replace(role=role, is_sealed=False))
            return
        # Under a summary, a fold stands by itself. So does a section with a grade, or of a page that is all summary.
        stands_alone = is_fold or setting.depth == 1 or grade_of(part.head)
        if setting.role == SectionRole.SUMMARY and not setting.is_sealed and stands_alone:
            setting, inner = setting._replace(role=SectionRole.REVIEW), inner._replace(role=SectionRole.REVIEW)

        own, rest = _until_break(part)
        if role == SectionRole.MACHINERY:
            yield BodyPassage(own, Reading.FURNITURE)
        elif role == SectionRole.SUMMARY or setting.role == SectionRole.SUMMARY:
            depth = 1 if is_page_title and "review" in title.lower() else inner.depth + 1
            summary = _Setting(SectionRole.SUMMARY, depth=depth, is_sealed=is_fold or setting.is_sealed)
            inside = list(self._read(own.body, own.end, summary))
            has_more = any(passage.reading == Reading.CLAIM or passage.is_announced for passage in inside)
            yield from inside if has_more else [BodyPassage(own, Reading.SUMMARY)]
        elif part.body and self._holds_passages(part, role, is_page_title=is_page_title):
            place = leading_location(part.head) or self._code.place_in(title) or setting.place
            yield from self._read(part.body, part.end, inner._replace(place=place))
            return
        else:
            yield self._judge(own, setting, None)
        yield from self._read(rest, part.end, inner._replace(role=setting.role))

    def _holds_passages(self, part: CommentPart, role: SectionRole, *, is_page_title: bool) -> bool:
        """Whether a title heads several passages, or is the title of one."""
        title, place = part.head.text, leading_location(part.head)
        if role == SectionRole.REVIEW or COUNT.search(title):
            return True
        if (self._code.place_in(title) or _NOWHERE).line:
            return False
        headings = [each for each in part.body if each.kind == BlockKind.HEADING and not self._cutter.is_field(each)]
        if is_page_title and len(headings) > 1:
            return True
        own = _until_break(part)[0]
        inside = self._cutter.cut(own.body, own.end)
        members = [each for each in inside if each.lead != Lead.PROSE and not self._cutter.is_field(each.head)]
        members = [each for each in members if not is_only_a_place(each.head.text) or each.lead != Lead.ITEM]
        if (place and not after_location(title)) or role == SectionRole.DETAIL:
            return not any(self._cutter.is_field(each.head) for each in inside) or bool(members)
        if part.is_numbered or self._code.is_cited_in(title):
            return len(members) == len(inside) > 1 and all(self._place(each, _NOWHERE).line for each in members)
        opening = takewhile(lambda each: each.lead == Lead.PROSE, inside)
        prose = [each.head.text for each in opening if each.head.kind != BlockKind.CODE]
        if any(each.lead == Lead.HEADING for each in members) and not any(map(self._code.is_cited_in, prose)):
            return True
        if sum(bool(self._place(each, _NOWHERE).line) for each in members if each.lead != Lead.FOLD) > 1:
            return True
        if any(self._cutter.is_field(each.head) or is_only_a_place(each.head.text) for each in inside):
            return False
        says_more = [text for text in prose if not text.endswith((":", "：", "|")) and not is_chatter(text)]
        return bool(members) and not any(self._code.is_cited_in(text) or not is_page_title for text in says_more)

    def _judge(self, part: CommentPart, setting: _Setting, table_head: Block | None) -> BodyPassage:
        head, place = part.head, self._place(part, setting.place)
        words = list(_words(part.blocks))
        said = [text for text in words if split_labels(text)[1] and not is_only_a_place(text)]
        is_small_print = head.is_aside and len(words) == 1 and not place.line
        if not said or head.kind == BlockKind.TABLE_HEAD or is_small_print or style.is_boilerplate(said[0]):
            return BodyPassage(part, Reading.FURNITURE)

        is_row = table_head is not None and head.text.startswith("|")
        is_listed_finding = bool(is_row and table_head and _CLAIM_COLUMN.search(table_head.text))
        is_announced = setting.role == SectionRole.FINDINGS or is_listed_finding
        if setting.role == SectionRole.SUMMARY:
            is_summary = setting.depth > 1 or setting.is_sealed or part.lead == Lead.PROSE or not place.line
        elif is_row:
            # A table with no lines and no grades describes each file.
            is_summary = not (place.line or is_announced or severity_in(head.text, grades_only=True))
        else:
            is_summary = part.lead in (Lead.PROSE, Lead.TITLE) and is_chatter(head.text) and not place.line
        opening = after_location(head.text) if leading_location(head) else head.text
        if (
            is_summary
            or (style.is_approval(opening) and not _has_patch(part))
            or (style.is_ticked_off(head.text) and not place.line and setting.role != SectionRole.FINDINGS)
            or (len(words) == 1 and style.introduces_findings(head.text))
        ):
            return BodyPassage(part, Reading.SUMMARY)
        is_cited = place != _NOWHERE or any(map(self._code.is_cited_in, _words(part.blocks, asides=False)))
        # A name after a bare label, as of a branch or a server, is a setting.
        is_cited = is_cited and (is_announced or not all(map(_VALUE.fullmatch, said)))
        return BodyPassage(part, Reading.CLAIM if is_cited else Reading.NO_CODE, place, is_announced)

    def _place(self, part: CommentPart, outer: Location) -> Location:
        """The place that heads a passage, or else its section's, or else the first that it cites."""
        own = leading_location(part.head) or _NOWHERE
        known = self._code.checked(own if own.path else own._replace(path=outer.path))
        if known is None:
            return _NOWHERE
        if known.line:
            return known
        text = "\n".join(words[:500] for words in _words(part.blocks))
        cited = self._code.place_in(text, self._source[part.head.start : part.end])
        if cited and cited.line and known.path in (None, cited.path):
            return cited
        lines = outer if outer.line and not own.path else bare_lines(text)
        path = known.path or (cited.path if cited else None)
        return lines._replace(path=path) if path else _NOWHERE


def _role_of(part: CommentPart) -> SectionRole:
    title, role = part.head.text, role_of(part.head.text)
    is_about_the_review = part.lead == Lead.FOLD and role == SectionRole.CLAIM and is_chatter(title)
    return SectionRole.SUMMARY if is_about_the_review or (style.is_approval(title) and not _has_patch(part)) else role


def _has_patch(part: CommentPart) -> bool:
    """Then a tick is not praise, but a mark added when the advice was taken."""
    return any(block.language in ("diff", "suggestion") for block in part.body)


def _words(blocks: list[Block], *, asides: bool = True) -> Iterator[str]:
    for block in blocks:
        is_machinery = block.kind == BlockKind.FOLD and role_of(block.text) == SectionRole.MACHINERY
        if block.kind != BlockKind.CODE and not is_machinery:
            if asides or not block.is_aside or block is blocks[0]:
                yield block.text
            yield from _words(block.children, asides=asides)


def _until_break(part: CommentPart) -> tuple[CommentPart, list[Block]]:
    """A heading's own text ends at a rule or at another section, though the page's outline runs on."""
    for number, block in enumerate(part.blocks[1:], 1):
        if block.kind == BlockKind.RULE or is_section(block):
            return replace(part, blocks=part.blocks[:number], end=block.start), part.blocks[number:]
    return part, []


def _share_standing(siblings: list[BodyPassage]) -> None:
    """An item is what its list is. Headings and folds make a list if they are numbered, graded or announced."""
    claims = [passage for passage in siblings if passage.reading == Reading.CLAIM]
    reports = [each for each in siblings if style.WORK_DONE.match(each.part.head.text) and not each.is_announced]
    if len(reports) > 1 and 2 * len(reports) >= len(siblings):
        for passage in siblings:
            passage.reading = Reading.SUMMARY
    elif claims and (3 * len(claims) >= len(siblings) or claims[0].is_announced):
        for passage in siblings:
            part = passage.part
            is_item = part.lead in (Lead.ITEM, Lead.LOCATION, Lead.GRADE) or part.is_numbered
            is_titled = passage.is_announced or grade_of(part.head)
            if passage.reading == Reading.NO_CODE and (is_item or (is_titled and part.lead != Lead.PROSE)):
                passage.reading = Reading.CLAIM
