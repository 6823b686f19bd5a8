"""Finds the claims in one comment."""

from typing import NamedTuple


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
    """`inline` says that the comment is attached to a line or a file."""
    return SplitComment([CommentClaim(body)] if body.strip() else [])
