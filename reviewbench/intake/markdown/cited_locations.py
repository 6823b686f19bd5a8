"""Reads the file and lines that a claim in a review body is about."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from reviewbench.intake.markdown.comment_blocks import Block

_PATH = r"(?:(?:[\w.@\[\]()+-]{1,99}/){1,20}[\w.@\[\]+-]{1,99}|[\w.-]{0,99}\.[A-Za-z]\w{0,9}|[A-Z]\w{1,9}file)"
_LINES = r"(?P<line>\d{1,9})(?: ?[-–] ?L?(?P<end>\d{1,9}))?"
_PLACE = rf"`?(?P<path>{_PATH})`?(?:(?::|#L|,? \(?[Ll]ines?:? | ?\[)L?{_LINES}[)\]]?`?)?"
_LEAD = re.compile(rf"(?:\d{{1,2}}\. )?(?:{_PLACE}(?: \(\d+\))?(?P<stop>: | [-–—] |:?$)?)")
_LINES_LEAD = re.compile(rf"(?:`|Lines? (?:range hint )?`?){_LINES}`?: ")
_RAW_LEAD = re.compile(r"`[\d-]{1,20}`: +|\*\*`[^`\n]{1,300}`[^\n*]{0,30}\*\*:?[ \n]+")
_MENTION = re.compile(rf"(?<![\w./:%@+-]){_PLACE}")
_PERMALINK = re.compile(r"/blob/[^/\s]+/(?P<path>[^\s#?]+)(?:\?[^\s#]*)?#L(?P<line>\d{1,9})(?:-L?(?P<end>\d{1,9}))?")
_HIDDEN = re.compile(rf"^(?:> ?)*(?P<path>{_PATH})#L{_LINES}$", re.MULTILINE)


class Location(NamedTuple):
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


def leading_location(block: Block) -> Location | None:
    """The place with which a block opens, if it is set off from the words after it."""
    if found := _LINES_LEAD.match(block.text):
        return _location(found)
    found = _LEAD.match(block.text)
    if found and (found["stop"] is not None or block.bold_lead.strip("`:") == found["path"]):
        return _location(found)
    return None


def after_location(text: str) -> str:
    """A paragraph without the place that introduces it."""
    found = _LINES_LEAD.match(text) or _LEAD.match(text)
    return text[found.end() :].lstrip() if found else text


def without_heading_place(raw: str) -> str:
    """A claim's source without the place that heads it. Only claims from a review body have one, which would show."""
    found = _RAW_LEAD.match(raw)
    return raw[found.end() :] if found and found.end() < len(raw) else raw


def cited_location(blocks: list[Block], raw: str) -> Location | None:
    """A file and line in a claim's opening words, or else in its first link to the code."""
    mentions = (found for block in blocks[:2] for found in _MENTION.finditer(block.text[:500]) if found["line"])
    found = next(mentions, None) or _HIDDEN.search(raw) or _PERMALINK.search(raw)
    return _location(found) if found else None


def _location(found: re.Match[str]) -> Location:
    path, line, end = (found.groupdict().get(name) for name in ("path", "line", "end"))
    first = int(line or 0) or None
    return Location(path and unquote(path), first, int(end) if first and end and int(end) >= first else None)
