"""Parses a comment into paragraphs, code and collapsed sections."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import accumulate

import cmarkgfm
from cmarkgfm.cmark import Options
from selectolax.lexbor import LexborHTMLParser, LexborNode

from reviewbench.intake.markdown.code_shield import BLOCK_TAGS, OFFSET_ATTRIBUTE, STAR, UNDERSCORE, restore, shield
from reviewbench.intake.markdown.house_style import EMOJI

CODE_SPAN = re.compile(r"(`[^`\n]+`)")

_OPTIONS = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_SOURCEPOS
_TABLE_RULE = re.compile(r"\| ?:?--")
_CHIP = re.compile(rf"\s*{EMOJI}")
_BOLD_LEAD = re.compile(rf"(?:\W{{0,8}}?)[{STAR}{UNDERSCORE}]{{2,}}([^{STAR}{UNDERSCORE}]+)")
_MARKS = re.compile(f"[{STAR}{UNDERSCORE}]")
_ITEM_NUMBER = re.compile(r"[ >]*(\d{1,9})[.)]")
_DEEPEST = 80


class BlockKind(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    ITEM = auto()
    """The first paragraph of a list item, or a row of a table."""
    TABLE_HEAD = auto()
    CODE = auto()
    RULE = auto()
    FOLD = auto()
    """A collapsed section. Its text is its summary."""


@dataclass(slots=True)
class Block:
    kind: BlockKind
    start: int
    """Its offset in the source."""
    text: str = ""
    """Plain words with `code spans`, or a code block's content."""
    level: int = 0
    """A heading's rank, or how many lists enclose it."""
    number: int | None = None
    language: str = ""
    bold_lead: str = ""
    is_aside: bool = False
    """It is nothing but links or small print."""
    badges: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)


def parse_blocks(source: str) -> list[Block]:
    """`source` is a body that `tidy` has been through."""
    text = shield(source)
    # The entry point that knows tables never frees its tree, so it is kept for bodies that have one.
    if _TABLE_RULE.search(text):
        html = cmarkgfm.markdown_to_html_with_extensions(text, _OPTIONS, ["table"])
    else:
        html = cmarkgfm.markdown_to_html(text, _OPTIONS)
    # A claim may be one row that was cut from a table, and outside a table its cells would run together.
    if source.startswith(("<tr>", "<td>")):
        html = f"<table>{html}"
    reader = _Reader(source)
    body = LexborHTMLParser(f"<body>{html}").body
    assert body is not None
    reader.read_children(body, 0)
    reader.end_paragraph()
    return reader.blocks


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self.blocks: list[Block] = []
        self.block = Block(BlockKind.PARAGRAPH, 0)
        self.pieces: list[str] = []
        self.has_own_words = False
        self.asides = 0
        self.lists = 0

    def read_children(self, node: LexborNode, depth: int) -> None:
        child = node.first_child
        while child is not None:
            tag = child.tag or ""
            if tag == "-text" or depth > _DEEPEST:
                self.add(child.text())
            elif tag in BLOCK_TAGS or tag == "hr":
                self.read_block(child, tag, depth + 1)
            else:
                self.read_inline(child, tag, depth + 1)
            child = child.next

    def add(self, text: str) -> None:
        self.pieces.append(text)
        if not self.asides and not self.has_own_words:
            self.has_own_words = any(map(str.isalnum, text))

    def read_inline(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag in ("code", "samp", "tt"):
            self.read_code_span(node.text())
        elif tag == "kbd" and self.has_own_words and node.parent and node.parent.tag == "summary":
            # GitHub draws a key's cap around it, so bots make badges of it.
            self.block.badges.append(restore(node.text()))
        elif tag == "img":
            self.block.badges.append(restore(node.attributes.get("alt") or ""))
        elif tag == "br":
            self.add(" ")
        elif tag in ("b", "strong"):
            self.add(STAR * 2)
            self.read_children(node, depth)
            self.add(STAR * 2)
        elif tag in ("sub", "sup", "small") and len(words := node.text()) > 3:
            # Small print inside a paragraph is a footer or a badge, unless the paragraph goes on after it.
            is_footer = node.next is None and self.has_own_words
            self.read_aside(node, depth) if not is_footer else self.block.badges.append(restore(words))
        elif tag == "a":
            self.block.links.append(restore(node.attributes.get("href") or ""))
            self.read_aside(node, depth)
        elif tag != "-comment":
            self.add("^" if tag == "sup" else "")
            self.read_children(node, depth)

    def read_aside(self, node: LexborNode, depth: int) -> None:
        self.asides += 1
        self.read_children(node, depth)
        self.asides -= 1

    def read_code_span(self, code: str) -> None:
        if _CHIP.match(code) and f"<code>{code[:2]}" in self.source:
            self.block.badges.append(restore(code))
        elif code.strip():
            # A private character keeps the span's own spacing until the paragraph's is collapsed.
            code = restore(code).replace("\n", " ").replace(" ", "\ufde4")
            self.add(code if "`" in code else f"`{code}`")

    def read_block(self, node: LexborNode, tag: str, depth: int) -> None:
        attributes = node.attributes
        position = attributes.get("data-sourcepos")
        is_first_in_item = tag == "p" and self.block.kind == BlockKind.ITEM and not "".join(self.pieces).strip()
        if not is_first_in_item:
            self.end_paragraph()
            if position:
                self.block.start = self.line_starts[max(0, int(position.partition(":")[0]) - 1)]
            elif offset := attributes.get(OFFSET_ATTRIBUTE):
                self.block.start = int(offset)

        if tag == "hr":
            self.blocks.append(Block(BlockKind.RULE, self.block.start))
        elif tag == "pre" and (position or not _is_prose(node)):
            self.read_code_block(node)
        elif tag == "details":
            self.read_fold(node, depth)
        elif tag == "tr" and position:
            self.read_row(node, depth)
        else:
            self.read_container(node, tag, depth)
        self.end_paragraph()

    def read_code_block(self, pre: LexborNode) -> None:
        code = next(pre.iter(), pre)
        language = (code.attributes.get("class") or "").removeprefix("language-")
        self.blocks.append(Block(BlockKind.CODE, self.block.start, restore(pre.text()), self.lists, language=language))

    def read_container(self, node: LexborNode, tag: str, depth: int) -> None:
        if tag == "li":
            self.lists += 1
            self.block.kind, self.block.level = BlockKind.ITEM, self.lists
            number = _ITEM_NUMBER.match(self.source, self.block.start, self.block.start + 40)
            self.block.number = int(number[1]) if number else None
        elif tag[0] == "h":
            self.block.kind, self.block.level = BlockKind.HEADING, int(tag[1])
        self.read_children(node, depth)
        self.lists -= tag == "li"

    def read_row(self, row: LexborNode, depth: int) -> None:
        self.block.kind = BlockKind.TABLE_HEAD if row.parent and row.parent.tag == "thead" else BlockKind.ITEM
        self.block.level = self.lists + 1
        for cell in row.iter():
            self.add(" | ")
            self.read_children(cell, depth)
        self.add(" |")

    def read_fold(self, node: LexborNode, depth: int) -> None:
        fold, outer = Block(BlockKind.FOLD, self.block.start, level=self.lists), self.blocks
        self.blocks = []
        if summary := next((child for child in node.iter() if child.tag == "summary"), None):
            self.read_children(summary, depth)
            self.end_paragraph()
            summary.decompose()
            if self.blocks:
                title = self.blocks.pop(0)
                fold.text, fold.badges, fold.links = title.text, title.badges, title.links
        lists, self.lists = self.lists, 0
        self.read_children(node, depth)
        self.end_paragraph()
        fold.children, self.blocks, self.lists = self.blocks, outer, lists
        outer.append(fold)

    def end_paragraph(self) -> None:
        block, marked = self.block, " ".join("".join(self.pieces).split())
        if marked or block.badges:
            parts = CODE_SPAN.split(marked)
            parts[::2] = [_MARKS.sub("", prose) for prose in parts[::2]]
            block.text = restore("".join(parts).strip().replace("\ufde4", " "))
            if block.text in ("***", "___"):
                block.kind, block.text = BlockKind.RULE, ""
            elif lead := _BOLD_LEAD.match(marked):
                block.bold_lead = restore(lead[1].replace("\ufde4", " ")).strip()
            block.is_aside = not self.has_own_words
            self.blocks.append(block)
        self.block = Block(BlockKind.PARAGRAPH, block.start, level=self.lists)
        self.pieces, self.has_own_words = [], False


def _is_prose(pre: LexborNode) -> bool:
    """Some bots put the claim itself in `<pre>`, for its box."""
    text = pre.text().strip()
    first = next(pre.iter(), None)
    if first is not None and first.tag == "code" and first.text().strip() == text:
        return False
    return text.endswith((".", "。", "?", "!")) or not re.search(r"[;{}=]|^\s|[:)]$", text, re.MULTILINE)
