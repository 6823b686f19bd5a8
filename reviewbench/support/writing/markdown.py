"""Writes Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from reviewbench.support.writing.terminal import one_line

_CODE_SPAN = re.compile(r"(`[^`|]+`)")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$]|^(?:[-+=]|(\d+)([.)])(?!\S))")
# GitHub notifies whoever is named, and links an address, even when it is escaped. A word joiner stops both.
_ACTIVE = re.compile(r"@(?=\w)|:(?=//)|(?<=www)\.|#(?=\d)")


def as_text(text: str) -> str:
    """On one line. Code spans stay, since nothing in them is read as markup."""
    parts = _CODE_SPAN.split(one_line(text))
    parts[::2] = [_MARKUP.sub(_escaped, _ACTIVE.sub(lambda found: f"{found[0]}\u2060", part)) for part in parts[::2]]
    return "".join(parts)


def _escaped(found: re.Match[str]) -> str:
    if found[0] == "$":
        return found[0] if found.string[found.end() :][:1].isdigit() else "\\$"
    return f"{found[1]}\\{found[2]}" if found[1] else f"\\{found[0]}"


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(as_text, headings), ["---"] * len(headings), *(map(as_text, row) for row in rows)]
    return "\n".join(f"|{'|'.join(line)}|" for line in lines)
