"""The diff in a patch file, without what mailing and saving it have added."""

import re

from reviewbench.domain.diff import parse_diff
from reviewbench.domain.diff_names import GIT_PREFIXES, NO_FILE, quote
from reviewbench.intake.changes.coloured_diff import without_colour
from reviewbench.intake.changes.diff_cutting import (
    FILE_START,
    HUNK_HEADER,
    file_sections,
    header_and_hunks,
    line_counts,
    lines_of,
)
from reviewbench.support.errors import UserError

_NEXT_COMMIT = re.compile(r"^(?=From [0-9a-f]{40,64} |commit [0-9a-f]{40,64}\b)", re.MULTILINE)
_DIFFSTAT = re.compile(r"^---\n(?: .*\n)*? \d+ files? changed", re.MULTILINE)
_COVER_LETTER = re.compile(r"^Subject: \[[^\]\n]*\b0+/\d+\]", re.MULTILINE)
_FOOTER = re.compile(r"-- ?$|base-commit: |```$")
_PADDED_NAME = re.compile(r"^--- .* \n\+\+\+ [^\t\n]* \n@@", re.MULTILINE)


def bare_diff(text: str, source: str) -> str:
    return "".join(bare_diffs(text, source))


def bare_diffs(text: str, source: str) -> list[str]:
    """Each commit's, without any mail's header, message and signature, colours, or Windows' line endings."""
    text = without_colour(text if "\n" in text else text.replace("\r", "\n"), source)
    if (start := FILE_START.search(text)) and start[0].partition("\n")[0].endswith("\r"):
        text = text.replace("\r\n", "\n")
    commits = _NEXT_COMMIT.split(text if text.endswith("\n") else f"{text}\n")
    diffs = list(filter(None, map(_diff_of_commit, commits)))
    if not diffs:
        raise UserError(f"{source}: it holds no unified diff, with '---', '+++' and '@@' lines.")
    # Git ends such a name with a tab. Copying from a terminal pads lines, which would rename the file.
    if any(map(_PADDED_NAME.search, diffs)):
        raise UserError(f"{source}: its lines have gained spaces at their ends. Save the patch straight to a file.")
    return diffs


def _diff_of_commit(text: str) -> str:
    # A commit's message may quote a diff, and a cover letter may compare two versions of the series.
    stat = _DIFFSTAT.search(text) if text.startswith("From ") else None
    start = FILE_START.search(text, stat.end() if stat else 0)
    if start is None or _COVER_LETTER.search(text, 0, start.start()):
        return ""
    return _without_footer(text[start.start() :])


def _without_footer(diff: str) -> str:
    """A blank line, or the `-- ` that opens a signature, is part of the last hunk only if the hunk counts it."""
    header, hunks = header_and_hunks(last := file_sections(diff)[-1])
    tail = hunks[-1] if hunks else header
    stated = HUNK_HEADER.match(tail)
    first, *lines = lines_of(tail)
    owed = int(stated[2] or 1) if stated else 0
    for index, line in enumerate(lines):
        if owed <= 0 and _FOOTER.match(line):
            del lines[index:]
            break
        owed -= line[0] not in "+\\"
    # A binary patch ends with an empty line.
    surplus = line_counts(lines)[0] - int(stated[2] or 1) if stated else 0
    while surplus > 0 and not lines[-1].strip():
        lines.pop()
        surplus -= 1
    return diff.removesuffix(last) + last.removesuffix(tail) + first + "".join(lines)


def with_git_prefixes(diff: str, source: str, *, where_absent: bool) -> str:
    """With `a/` and `b/` in place of any other prefixes, which arms would cite as part of a path."""
    sections = []
    for section in file_sections(diff):
        header = header_and_hunks(section)[0]
        files = parse_diff(header, source)
        if files and files[0].prefixes != GIT_PREFIXES and (where_absent or any(files[0].prefixes)):
            lines = (_renamed(line, files[0].old_path, files[0].new_path) for line in lines_of(header))
            sections.append("".join(lines) + section.removeprefix(header))
        else:
            sections.append(section)
    return "".join(sections)


def _renamed(line: str, old_path: str | None, new_path: str | None) -> str:
    old, new = quote(f"a/{old_path or new_path}"), quote(f"b/{new_path or old_path}")
    if line.startswith("diff --git "):
        return f"diff --git {old} {new}\n"
    if line.startswith(("--- ", "+++ ")) and not line[4:].startswith(NO_FILE):
        _, tab, time = line.removesuffix("\n").partition("\t")
        return f"{line[:4]}{old if line[0] == '-' else new}{tab}{time}\n"
    return line
