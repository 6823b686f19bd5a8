"""Cuts a diff into pages that are diffs themselves, and that together hold every line once."""

from collections.abc import Iterable, Iterator

from reviewbench.intake.changes.diff_cutting import (
    HUNK_HEADER,
    file_sections,
    header_and_hunks,
    hunk_text,
    line_counts,
    lines_of,
)

_HUNK_HEADER_ROOM = 40


def paginate(diff: str, size: int) -> list[str]:
    """Between files if possible, then between hunks, then between lines. Only one long line makes a page too long."""
    if len(diff) <= size:
        return [diff]
    pieces = (piece for section in file_sections(diff) for piece in _file_pieces(section, size))
    return ["".join(page) for page in _packed(pieces, size)]


def _file_pieces(section: str, size: int) -> list[str]:
    header, hunks = header_and_hunks(section)
    if len(section) <= size:
        return [section]
    if not hunks:
        return lines_of(section)
    room = size - len(header)
    pieces = (piece for hunk in hunks for piece in ([hunk] if len(hunk) <= room else _hunk_pieces(hunk, room)))
    return [header + "".join(group) for group in _packed(pieces, room)]


def _hunk_pieces(hunk: str, size: int) -> Iterator[str]:
    first, *lines = lines_of(hunk)
    stated = HUNK_HEADER.match(first)
    assert stated
    # A side with no lines is numbered by the line before it.
    old, new = int(stated[1]) + (stated[2] == "0"), int(stated[3]) + (stated[4] == "0")
    title = first[stated.end() :]
    for group in _packed(lines, size - _HUNK_HEADER_ROOM - len(title)):
        old_count, new_count = line_counts(group)
        yield hunk_text(old - (not old_count), new - (not new_count), group, title)
        old, new = old + old_count, new + new_count


def _packed(pieces: Iterable[str], size: int) -> Iterator[list[str]]:
    group: list[str] = []
    length = 0
    for piece in pieces:
        # "\ No newline at end of file" belongs to the line before it.
        if group and length + len(piece) > size and not piece.startswith("\\"):
            yield group
            group, length = [], 0
        group.append(piece)
        length += len(piece)
    if group:
        yield group
