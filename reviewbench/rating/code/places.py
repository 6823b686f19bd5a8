"""Where a claim points, in a form that is the same whichever arm made it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache, partial
from urllib.parse import quote

from pydantic import BaseModel
from sqlalchemy import Connection

from reviewbench.blinding.arm_names import read_names
from reviewbench.blinding.name_masking import Names
from reviewbench.blinding.path_masking import shown_path
from reviewbench.domain.vocabulary import Side
from reviewbench.rating.code.case_code import CaseCode, load_case_code

_CHANGE_URL = re.compile(r"(https?://[^\s?#]+?)/(pull|-/merge_requests)/\d+")


class Place(BaseModel):
    path: str
    line: int | None = None
    end_line: int | None = None
    on_base: bool = False
    link: str | None = None
    """The file at the frozen commit. Never the pull request, where bots sign their work."""


Locator = Callable[[str | None, int | None, int | None, str], Place | None]


def places_in_case(connection: Connection, case_key: str) -> Locator:
    return locators(connection, {case_key: load_case_code(connection, case_key)})[case_key]


def locators(connection: Connection, code_by_case: dict[str, CaseCode]) -> dict[str, Locator]:
    names = cache(partial(read_names, connection))
    return {key: partial(_locate, code, names) for key, code in code_by_case.items()}


def is_changed(code: CaseCode, place: Place) -> bool:
    """Whether the change added or removed one of the cited lines."""
    if not place.line or not code.named_in_diff(place.path):
        return False
    lines = code.changed_lines(place.path, Side.LEFT if place.on_base else Side.RIGHT)
    return bisect_left(lines, place.line) < bisect_right(lines, place.end_line or place.line)


def _locate(
    code: CaseCode, names: Callable[[], Names], cited: str | None, line: int | None, end_line: int | None, side: str
) -> Place | None:
    if not cited:
        return None
    path = cited
    if not code.named_in_diff(cited):
        path = code.known_paths.resolve(cited) or shown_path(cited, code.known_paths, names())
    end_line = end_line if line and end_line != line else None
    place = Place(path=path, line=line, end_line=end_line, on_base=side == Side.LEFT)
    if changed := code.named_in_diff(path):
        place.path = changed.path
        place.on_base |= changed.status == "deleted"
        place.link = _link(code, place, (place.on_base and changed.old_path) or changed.path)
    elif path == cited or path in code.known_paths.all:
        place.link = _link(code, place, path)
    return place


def _link(code: CaseCode, place: Place, path: str) -> str | None:
    commit = code.commit("base" if place.on_base else "head")
    found = _CHANGE_URL.match(code.url or "")
    if not found or not re.fullmatch(r"[0-9a-fA-F]{7,64}", commit) or ".." in path.split("/"):
        return None
    on_github = found[2] == "pull"
    lines = f"#L{place.line}" if place.line else ""
    if place.end_line:
        lines += f"-L{place.end_line}" if on_github else f"-{place.end_line}"
    return f"{found[1]}/{'blob' if on_github else '-/blob'}/{commit}/{quote(path)}{lines}"
