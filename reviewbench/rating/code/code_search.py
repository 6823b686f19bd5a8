"""Finds text and files across a case's code."""

from pydantic import BaseModel

from reviewbench.rating.code.case_code import CaseCode, Revision, load_case_code, split_lines
from reviewbench.rating.code.code_listing import Line
from reviewbench.store.study_store import Store
from reviewbench.support.writing.phrases import excerpt

MOST_HITS = 200
_MOST_NAMES = 50


class SearchRequest(BaseModel):
    case: Line
    text: Line
    revision: Revision


class Hit(BaseModel):
    path: str
    line: int | None = None
    """None where the file's name matched."""
    text: str = ""


class SearchResult(BaseModel):
    hits: list[Hit]
    more: bool


def search_code(store: Store, request: SearchRequest) -> SearchResult:
    """Searches the whole repository where it is at hand, and otherwise the changed files."""
    wanted = request.text.casefold()
    with store.read() as connection:
        code = load_case_code(connection, request.case)
        stored = {} if code.repository else code.stored_files(connection, request.revision)
    if code.repository:
        commit = code.commit(request.revision)
        paths = code.repository.paths_with(commit, request.text, _MOST_NAMES)
        lines = code.repository.search(commit, request.text, MOST_HITS + 1)
    else:
        paths = [path for path in code.files if wanted in path.casefold()][:_MOST_NAMES]
        lines = [line for line in _known_lines(code, stored, request.revision) if wanted in line[2].casefold()]
    hits = [Hit(path=path) for path in paths]
    hits += [Hit(path=path, line=number, text=excerpt(text, 160)) for path, number, text in lines[: MOST_HITS + 1]]
    return SearchResult(hits=hits[:MOST_HITS], more=len(hits) > MOST_HITS)


def _known_lines(code: CaseCode, stored: dict[str, str], revision: Revision) -> list[tuple[str, int, str]]:
    if stored:
        return [(path, *line) for path, text in stored.items() for line in enumerate(split_lines(text), 1)]
    return [
        (file.path, number, line.text)
        for file in code.files.values()
        for line in file.lines
        if (number := line.old if revision == "base" else line.new)
    ]
