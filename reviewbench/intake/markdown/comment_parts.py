"""Cuts a review body into parts by their form: headings, folds, list items, and paragraphs with a place or a title."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from reviewbench.intake.markdown import house_style as style
from reviewbench.intake.markdown.cited_locations import ReviewedCode, is_only_a_place, leading_location
from reviewbench.intake.markdown.comment_blocks import Block, BlockKind
from reviewbench.intake.markdown.house_style import SectionRole, is_chatter, role_of, severity_in, split_labels

_BREAKS = (BlockKind.RULE, BlockKind.FOLD)
COUNT = re.compile(r"\(\d+\)\W*$")
_NUMBERED = re.compile(r"\W*(?:\w+ )?#?\d{1,2}[.):：]")


class Lead(Enum):
    """What begins a part."""

    HEADING = auto()
    FOLD = auto()
    ITEM = auto()
    LOCATION = auto()
    GRADE = auto()
    """A row of labels that holds a severity."""
    TITLE = auto()
    PROSE = auto()


@dataclass
class CommentPart:
    lead: Lead
    blocks: list[Block]
    end: int
    """Its end in the source."""

    @property
    def head(self) -> Block:
        return self.blocks[0]

    @property
    def body(self) -> list[Block]:
        return self.head.children if self.lead == Lead.FOLD else self.blocks[1:]

    @property
    def title(self) -> str | None:
        """Its first block, if that is no more than a title."""
        is_title = self.lead in (Lead.HEADING, Lead.FOLD) or (self.lead == Lead.TITLE and _is_all_bold(self.head))
        return self.head.text if is_title else None

    @property
    def is_numbered(self) -> bool:
        return bool(_NUMBERED.match(self.head.text))


class PartCutter:
    def __init__(self, blocks: list[Block], code: ReviewedCode) -> None:
        self._code = code
        self._labels = Counter(_label(block) for block in _flattened(blocks))

    def cut(self, blocks: list[Block], end: int) -> list[CommentPart]:
        """The outermost parts. A heading's part holds all that is under it."""
        parts: list[CommentPart] = []
        last_number = max((block.start for block in blocks if block.number), default=0)
        is_ruled = any(one.kind == BlockKind.RULE and leading_location(two) for one, two in pairwise(blocks))
        part = None
        for block in blocks:
            # Where rules set claims apart, each may have headings of its own.
            is_ruled_in = is_ruled and part and part.lead == Lead.LOCATION and block.kind not in _BREAKS
            if part and (is_ruled_in or self._continues(part, block, last_number)):
                part.blocks.append(block)
                continue
            if part:
                part.end = block.start
            part = None if block.kind == BlockKind.RULE else CommentPart(_lead_of(block), [block], end)
            parts += [part] if part else []
        return parts

    def is_field(self, block: Block) -> bool:
        """It belongs to a claim, under a label such as "Impact". In any language, such a label comes again."""
        if is_only_a_place(block.text):
            return bool(block.bold_lead and not leading_location(block))
        label = _label(block)
        if not label or severity_in(label, grades_only=True):
            return bool(label) and not split_labels(block.text)[1] and not _is_section_title(block)
        if role_of(label) in (SectionRole.FIX, SectionRole.MACHINERY) or style.FIELD.fullmatch(label):
            return True
        return self._labels[label] > 1 and not self._has_line(block)

    def _continues(self, part: CommentPart, block: Block, last_number: int) -> bool:
        head, lead = part.head, _lead_of(block)
        if part.lead == Lead.HEADING:
            return lead != Lead.HEADING or block.level > head.level or role_of(block.text) == SectionRole.FIX
        if part.lead == Lead.FOLD or block.kind == BlockKind.RULE or is_section(block):
            return False
        if block.kind == BlockKind.CODE or (lead != Lead.HEADING and block.level > int(lead == Lead.ITEM)):
            return True
        if lead == Lead.HEADING:
            is_under_grade = part.lead == Lead.GRADE and len(part.blocks) == 1
            return is_under_grade or (self.is_field(block) and not is_chatter(head.text))
        if part.lead == Lead.LOCATION:
            # A place that a claim cites in passing is written otherwise than the one that heads it.
            return lead != Lead.LOCATION or (head.text[0] == "`") != (block.text[0] == "`")
        if part.lead == Lead.GRADE:
            # A bare grade above a list grades each item.
            return lead != Lead.GRADE and (lead != Lead.ITEM or len(part.blocks) > 1 or self.is_field(block))
        if lead in (Lead.TITLE, Lead.GRADE) and self.is_field(block):
            return _label(block) != _label(head) and not is_chatter(head.text)
        if part.lead == Lead.TITLE:
            return lead != Lead.TITLE and (part.title is not None or lead != Lead.LOCATION)
        if part.lead == Lead.ITEM:
            return self._continues_item(head, block, lead, last_number)
        return self._continues_prose(part, block, lead)

    def _continues_item(self, head: Block, block: Block, lead: Lead, last_number: int) -> bool:
        if lead == Lead.ITEM:
            return block.number is None and head.number is not None
        if lead == Lead.FOLD:
            return not self._has_line(block)
        is_inside_list = head.number is not None and (block.start < last_number or self._code.is_cited_in(block.text))
        return block.is_aside or (lead != Lead.TITLE and is_inside_list)

    def _continues_prose(self, part: CommentPart, block: Block, lead: Lead) -> bool:
        head, last = part.head, part.blocks[-1]
        if head.kind == BlockKind.TABLE_HEAD or is_chatter(head.text) or style.introduces_findings(last.text):
            return False
        if self._has_line(block) and (lead != Lead.PROSE or any(map(self._has_line, part.blocks))):
            return False
        if lead == Lead.PROSE:
            return not is_chatter(block.text) and not style.introduces_findings(block.text)
        is_detail = lead == Lead.FOLD and role_of(block.text) != SectionRole.CLAIM
        return (is_detail or (lead == Lead.ITEM and not block.bold_lead)) and self._code.is_cited_in(head.text)

    def _has_line(self, block: Block) -> bool:
        place = self._code.place_in(block.text[:300])
        return bool(place and place.line)


def is_section(block: Block) -> bool:
    """It is a fold or a bold line that holds a part of the review, and so cannot belong to the claim before it."""
    if block.kind == BlockKind.FOLD:
        role = role_of(block.text)
        return _is_section_title(block) or (role == SectionRole.CLAIM and bool(COUNT.search(block.text)))
    return block.kind == BlockKind.PARAGRAPH and not block.level and _is_all_bold(block) and _is_section_title(block)


def grade_of(block: Block) -> str | None:
    """The severity among its badges and labels."""
    return severity_in(" ".join([*block.badges, split_labels(block.text)[0]]), grades_only=True)


def is_graded(block: Block) -> bool:
    """It is a row of badges or labels that holds a severity, as above a single finding."""
    labels, rest = split_labels(block.text)
    is_row = block.kind == BlockKind.PARAGRAPH and (not rest or is_only_a_place(rest)) and not labels.startswith("[!")
    return is_row and bool(grade_of(block))


def _flattened(blocks: list[Block]) -> list[Block]:
    return [each for block in blocks for each in (block, *_flattened(block.children))]


def _is_section_title(block: Block) -> bool:
    is_label = block.kind == BlockKind.PARAGRAPH and not split_labels(block.text)[1] and not COUNT.search(block.text)
    return not is_label and role_of(block.text) in (SectionRole.FINDINGS, SectionRole.SUMMARY, SectionRole.REVIEW)


def _is_all_bold(block: Block) -> bool:
    return bool(block.bold_lead) and len(block.text) <= len(block.bold_lead) + 4


def _label(block: Block) -> str:
    return (block.text if block.kind in (BlockKind.HEADING, BlockKind.FOLD) else block.bold_lead).rstrip(":： ")


def _lead_of(block: Block) -> Lead:
    by_kind = {BlockKind.HEADING: Lead.HEADING, BlockKind.FOLD: Lead.FOLD, BlockKind.ITEM: Lead.ITEM}
    if block.kind != BlockKind.PARAGRAPH:
        return by_kind.get(block.kind, Lead.PROSE)
    if leading_location(block):
        return Lead.LOCATION
    if is_graded(block):
        return Lead.GRADE
    return Lead.TITLE if block.bold_lead or grade_of(block) else Lead.PROSE
