"""A change given as a patch."""

import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from reviewbench.domain.diff import parse_diff
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.commit_range import find_commit, open_repository, read_repository
from reviewbench.intake.changes.diff_cutting import (
    FILE_START,
    HUNK_HEADER,
    file_sections,
    header_and_hunks,
    line_counts,
    lines_of,
)
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.files import read_text

_ORIGIN = ".git/copied-from"
_PADDED_NAME = re.compile(r"^--- .* \n\+\+\+ [^\t\n]* \n@@", re.MULTILINE)
_MAIL_SIGNATURE = re.compile(r"^-- ?\r?\n\d+\.\d+.*\s*\Z", re.MULTILINE)


def read_patch(path: Path) -> Change:
    change = change_of_diff(read_text(path, limits.DIFF_CHARACTERS), str(path))
    change.values["case"] = path.stem
    return change


def change_of_diff(text: str, source: str) -> Change:
    diff = bare_diff(text, source)
    files = parse_diff(diff, source)
    for path, times in Counter(file.path for file in files if file.status != "deleted").items():
        if times > 1:
            raise UserError(f"{source}: it changes {path} more than once. For a series, add --repo and --base.")
    _refuse_uncounted_lines(diff, [line_counts([line.kind for line in file.lines]) for file in files], source)
    change = Change(source, {"diff": diff})
    for file in files:
        if file.status in ("added", "deleted") and not file.binary:
            content = "".join(f"{line.text}\n" for line in file.lines)
            change.keep_file(Side.RIGHT if file.new_path else Side.LEFT, file.path, content.encode(errors="replace"))
    return change


def bare_diff(text: str, source: str) -> str:
    """Without a mail's header and signature, or the line endings that saving it on Windows gave it."""
    text = text if "\n" in text else text.replace("\r", "\n")
    start = FILE_START.search(text)
    if start is None:
        raise UserError(f"{source}: it holds no unified diff, with '---', '+++' and '@@' lines.")
    diff = _MAIL_SIGNATURE.sub("", text[start.start() :])
    if diff.partition("\n")[0].endswith("\r"):
        diff = diff.replace("\r\n", "\n")
    # Git ends such a name with a tab. Copying from a terminal pads lines, which would rename the file.
    if _PADDED_NAME.search(diff):
        raise UserError(f"{source}: its lines have gained spaces at their ends. Save the patch straight to a file.")
    return _without_trailing_blanks(diff if diff.endswith("\n") else f"{diff}\n")


def _without_trailing_blanks(diff: str) -> str:
    """A blank line at the end is context only if the last hunk counts it."""
    headers = list(HUNK_HEADER.finditer(diff))
    if not headers or "\ndiff -" in diff[headers[-1].start() :]:
        return diff
    first, *lines = lines_of(diff[headers[-1].start() :])
    surplus = line_counts(lines)[0] - int(headers[-1][2] or 1)
    while surplus > 0 and not lines[-1].strip():
        lines.pop()
        surplus -= 1
    return diff[: headers[-1].start()] + first + "".join(lines)


def _refuse_uncounted_lines(diff: str, parsed: list[tuple[int, int]], source: str) -> None:
    """The parser passes over lines beyond a hunk's stated length, and raters would never see them."""
    hunks = [hunk for section in file_sections(diff) for hunk in header_and_hunks(section)[1]]
    written = line_counts([line for hunk in hunks for line in lines_of(hunk) if line[0] in "+- "])
    if written[0] > sum(old for old, _ in parsed) or written[1] > sum(new for _, new in parsed):
        raise UserError(f"{source}: a hunk has more lines than its '@@' line says.")


def apply_patch(path: Path, folder: Path, base: str, store: Path) -> Change:
    """The head is committed to a copy under `store`, so that the user's repository is left as it was."""
    diff = bare_diff(read_text(path, limits.DIFF_CHARACTERS), str(path))
    git = open_repository(folder)
    base_commit = find_commit(git, base)
    with tempfile.TemporaryDirectory() as scratch:
        copy = git.copy_history(base_commit, base_commit, Path(scratch, "copy"))
        copy.run("read-tree", base_commit)
        try:
            copy.run("apply", "--cached", "--ignore-whitespace", "--whitespace=nowarn", send=diff.encode())
        except UserError as error:
            raise UserError(f"{path} does not apply to '{base}': {str(error).partition('git says: ')[2]}") from error
        head = copy.text("commit-tree", copy.text("write-tree"), "-p", base_commit, "-m", "Change under review")
        copy.run("update-ref", "HEAD", head)
        change = read_repository(copy.folder, base_commit, head)
        kept = store.resolve() / head
        if not kept.exists():
            shutil.copytree(copy.folder, kept)
        (kept / _ORIGIN).write_bytes(os.fsencode(git.folder))
    change.source, change.repository = str(path), str(kept)
    change.values |= {"case": path.stem, "title": None}
    return change


def original_of(repository: str) -> Path:
    """The user's repository, of which this one may be `apply_patch`'s copy."""
    note = Path(repository, _ORIGIN)
    return Path(os.fsdecode(note.read_bytes()) if note.is_file() else repository)
