"""Reads the code that a passage points at, and checks it against the change."""

import re
from collections.abc import Iterator, Set
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from reviewbench.domain.cited_paths import KnownPaths
from reviewbench.domain.diff import changed_paths, files_of_stored_diff
from reviewbench.intake.markdown.comment_blocks import CODE_SPAN, Block
from reviewbench.intake.markdown.house_style import split_labels

_PATH = (
    r"(?:(?:[\w.@\[\]()+-]{1,99}/){1,20}[\w.@\[\]+-]{1,99}|[\w.-]{0,99}\.[A-Za-z]\w{0,9}|(?!Profile)[A-Z]\w{1,9}file)"
)
_LINES = r"(?P<line>\d{1,9})(?: ?[-–] ?L?(?P<end>\d{1,9}))?"
_PLACE = rf"`?(?P<path>{_PATH})`?(?:(?::|#L|,? \(?(?:[Ll]ines?:? |L)| ?\[| \| `?)[LR]?{_LINES}[)\]]?`?)?"
_LEAD = re.compile(rf"(?:\d{{1,2}}\. )?(?:{_PLACE}(?: \(\d+\))?(?P<stop>: | [-–—] |:?$)?)")
_LINES_LEAD = re.compile(rf"(?:`|Lines? (?:range hint )?`?){_LINES}`?: ")
_COUNTED_FILE = re.compile(rf"(?P<path>[^`]{{1,300}}?)(?:-{_LINES})? \(\d+\)")
_RAW_LEAD = re.compile(r"`[\d-]{1,20}`: +|\*\*`[^`\n]{1,300}`[^\n*]{0,30}\*\*:?[ \n]+")
_MENTION = re.compile(rf"(?<![A-Za-z0-9_./:%@+-]){_PLACE}", re.ASCII)
_BARE_LINE = re.compile(rf"(?:\b[Ll]ines?:? `?|\bL(?=\d\d)){_LINES}")
_PERMALINK = re.compile(r"/blob/[^/\s]+/(?P<path>[^\s#?]+)(?:\?[^\s#]*)?#L(?P<line>\d{1,9})(?:-L?(?P<end>\d{1,9}))?")
_HIDDEN = re.compile(rf"^(?:> ?)*(?P<path>{_PATH})#L{_LINES}$", re.MULTILINE)
_PLACE_CELL = re.compile(rf"[ `*]*(?:{_PATH}(?::{_LINES})?|L?\d+(?: ?[-–] ?L?\d+)?)[ `*]*")
_FIELD_NAME = re.compile(r"^\W*\w{1,30}(?: \w{1,30})?[:：] ")
_FILE_NAME = re.compile(r"(?:\w\w\.[a-z]|\w\.[a-z][a-z\d]{1,3}|[a-z]file)$|/.*\.\w+$")
_ADDRESS = re.compile(r"https?://\S+")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NAME_IN_PROSE = re.compile(r"\b(?:[A-Za-z]\w*_\w+|[A-Za-z][a-z0-9]+[A-Z][a-z]\w*|\w+(?=\((?!e?s\))))", re.ASCII)
# A commit, a command to the bot, a count, or an emoji by its name.
_NO_CODE = re.compile(r"`(?:[0-9a-f]{7,40}|@[\w-]+|[@/][\w-]+ [\w -]+|\(?\d+ [a-z]{3,}[^`]*+)`|(?<!\S):\w+:(?!\S)")


class Location(NamedTuple):
    path: str | None = None
    line: int | None = None
    end_line: int | None = None


class ReviewedCode:
    """The files and names of a change. With no diff there is nothing to check, and whatever looks like one will do."""

    def __init__(self, diff: str | None = None, repository: Set[str] = frozenset()) -> None:
        self._diff, self._repository = diff or "", repository

    @cached_property
    def _paths(self) -> set[str]:
        return changed_paths(files_of_stored_diff(self._diff, names_only=True))

    @cached_property
    def _changed(self) -> KnownPaths:
        return KnownPaths(self._paths)

    @cached_property
    def _names(self) -> set[str]:
        return set(_NAME.findall(self._diff))

    def checked(self, place: Location | None) -> Location | None:
        """The place as the change spells it, or None if it has no such file. A line of the repository will do too."""
        if place is None or place.path is None:
            return place
        if place.line and place.path in self._repository:
            return place
        if not self._paths:
            return place if place.line or _FILE_NAME.search(place.path) else None
        path = self._changed.resolve(place.path.removeprefix("./"))
        return place._replace(path=path) if path else None

    def place_in(self, text: str, source: str = "") -> Location | None:
        """The first file that is cited with a line, in the words or the source's links, or else the first at all."""
        places = [place for place in map(self.checked, _cited(text, source)) if place]
        # With no diff, `result.ok` cannot be told from a file.
        return next((place for place in places if place.line), places[0] if places and self._paths else None)

    def is_cited_in(self, text: str) -> bool:
        """Whether the text points at a file, a line or a name in the change."""
        if any(map(self.checked, _cited(text, ""))):
            return True
        words = _NO_CODE.sub("", _MENTION.sub(lambda found: "" if found["line"] else found[0], _ADDRESS.sub("", text)))
        spans = " ".join(CODE_SPAN.findall(words))
        if _BARE_LINE.search(words) or _LINES_LEAD.match(words):
            return True
        if not self._paths:
            return bool(_NAME.search(spans)) or any(name[0].islower() for name in _NAME_IN_PROSE.findall(words))
        unknown_files = {found["path"] for found in _MENTION.finditer(spans) if "/" in found["path"]}
        names = _NAME.findall(" ".join(span for span in spans.split() if span.strip("`") not in unknown_files))
        return not self._names.isdisjoint([*names, *_NAME_IN_PROSE.findall(words)])


def leading_location(block: Block) -> Location | None:
    """The place with which a block opens, if it is set off from the words after it."""
    if found := _LINES_LEAD.match(block.text):
        return _location(found)
    if (found := _COUNTED_FILE.fullmatch(block.text)) and re.search(r"/\S|\.\w+$|^\w+file$", found["path"]):
        return _location(found)
    found = _LEAD.match(block.text)
    is_set_off = found and (found["stop"] is not None or block.bold_lead.strip("`:") == found["path"])
    return _location(found) if found and is_set_off else None


def after_location(text: str) -> str:
    """A paragraph without the place that introduces it."""
    found = _LINES_LEAD.match(text) or _LEAD.match(text)
    return text[found.end() :].lstrip() if found else text


def is_only_a_place(text: str) -> bool:
    """It says where, perhaps after a label or before a remark in brackets, and says nothing else."""
    rest = _FIELD_NAME.sub("", split_labels(text)[1])
    found = _LEAD.match(rest)
    is_place = found and (found["line"] or _FILE_NAME.search(found["path"]))
    return bool(found and is_place and re.fullmatch(r"(?: ?\([^()]{1,30}\))?\W*", rest[found.end() :]))


def without_heading_place(raw: str) -> str:
    """A claim's source without the place that heads it. Only claims from a review body have one, which would show."""
    if raw.startswith("|"):
        cells = [cell for cell in re.split(r"(?<!\\)\|", raw) if cell.strip() and not _PLACE_CELL.fullmatch(cell)]
        return f"|{'|'.join(cells)}|" if len(cells) > 1 else "".join(cells).strip() or raw
    found = _RAW_LEAD.match(raw)
    return raw[found.end() :] if found and found.end() < len(raw) else raw


def bare_lines(text: str) -> Location:
    """Lines that are cited with no file."""
    found = _BARE_LINE.search(text)
    return _location(found) if found else Location()


def _cited(text: str, source: str) -> Iterator[Location]:
    for pattern, searched in ((_MENTION, _ADDRESS.sub("", text)), (_HIDDEN, source), (_PERMALINK, f"{text} {source}")):
        yield from map(_location, pattern.finditer(searched))


def _location(found: re.Match[str]) -> Location:
    path, line, end = (found.groupdict().get(name) for name in ("path", "line", "end"))
    first = int(line or 0) or None
    # A path may have brackets of its own, but not the ones around it, nor the sentence's full stop.
    path = path and unquote(path).rstrip(".")
    if path and path.count("(") + path.count("[") != path.count(")") + path.count("]"):
        path = path.strip("([])")
    return Location(path, first, int(end) if first and end and int(end) >= first else None)
