"""Walks a review body and marks where each claim begins and ends."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from reviewbench.intake.markdown.cited_locations import Location, after_location, leading_location
from reviewbench.intake.markdown.comment_blocks import Block, BlockKind
from reviewbench.intake.markdown.house_style import SectionRole, is_boilerplate, role_of, severity_in, split_labels

_INTRODUCES_FINDINGS = re.compile(
    r"\b(?:found|identified|spotted|noticed|left|have|are|following)\b(?! no\b| 0\b)[^.]{0,40}"
    r"\b(?:issues?|bugs?|problems?|findings?|concerns?|suggestions?|feedback|comments?)\b[^.]{0,60}:$",
    re.IGNORECASE,
)
_CHATTER = re.compile(
    r"\W*(?:(?:this|the) (?:pull request|merge request|pr|mr|change ?set)\b(?! (?:breaks|fails|leaks|drops|does not))"
    r"|(?:hey|hi|hello|thanks?|thank you)\b|here(?: are|'s| is) (?:some|my|a summary|the)|overall\b|reviewed commit"
    r"|i(?:'ve| have)? (?:reviewed|addressed|checked|looked)|actionable comments|some comments are|reviewing\b"
    r"|(?:\S+ ){0,3}reviewed (?:\d|your|th(?:is|e) (?:pr|pull|changes))|(?:found )?\d+ (?:files?|issues?|comments?)\b"
    r"|(?:\S+ ){0,4}(?:found no|did not find|didn't find) (?:\w+ ){0,2}(?:issues|bugs|problems)|.{0,40}\bfree trial\b"
    r"|.{0,60}\bcan help with\b|.{0,80}\bfor smarter\b|.{0,30}\bis free for\b|help me be more)",
    re.IGNORECASE,
)
_APPROVAL = re.compile(
    r"\W*(?:lgtm\b|looks? good\W*$|none\W*$|no (?:\w+ ){0,2}(?:issues?|bugs?|problems?|findings|concerns|comments"
    r"|suggestions)\b(?: (?:were |was )?(?:found|identified|detected|to report|in th)|\W*$|\.))",
    re.IGNORECASE,
)
_CLAIM_COLUMN = re.compile(r"\b(?:issue|finding|problem|suggestion|bug|severity)s?\b", re.IGNORECASE)
_PSEUDO_HEADING = 7


class _Lead(Enum):
    """What began a claim. The next lead of the same kind begins another."""

    LOCATION = auto()
    HEADING = auto()
    FOLD = auto()
    ITEM = auto()
    TITLE = auto()
    PROSE = auto()


@dataclass
class CommentSection:
    """One claim's part of a body."""

    lead: _Lead
    location: Location
    blocks: list[Block]
    end: int | None = None


@dataclass
class Outline:
    sections: list[CommentSection] = field(default_factory=list)
    dropped: int = 0


def outline_of(blocks: list[Block]) -> Outline:
    outline = Outline()
    _Walk(outline, SectionRole.REVIEW, None).read(blocks)
    return outline


class _Walk:
    """Reads the blocks of the body, or of one collapsed section."""

    def __init__(self, outline: Outline, role: SectionRole, path: str | None) -> None:
        self.outline, self.outer_role, self.path = outline, role, path
        self.role, self.rank = role, 0
        self.claim: CommentSection | None = None
        self.is_counted = role == SectionRole.SUMMARY

    def read(self, blocks: list[Block]) -> None:
        for block in blocks:
            # Whatever comes next ends the last claim, unless that claim takes it in.
            if self.outline.sections and self.outline.sections[-1].end is None:
                self.outline.sections[-1].end = block.start
            if block.kind == BlockKind.RULE:
                self.claim = None
            elif block.kind == BlockKind.FOLD:
                self.read_fold(block)
            elif block.kind == BlockKind.HEADING or self.is_pseudo_heading(block):
                self.read_heading(block, block.level if block.kind == BlockKind.HEADING else _PSEUDO_HEADING)
            elif block.kind == BlockKind.TABLE_HEAD and not self.claim and _CLAIM_COLUMN.search(block.text):
                self.role = SectionRole.FINDINGS if self.role != SectionRole.SUMMARY else self.role
            elif self.role != SectionRole.SUMMARY or _INTRODUCES_FINDINGS.search(block.text[-200:]):
                self.read_text(block)

    def is_pseudo_heading(self, block: Block) -> bool:
        is_all_bold = block.bold_lead and len(block.text) <= len(block.bold_lead) + 4
        is_inside_claim = self.claim and self.claim.lead == _Lead.LOCATION
        is_title = is_all_bold and block.kind == BlockKind.PARAGRAPH and not is_inside_claim
        return (
            bool(is_title)
            and role_of(block.text) in (SectionRole.SUMMARY, SectionRole.FINDINGS)
            and not self.is_label(block)
        )

    def is_label(self, block: Block) -> bool:
        """A claim's severity, on a line of its own under the title."""
        return bool(self.claim and len(self.claim.blocks) == 1 and not split_labels(block.text)[1])

    def read_heading(self, block: Block, rank: int) -> None:
        role, location = role_of(block.text), leading_location(block)
        claim = self.claim
        is_subheading = claim and claim.lead == _Lead.HEADING and rank > claim.blocks[0].level
        if is_subheading or (
            claim and role in (SectionRole.FIX, SectionRole.DETAIL, SectionRole.MACHINERY) and rank > self.rank
        ):
            return self.extend(block)
        if rank <= self.rank:
            self.role, self.rank = self.outer_role, 0
        self.claim = None
        if role in (SectionRole.FINDINGS, SectionRole.SUMMARY, SectionRole.MACHINERY):
            self.enter(role, rank)
        elif self.role == SectionRole.SUMMARY or role == SectionRole.REVIEW:
            return None
        elif location and not location.line and not after_location(block.text):
            self.path = location.path
        else:
            self.begin(_Lead.HEADING, block, location)
        return None

    def enter(self, role: SectionRole, rank: int) -> None:
        if role != SectionRole.FINDINGS and self.role != SectionRole.SUMMARY:
            self.outline.dropped += 1
        if role == SectionRole.FINDINGS or self.role != SectionRole.SUMMARY:
            self.role, self.rank = SectionRole.FINDINGS if role == SectionRole.FINDINGS else SectionRole.SUMMARY, rank

    def read_fold(self, fold: Block) -> None:
        role, location = role_of(fold.text), leading_location(fold)
        is_file = location and not after_location(fold.text) and not location.line
        is_section = is_file or role in (SectionRole.FINDINGS, SectionRole.SUMMARY, SectionRole.REVIEW)
        if (
            self.claim
            and not is_section
            and (role != SectionRole.CLAIM or self.claim.lead not in (_Lead.FOLD, _Lead.PROSE))
        ):
            return self.extend(fold)
        self.claim = None
        in_summary = self.role == SectionRole.SUMMARY
        # Among a bot's notes on its own run, "additional comments" are its approvals.
        if role == SectionRole.FINDINGS and not (
            self.outer_role == SectionRole.SUMMARY and "additional" in fold.text.lower()
        ):
            _Walk(self.outline, SectionRole.FINDINGS, self.path).read(fold.children)
        elif role == SectionRole.SUMMARY:
            self.outline.dropped += not in_summary
            _Walk(self.outline, SectionRole.SUMMARY, None).read(fold.children)
        elif role == SectionRole.MACHINERY or self.outer_role == SectionRole.SUMMARY:
            return None
        elif is_file and location and not in_summary:
            _Walk(self.outline, SectionRole.FINDINGS, location.path).read(fold.children)
        elif role == SectionRole.CLAIM and (not in_summary or self.rank):
            self.begin(_Lead.FOLD, fold, location)
        elif role != SectionRole.FIX and not in_summary:
            _Walk(self.outline, self.role, self.path).read(fold.children)
        return None

    def read_text(self, block: Block) -> None:
        claim = self.claim
        if (
            block.kind == BlockKind.CODE
            or block.level > (block.kind == BlockKind.ITEM)
            or block.kind == BlockKind.TABLE_HEAD
        ):
            return self.extend(block)
        lead, location = self.lead_of(block)
        if (not claim or claim.lead == _Lead.PROSE) and _INTRODUCES_FINDINGS.search(block.text[-200:]):
            self.role, self.claim = SectionRole.FINDINGS, None
        elif claim and not self.interrupts(claim, lead, block):
            self.extend(block)
        elif lead in (_Lead.PROSE, _Lead.TITLE) and _CHATTER.match(split_labels(block.text)[1]):
            self.outline.dropped += not self.is_counted
            self.is_counted = True
        elif split_labels(block.text)[1] and not is_boilerplate(block.text) and (location or not block.is_aside):
            self.begin(lead, block, location)
        return None

    def lead_of(self, block: Block) -> tuple[_Lead, Location | None]:
        location = leading_location(block)
        if block.kind == BlockKind.ITEM:
            return _Lead.ITEM, location
        if location:
            return _Lead.LOCATION, location
        labels, rest = split_labels(block.text)
        is_title = block.bold_lead and (split_labels(block.bold_lead)[1] or severity_in(labels))
        return (_Lead.TITLE if is_title or (rest and severity_in(labels, grades_only=True)) else _Lead.PROSE), None

    def interrupts(self, claim: CommentSection, lead: _Lead, block: Block) -> bool:
        if claim.lead == _Lead.LOCATION:
            # A place that a claim cites in passing is written otherwise than the one that heads it.
            first = claim.blocks[0]
            return lead == _Lead.LOCATION and (first.text[0] == "`") == (block.text[0] == "`")
        if claim.lead == _Lead.ITEM:
            return lead == _Lead.ITEM and (block.number is None) == (claim.blocks[0].number is None)
        if claim.lead == _Lead.PROSE:
            return lead in (_Lead.LOCATION, _Lead.TITLE) and self.role == SectionRole.FINDINGS
        return claim.lead == _Lead.FOLD or claim.lead == lead == _Lead.TITLE

    def begin(self, lead: _Lead, block: Block, location: Location | None) -> None:
        location = location or Location()
        self.claim = CommentSection(lead, location._replace(path=location.path or self.path), [block])
        words = after_location(block.text) if location != Location() else block.text
        if not _APPROVAL.match(words) or re.search(r"\b(?:but|however|except)\b", words, re.IGNORECASE):
            self.outline.sections.append(self.claim)

    def extend(self, block: Block) -> None:
        if self.claim:
            self.claim.blocks.append(block)
            self.claim.end = None
