"""Cuts a diff's text apart without changing a character of it."""

import re
from itertools import pairwise

HUNK_HEADER = re.compile(r"^@@ -(\d{1,18})(?:,(\d{1,18}))? \+(\d{1,18})(?:,(\d{1,18}))? @@", re.MULTILINE)
FILE_START = re.compile(r"^diff -.*\n(?:(?!diff -|@@)[^\n]*\n)*|^--- .*\n\+\+\+ .*\n(?=@@)", re.MULTILINE)


def file_sections(diff: str) -> list[str]:
    # Removed and added lines can look like the bare header, so it is trusted only where git's is absent.
    starts = list(FILE_START.finditer(diff))
    is_gits = bool(starts) and starts[0][0].startswith("diff --git")
    cuts = [0, *(found.start() for found in starts if not is_gits or found[0].startswith("diff")), len(diff)]
    return [diff[start:end] for start, end in pairwise(cuts) if end > start]


def header_and_hunks(section: str) -> tuple[str, list[str]]:
    starts = [found.start() for found in HUNK_HEADER.finditer(section)]
    if not starts:
        return section, []
    return section[: starts[0]], [section[start:end] for start, end in pairwise([*starts, len(section)])]


def lines_of(text: str) -> list[str]:
    """With their endings. Only a line feed ends a line, as in git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_counts(lines: list[str]) -> tuple[int, int]:
    """How many of a hunk's lines are in the old file, and how many in the new."""
    return sum(line[0] not in "+\\" for line in lines), sum(line[0] not in "-\\" for line in lines)


def hunk_text(old_start: int, new_start: int, lines: list[str], title: str = "\n") -> str:
    old, new = line_counts(lines)
    return f"@@ -{old_start},{old} +{new_start},{new} @@{title}{''.join(lines)}"
