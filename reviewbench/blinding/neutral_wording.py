"""Gives every claim the same plain form: sentences with `code spans`, and fenced code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from reviewbench.blinding.plain_prose import join_sentences, plain_sentence
from reviewbench.blinding.suggested_patches import without_patches
from reviewbench.intake.markdown.cited_locations import is_only_a_place
from reviewbench.intake.markdown.code_shield import tidy
from reviewbench.intake.markdown.comment_blocks import Block, BlockKind, parse_blocks
from reviewbench.intake.markdown.house_style import EMOJI, SectionRole, role_of, split_labels

NO_CLAIM = "This comment makes no claim in words."

_MARKUP = re.compile(r"[*<]|\]\(|``|~~~|(?<!\S)_|^[ \t]*(?:[#>|=-]|\d+\\?[.)]\s|\[[/c])", re.MULTILINE)
_LAID_OUT = re.compile(r"^[ \t]|[{};]\n", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n\s*\n(?=\S)|\n[ \t]*\n")
_CITES_A_NUMBER = re.compile(r"\b(?:[Ss]teps?|[Oo]ptions?|[Ii]tems?|[Pp]oints?|[Cc]ases?) [#(]?\d")
_INNER_FENCE = re.compile(r"^(?=```)", re.MULTILINE)
_CHIP = re.compile(rf"{EMOJI}+ ?[^\W\d]{{1,14}}(?: [^\W\d]{{1,14}})?")
_LINE_OR_FOLDER = re.compile(r"[/\d]")
_TO_AN_AGENT = re.compile(r"\b(?:prompts?|agents?|AI|LLMs?)\b", re.IGNORECASE)


def neutral_text(text: str, unsign: Callable[[str], str] = str) -> str:
    """The claim and its code, without house style. `unsign` takes a reviewer's own name off a paragraph's ends."""
    source = tidy(text)
    blocks = parse_blocks(source) if _MARKUP.search(source) else _plain_blocks(source)
    claim = without_patches(list(_claim_blocks(blocks)))
    # If the rules leave nothing, then the claim is in a part that they took for decoration.
    return _write(claim, unsign) or _write(list(_all_blocks(blocks)), unsign) or _bare(blocks)


def _plain_blocks(source: str) -> list[Block]:
    """Text with no markup needs no parser. Lines that are laid out as code stay as they are."""
    return [
        Block(BlockKind.CODE, 0, part)
        if _LAID_OUT.search(part)
        else Block(BlockKind.PARAGRAPH, 0, part.replace("\n", " "))
        for part in _BLANK_LINES.split(source)
    ]


def _claim_blocks(blocks: list[Block], *, has_words: bool = False) -> Iterator[Block]:
    skipped_rank = None
    for block in blocks:
        if block.kind == BlockKind.HEADING and (skipped_rank is None or block.level <= skipped_rank):
            role = role_of(block.text)
            skipped_rank = block.level if role == SectionRole.MACHINERY else None
            if role == SectionRole.REVIEW and len(block.text.split()) < 4:
                continue
        # A title is often a link to the code. Later on, a paragraph of links is a row of buttons.
        if skipped_rank or (block.is_aside and (has_words or not block.bold_lead)):
            continue
        if not has_words and block is not blocks[-1] and _is_label(block):
            continue
        for kept in _unfold(block, has_words=has_words) if block.kind == BlockKind.FOLD else [block]:
            has_words = has_words or (kept.kind != BlockKind.CODE and bool(split_labels(kept.text)[1]))
            yield kept


def _is_label(block: Block) -> bool:
    """Above the claim, a line that only gives its place, or an emoji and a word or two that are no title."""
    is_chip = not block.bold_lead and _CHIP.fullmatch(block.text)
    is_place = _LINE_OR_FOLDER.search(block.text) and is_only_a_place(block.text)
    return block.kind == BlockKind.PARAGRAPH and bool(is_chip or is_place)


def _unfold(fold: Block, *, has_words: bool) -> Iterator[Block]:
    role = role_of(fold.text)
    if role == SectionRole.MACHINERY:
        return
    inside = list(_claim_blocks(fold.children, has_words=True))
    only_names_code = has_words and all(block.kind == BlockKind.CODE for block in inside)
    is_prompt = only_names_code and _TO_AN_AGENT.search(fold.text)
    if is_prompt or (has_words and inside and all(is_only_a_place(block.text) for block in inside)):
        return
    if role == SectionRole.FIX:
        # Around a one-click fix there is only the vendor's advice on using it.
        is_one_click = any(block.language.startswith("suggestion") for block in inside)
        inside = [
            replace(block, language="suggestion")
            for block in inside
            if block.kind == BlockKind.CODE or not is_one_click
        ]
    if (role == SectionRole.CLAIM and not only_names_code) or (not has_words and len(fold.text.split()) > 2):
        yield Block(BlockKind.PARAGRAPH, fold.start, fold.text)
    yield from inside


def _all_blocks(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind != BlockKind.FOLD:
            yield block
        yield from _all_blocks(block.children)


def _write(blocks: list[Block], unsign: Callable[[str], str]) -> str:
    parts: list[str] = []
    sentences: list[str] = []
    numbers_matter = len(blocks) > 1 and any(_CITES_A_NUMBER.search(block.text) for block in blocks)
    for block in blocks:
        if block.kind != BlockKind.CODE:
            if sentence := plain_sentence(block.text, unsign):
                sentences.append(f"({block.number}) {sentence}" if block.number and numbers_matter else sentence)
        elif block.text.strip():
            code = _INNER_FENCE.sub(" ", block.text.strip("\n").rstrip())
            if "\n" not in code and "`" not in code:
                sentences.append(f"`{code.strip()}`.")
            elif f"```\n{code}\n```" not in parts[-1:] or sentences:
                parts += [*join_sentences(sentences), f"```\n{code}\n```"]
                sentences = []
    return "\n\n".join([*parts, *join_sentences(sentences)])


def _bare(blocks: list[Block]) -> str:
    """A comment of one word, such as "Bug", looks like a label but is all that its reviewer said."""
    words = " ".join(block.text for block in blocks).strip()
    return words if re.fullmatch(r"[\w ]{1,40}[.?!]?", words) else NO_CLAIM
