"""One file, as its diff or whole at a revision, in rows ready to draw."""

from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from reviewbench.domain.diff import ADDED, CONTEXT, REMOVED, DiffLine, FileDiff
from reviewbench.rating.code import highlight
from reviewbench.rating.code.case_code import CaseCode, Revision, load_case_code, split_lines
from reviewbench.store.study_store import Store

HUNK = "@"
# Colouring takes about 50 ms for this many lines. A longer listing is sent plain first.
_QUICK_TO_COLOUR = 1500
_TOO_LONG_TO_COLOUR = 50_000

Line = Annotated[str, Field(max_length=4096, pattern=r"^[^\x00\n]*$")]
Painter = Callable[[list[str]], list[str]]


class ListingRequest(BaseModel):
    case: Line
    path: Line
    """Exactly as it is in the repository."""
    view: Literal["diff", "base", "head"]
    patient: bool = False
    """Wait for the colours, however long the listing is."""


class Row(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    html: str


class Listing(BaseModel):
    rows: list[Row] | None
    """None where the study does not hold that view of the file."""
    colours_to_come: bool = False


def list_code(store: Store, request: ListingRequest) -> Listing:
    with store.read() as connection:
        code = load_case_code(connection, request.case)
        changed = code.changed_file(request.path)
        paths: dict[Revision, str | None] = {
            "base": changed.old_path if changed else request.path,
            "head": changed.new_path if changed else request.path,
        }
        texts = {
            revision: code.stored_files(connection, revision, path).get(path) if path else None
            for revision, path in paths.items()
        }

    if request.view != "diff":
        text = texts[request.view] or _from_repository(code, request.view, paths[request.view])
        if text is None:
            return Listing(rows=None)
        lines = split_lines(text)
        paint, later = _painter(request, len(lines))
        return Listing(rows=_whole_file(paint(lines), request.view, changed), colours_to_come=later)
    if changed:
        paint, later = _painter(request, len(changed.lines))
        old, new = (split_lines(texts[revision] or "") for revision in paths)
        return Listing(rows=_diff(changed, old, new, paint), colours_to_come=later)
    if code.diff and not code.files:
        return Listing(rows=_excerpt(code.diff))
    return Listing(rows=None)


def _from_repository(code: CaseCode, revision: Revision, path: str | None) -> str | None:
    return code.repository.read(code.commit(revision), path) if code.repository and path else None


def _painter(request: ListingRequest, length: int) -> tuple[Painter, bool]:
    if length <= (_TOO_LONG_TO_COLOUR if request.patient else _QUICK_TO_COLOUR):
        return lambda lines: highlight.coloured(request.path, lines), False
    return highlight.plain, length <= _TOO_LONG_TO_COLOUR


def _whole_file(html: list[str], revision: Revision, changed: FileDiff | None) -> list[Row]:
    lines = changed.lines if changed else []
    if revision == "base":
        removed = {line.old for line in lines if line.kind == REMOVED}
        return [Row(REMOVED if n in removed else CONTEXT, n, None, line) for n, line in enumerate(html, 1)]
    added = {line.new for line in lines if line.kind == ADDED}
    return [Row(ADDED if n in added else CONTEXT, None, n, line) for n, line in enumerate(html, 1)]


def _diff(file: FileDiff, old_file: list[str], new_file: list[str], paint: Painter) -> list[Row]:
    old = _paint_side(file, old_file, lambda line: line.old, paint)
    new = _paint_side(file, new_file, lambda line: line.new, paint)
    rows = []
    for hunk in file.hunks:
        rows.append(Row(HUNK, None, None, *highlight.plain([hunk.header])))
        rows += [Row(*line[:3], new[line.new] if line.new else old[line.old or 0]) for line in hunk.lines]
    return rows


def _paint_side(
    file: FileDiff, whole: list[str], number_of: Callable[[DiffLine], int | None], paint: Painter
) -> dict[int, str]:
    """One side's lines by number. The whole file gives truer colours, since a hunk may begin inside a string."""
    hunks = [{n: line.text for line in hunk.lines if (n := number_of(line))} for hunk in file.hunks]
    wanted = [pair for hunk in hunks for pair in hunk.items()]
    if len(whole) <= _QUICK_TO_COLOUR and all(whole[number - 1 : number] == [text] for number, text in wanted):
        return dict(enumerate(paint(whole), 1))
    return {n: html for hunk in hunks for n, html in zip(hunk, paint(list(hunk.values())), strict=True)}


def _excerpt(diff: str) -> list[Row]:
    lines = split_lines(diff)
    kinds = [line[:1] if line[:1] in (ADDED, REMOVED) else CONTEXT for line in lines]
    html = highlight.plain([line.removeprefix(kind) for line, kind in zip(lines, kinds, strict=True)])
    return [Row(kind, None, None, text) for kind, text in zip(kinds, html, strict=True)]
