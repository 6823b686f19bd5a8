"""A change given as a patch."""

import os
import shutil
import tempfile
from pathlib import Path

from reviewbench.domain.diff import CONTEXT, FileDiff, files_of_stored_diff, parse_diff
from reviewbench.domain.vocabulary import Side
from reviewbench.intake.changes.change import Change
from reviewbench.intake.changes.commit_range import find_commit, open_repository, read_repository
from reviewbench.intake.changes.diff_cutting import file_sections, header_and_hunks, line_counts, lines_of
from reviewbench.intake.changes.patch_series import joined_series
from reviewbench.intake.changes.patch_text import bare_diff, bare_diffs, with_git_prefixes
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.files import check_size, decode, read_bytes
from reviewbench.support.git import Git

_ORIGIN = ".git/copied-from"
_PATCH_ENDINGS = (".patch", ".diff")


def read_patch(path: Path) -> Change:
    """`path` is one file, or a folder that holds a series."""
    text = _patch_text(path)
    readable = text.encode(errors="surrogateescape").decode(errors="replace")
    change = change_of_diff(readable, str(path))
    change.values["case"] = path.stem
    if readable != text:
        change.notes.append(f"{path}: some lines are not UTF-8. Their other bytes are shown as \ufffd.")
    return change


def _patch_text(path: Path) -> str:
    """A patch holds its files' own bytes, in whatever encoding they have, and `git apply` needs them unchanged."""
    files = sorted(each for each in path.iterdir() if each.suffix in _PATCH_ENDINGS) if path.is_dir() else [path]
    texts = []
    for file in files:
        texts.append(decode(read_bytes(file, limits.DIFF_CHARACTERS), str(file), errors="surrogateescape"))
        check_size(sum(map(len, texts)), str(path), limits.DIFF_CHARACTERS)
    return "".join(texts)


def change_of_diff(text: str, source: str) -> Change:
    diff = with_git_prefixes(bare_diff(text, source), source, where_absent=False)
    files = parse_diff(diff, source)
    _refuse_uncounted_lines(diff, [line_counts([line.kind for line in file.lines]) for file in files], source)
    if _is_series(files):
        files = parse_diff(diff := joined_series(diff, source), source)
    change = Change(source, {"diff": diff})
    for file in files:
        if file.status in ("added", "deleted") and not file.binary:
            content = "".join(f"{line.text}\n" for line in file.lines)
            change.keep_file(Side.RIGHT if file.new_path else Side.LEFT, file.path, content.encode(errors="replace"))
    return change


def _is_series(files: list[FileDiff]) -> bool:
    """Whether a file that one part of the diff leaves is changed by a later part."""
    left: set[str | None] = set()
    for file in files:
        if left & {file.old_path, file.new_path} - {None}:
            return True
        left.add(file.new_path)
    return False


def _refuse_uncounted_lines(diff: str, parsed: list[tuple[int, int]], source: str) -> None:
    """The parser passes over lines beyond a hunk's stated length, and raters would never see them."""
    hunks = [hunk for section in file_sections(diff) for hunk in header_and_hunks(section)[1]]
    written = line_counts([line for hunk in hunks for line in lines_of(hunk) if line[0] in "+- "])
    if written[0] > sum(old for old, _ in parsed) or written[1] > sum(new for _, new in parsed):
        raise UserError(f"{source}: a hunk has more lines than its '@@' line says.")


def apply_patch(path: Path, folder: Path, base: str, store: Path) -> Change:
    """The head is committed to a copy under `store`, so that the user's repository is left as it was."""
    diffs = [with_git_prefixes(diff, str(path), where_absent=True) for diff in bare_diffs(_patch_text(path), str(path))]
    git = open_repository(folder)
    base_commit = find_commit(git, base)
    with tempfile.TemporaryDirectory() as scratch:
        copy = git.copy_history(base_commit, base_commit, Path(scratch, "copy"))
        copy.run("read-tree", base_commit)
        try:
            for diff in diffs:
                _apply(copy, diff)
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


def _apply(git: Git, diff: str) -> None:
    # Git refuses a patch with no context unless told, and the option loosens its checks of any other.
    has_context = any(line.kind == CONTEXT for file in files_of_stored_diff(diff) for line in file.lines)
    options = ["--cached", "--ignore-whitespace", "--whitespace=nowarn", *([] if has_context else ["--unidiff-zero"])]
    git.run("apply", *options, send=diff.encode(errors="surrogateescape"))


def original_of(repository: str) -> Path:
    """The user's repository, of which this one may be `apply_patch`'s copy."""
    note = Path(repository, _ORIGIN)
    return Path(os.fsdecode(note.read_bytes()) if note.is_file() else repository)
