"""Tells the code that a claim is about from a ready-made patch.

Raters judge the claim, not the cure, and whether and how a reviewer attaches a patch is the plainest sign of who it is.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from reviewbench.intake.markdown.comment_blocks import Block, BlockKind
from reviewbench.intake.markdown.house_style import SectionRole, role_of

_SELF_SUFFICIENT_CHARACTERS = 120
_SHORT_SAMPLE_LINES = 2

_ADVICE = re.compile(
    r"\b(?:consider|should|instead|recommend\w*|suggest\w*|propos\w+|to fix|the fix|apply|please|prefer"
    r"|(?:can|could) be (?:simplified|fixed|improved|replaced|rewritten)|you (?:can|could))\b"
    r"|(?:^|[,:] |\b(?:then|also|or) )"
    r"(?:use|add|replace|change|update|pass|remove|move|extract|wrap|convert|refactor)\b",
    re.IGNORECASE,
)
_EVIDENCE = re.compile(r"\b(?:current(?:ly)?|existing|output|error|fails?|reproduc\w+|scenario)\b[^.]{0,40}:$", re.I)
_LAST_SENTENCE = re.compile(r"(?:^|(?<=[.!?] )|(?<=。))(?:(?![.!?] [A-Z`]|。.).)*$")
_POINTER = re.compile(
    r"(?:(?:then )?apply th(?:is|ese) (?:\w+ )?(?:diffs?|patch|changes?|fix)\b[^`]*"
    r"|(?:for )?example|e\.g\.|like (?:so|this)"
    r"|(?:something|here is|here's) [^`]{0,40}|lines? [\d –-]+)[:：]",
    re.IGNORECASE,
)
_LOOSE_WORDS = re.compile(r"(?:,? (?:with|to|like(?: this| so)?|as follows|such as|for example|e\.g\.,?))?[:：]$")


def without_patches(blocks: list[Block]) -> list[Block]:
    """A brief claim may mean nothing without its patch, so it keeps it, but only once."""
    if sum(len(block.text) for block in blocks if block.kind != BlockKind.CODE) < _SELF_SUFFICIENT_CHARACTERS:
        shown = [block for block in blocks if not block.language.startswith("suggestion")]
        return list(_introduced(shown if any(block.kind == BlockKind.CODE for block in shown) else blocks))
    kept: list[Block] = []
    introduction = ""
    for block in blocks:
        if block.kind != BlockKind.CODE:
            introduction = block.text
        elif _is_patch(block, introduction):
            if kept and kept[-1].kind != BlockKind.CODE:
                kept[-1] = replace(kept[-1], text=_without_pointer(kept[-1].text))
            continue
        kept.append(block)
    return kept


def _introduced(blocks: list[Block]) -> Iterator[Block]:
    """Without its fence's label, a bare suggestion would pass for the code under review."""
    yield from blocks[:1]
    for before, block in pairwise(blocks):
        is_bare = before.kind != BlockKind.CODE and not before.text.endswith((":", "："))
        if is_bare and block.language.startswith("suggestion") and block.text.strip():
            yield Block(BlockKind.PARAGRAPH, block.start, "It could read:")
        yield block


def _is_patch(code: Block, introduction: str) -> bool:
    if code.language.startswith("suggestion") or role_of(introduction) == SectionRole.FIX:
        return True
    sentence = _last_sentence(introduction)
    if _EVIDENCE.search(sentence) and not _ADVICE.search(sentence):
        return False
    points_at_it = sentence.endswith(":")
    if code.language == "diff":
        return not points_at_it or bool(_ADVICE.search(sentence) or _POINTER.fullmatch(sentence))
    is_long = code.text.strip().count("\n") >= _SHORT_SAMPLE_LINES
    return is_long and bool(_ADVICE.search(sentence if points_at_it else introduction[-400:]))


def _last_sentence(text: str) -> str:
    found = _LAST_SENTENCE.search(text[-400:])
    return found[0] if found else text


def _without_pointer(text: str) -> str:
    """The words that led into a patch, made to stand without it."""
    if not text.endswith((":", "：")):
        return text
    sentence = _last_sentence(text)
    return text.removesuffix(sentence).rstrip() if _POINTER.fullmatch(sentence) else _LOOSE_WORDS.sub("", text)
